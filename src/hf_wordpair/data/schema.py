"""What the training data shows: its labels, and how they combine."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.records import Record, labels_in

from .overlaps import overlaps


def learn_schema(records: Sequence[Record], known: ExtractionConfig | None = None) -> dict[str, Any]:
    """Return config fields. The labels of a `known` config keep their places, and what it allowed stays allowed."""
    known = known or ExtractionConfig(overlap="none", multi_label=False)
    arguments: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for label, pairs in known.relation_arguments.items():
        arguments[label].update(map(tuple, pairs))
    kinds: set[str] = {known.overlap}
    for record in records:
        entities = record["entities"]
        kinds.update({"inside": "nested", "cross": "any"}.get(kind, kind) for kind in overlaps(entities))
        for relation in record["relations"]:
            arguments[relation["label"]].add((entities[relation["head"]]["label"], entities[relation["tail"]]["label"]))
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
