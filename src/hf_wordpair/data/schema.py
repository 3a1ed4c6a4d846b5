"""What the training data shows: its labels, and how they combine."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.records import Record, labels_in

from .habits import usual_ends, usual_overlaps


def learn_schema(records: Sequence[Record], known: ExtractionConfig | None = None) -> dict[str, Any]:
    """Return config fields. The labels of a `known` config keep their places, and what it allowed stays allowed."""
    known = known or ExtractionConfig(overlap="none", multi_label=False)
    arguments = defaultdict(set, usual_ends(records))
    for label, pairs in known.relation_arguments.items():
        arguments[label].update((head, tail) for head, tail in pairs)
    kinds = {known.overlap} | {{"inside": "nested", "cross": "any"}.get(kind, kind) for kind in usual_overlaps(records)}
    entity_labels, _ = labels_in(records)
    if not entity_labels:
        raise ValueError("The labelled data has no entity, so there is nothing to learn.")
    return {
        "entity_labels": known.entity_labels + sorted(entity_labels - set(known.entity_labels)),
        "relation_labels": known.relation_labels + sorted(arguments.keys() - set(known.relation_labels)),
        "relation_arguments": {label: sorted(map(list, arguments[label])) for label in sorted(arguments)},
        "overlap": next(kind for kind in ("any", "nested", "none") if kind in kinds),
        "multi_label": known.multi_label or "same" in kinds,
    }
