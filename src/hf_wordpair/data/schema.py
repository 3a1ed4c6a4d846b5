"""What the training data shows: its labels, how they combine, and how much text a window should hold."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low
from typing import Any

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.records import Record, labels_in
from hf_wordpair.tokenization.sentences import split_sentences
from hf_wordpair.tokenization.windows import WindowShape
from hf_wordpair.tokenization.words import split_words

from .overlaps import overlaps

MIN_WINDOW_WORDS = 64
MAX_WINDOW_WORDS = 128
# Sharing sentences between windows reads them twice, which a stray relation does not justify.
SHARE_OF_GOLD_HELD = 0.99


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


def learn_window_shape(records: Sequence[Record], words: int | None = None) -> WindowShape:
    """Size windows like the records, and let them overlap by as many sentences as the gold reaches across."""
    sentence_counts, longest = [], 0
    entity_reaches: list[int] = []
    relation_reaches: list[int] = []
    for record in records:
        offsets = split_words(record["text"])
        starts = [offsets[sentence.start][0] for sentence in split_sentences(record["text"], offsets)]
        sentence_counts.append(len(starts))
        longest = max(longest, len(offsets))
        places = [(bisect_right(starts, e["start"]), bisect_right(starts, e["end"] - 1)) for e in record["entities"]]
        entity_reaches += [last - first for first, last in places]
        for relation in record["relations"]:
            ends = places[relation["head"]] + places[relation["tail"]]
            relation_reaches.append(max(ends) - min(ends))
    shared = max(
        sorted(reaches)[int(SHARE_OF_GOLD_HELD * len(reaches))]
        for reaches in (entity_reaches or [0], relation_reaches or [0])
    )
    return WindowShape(
        words=words or min(max(longest, MIN_WINDOW_WORDS), MAX_WINDOW_WORDS),
        sentences=max(median_low(sentence_counts), shared + 1),
        shared_sentences=shared,
    )
