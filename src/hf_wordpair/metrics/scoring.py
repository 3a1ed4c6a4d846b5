"""Count what is right over a stream of records."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from itertools import zip_longest
from os.path import commonprefix
from typing import Any

from hf_wordpair.modeling.records import Record

from .keys import EntityKey, RelationKey, entity_keys, relation_keys
from .matching import ENTITY_MISTAKES, RELATION_MISTAKES, match

Scores = dict[str, Any]

RATES = ("precision", "recall", "f1")
COUNTS = ("gold", "predicted", "correct")


def score(gold: Iterable[Record], predicted: Iterable[Record], symmetric: Collection[str] = ()) -> Scores:
    """Score predictions against the gold records in the same order. Both are read once, a record at a time.

    A relation whose label is in `symmetric` is right in either direction, and counts once if it is given in both.

    >>> record = {"text": "Oslo", "entities": [{"start": 0, "end": 4, "label": "Place"}]}
    >>> score([record], [record])["entities"]["micro"]
    {'precision': 1.0, 'recall': 1.0, 'f1': 1.0, 'gold': 1, 'predicted': 1, 'correct': 1}
    """
    symmetric = {symmetric} if isinstance(symmetric, str) else set(symmetric)
    entities, boundaries, strict = _Tally(), _Tally(), _Tally()
    entity_verdicts: Counter[str] = Counter()
    relation_verdicts: Counter[str] = Counter()
    nested_gold = nested_correct = 0
    for pair in _aligned(gold, predicted):
        gold_entities, found_entities = (set(entity_keys(record)) for record in pair)
        entities.add(gold_entities, found_entities)
        entity_verdicts.update(each.verdict for each in match(gold_entities, found_entities, ENTITY_MISTAKES))

        nested = _overlapping(gold_entities)
        nested_gold += len(nested)
        nested_correct += len(nested & found_entities)

        gold_relations, found_relations = (set(relation_keys(record, symmetric)) for record in pair)
        strict.add(gold_relations, found_relations)
        boundaries.add(*({key.without_entity_labels() for key in keys} for keys in (gold_relations, found_relations)))
        relation_verdicts.update(each.verdict for each in match(gold_relations, found_relations, RELATION_MISTAKES))
    return {
        "entities": entities.scores(),
        "relations_boundaries": boundaries.scores(),
        "relations_strict": strict.scores(),
        "nested_entities": {
            "recall": _ratio(nested_correct, nested_gold),
            "gold": nested_gold,
            "correct": nested_correct,
        },
        "errors": {
            "entities": {kind: entity_verdicts[kind] for kind in (*ENTITY_MISTAKES, "missed", "spurious")},
            "relations": {kind: relation_verdicts[kind] for kind in (*RELATION_MISTAKES, "missed", "spurious")},
        },
    }


class _Tally:
    """The gold, predicted and correct items of each label."""

    def __init__(self) -> None:
        self.counts: list[Counter[str]] = [Counter() for _ in COUNTS]

    def add(self, gold: Set[EntityKey | RelationKey], predicted: Set[EntityKey | RelationKey]) -> None:
        for counter, keys in zip(self.counts, (gold, predicted, gold & predicted), strict=True):
            counter.update(key.label for key in keys)

    def scores(self) -> Scores:
        names = sorted({label for counter in self.counts for label in counter})
        labels = {label: _rates(*(counter[label] for counter in self.counts)) for label in names}
        return {
            "micro": _rates(*(counter.total() for counter in self.counts)),
            "macro": {rate: _ratio(sum(row[rate] for row in labels.values()), len(labels)) for rate in RATES},
            "labels": labels,
        }


def _rates(gold: int, predicted: int, correct: int) -> dict[str, float]:
    rates = _ratio(correct, predicted), _ratio(correct, gold), _ratio(2 * correct, gold + predicted)
    return dict(zip(RATES + COUNTS, (*rates, gold, predicted, correct), strict=True))


def _ratio(part: float, whole: int) -> float:
    return part / whole if whole else 0.0


def _overlapping(entities: Set[EntityKey]) -> set[EntityKey]:
    overlapping: set[EntityKey] = set()
    furthest = None
    for entity in sorted(entities):
        if furthest and entity.overlaps(furthest):
            overlapping |= {entity, furthest}
        if not furthest or entity.end > furthest.end:
            furthest = entity
    return overlapping


def _aligned(gold: Iterable[Record], predicted: Iterable[Record]) -> Iterator[tuple[Record, Record]]:
    for index, (truth, guess) in enumerate(zip_longest(gold, predicted)):
        if truth is None or guess is None:
            shorter, longer = ("gold", "predicted") if truth is None else ("predicted", "gold")
            raise ValueError(
                f"The {shorter} records end after {index}, and the {longer} records go on. "
                "Give one prediction for each gold record, in the same order."
            )
        if truth["text"] != guess["text"]:
            at = len(commonprefix([truth["text"], guess["text"]]))  # noqa: RUF071 (texts, not paths)
            excerpt = slice(max(at - 20, 0), at + 30)
            raise ValueError(
                f"The texts of record {index + 1} differ at character {at}: gold has {truth['text'][excerpt]!r}, the "
                f"prediction {guess['text'][excerpt]!r}. Predict on the gold texts, unchanged and in the same order."
            )
        yield truth, guess
