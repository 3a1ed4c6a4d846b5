"""Count what is right over a stream of records."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from itertools import zip_longest
from os.path import commonprefix
from typing import Any

from hf_wordpair.modeling.records import Record

from .intervals import Flags, Interval, Units, f1_interval, mean_interval, share_interval
from .keys import EntityKey, entity_keys, relation_keys
from .matching import ENTITY_MISTAKES, RELATION_MISTAKES, match
from .tally import Tally

Scores = dict[str, Any]

RATES = ("precision", "recall", "f1")
COUNTS = ("gold", "predicted", "correct")


def score(gold: Iterable[Record], predicted: Iterable[Record], symmetric: Collection[str] = ()) -> Scores:
    """Score predictions against the gold records in the same order. Both are read once, a record at a time.

    A relation whose label is in `symmetric` is right in either direction, and counts once if it is given in both.

    >>> record = {"text": "Oslo", "entities": [{"start": 0, "end": 4, "label": "Place"}]}
    >>> score([record], [record])["entities"]["micro"]
    {'precision': 1.0, 'recall': 1.0, 'f1': 1.0, 'gold': 1, 'predicted': 1, 'correct': 1, 'intervals': {...}}
    """
    symmetric = {symmetric} if isinstance(symmetric, str) else set(symmetric)
    entities, nested, boundaries, strict = (Tally(sides=2) for _ in range(4))
    entity_verdicts: Counter[str] = Counter()
    relation_verdicts: Counter[str] = Counter()
    for pair in aligned(gold, predicted):
        gold_entities, found_entities = (set(entity_keys(record)) for record in pair)
        entities.add(pair[0], gold_entities, found_entities)
        entity_verdicts.update(each.verdict for each in match(gold_entities, found_entities, ENTITY_MISTAKES))

        overlapping = _overlapping(gold_entities)
        nested.add(pair[0], overlapping, overlapping & found_entities)

        gold_relations, found_relations = (set(relation_keys(record, symmetric)) for record in pair)
        strict.add(pair[0], gold_relations, found_relations)
        untyped = ({key.without_entity_labels() for key in keys} for keys in (gold_relations, found_relations))
        boundaries.add(pair[0], *untyped)
        relation_verdicts.update(each.verdict for each in match(gold_relations, found_relations, RELATION_MISTAKES))
    return {
        "entities": _part_scores(entities),
        "relations_boundaries": _part_scores(boundaries),
        "relations_strict": _part_scores(strict),
        "nested_entities": _nested_scores(nested),
        "errors": {
            "entities": {kind: entity_verdicts[kind] for kind in (*ENTITY_MISTAKES, "missed", "spurious")},
            "relations": {kind: relation_verdicts[kind] for kind in (*RELATION_MISTAKES, "missed", "spurious")},
        },
    }


def _part_scores(tally: Tally) -> Scores:
    labels = {label: _rates(sides, units) for label, sides, units in tally.items_by_label()}
    rows = list(labels.values())
    macro: Scores = {rate: _ratio(sum(row[rate] for row in rows), len(rows)) for rate in RATES}
    macro["intervals"] = {
        rate: _rounded(mean_interval([row[rate] for row in rows], [row["intervals"][rate] for row in rows]))
        for rate in RATES
    }
    return {"micro": _rates(*tally.items()), "macro": macro, "labels": labels}


def _rates(sides: list[Flags], units: Units) -> Scores:
    is_gold, is_predicted = sides
    gold, predicted, correct = (int(flags.sum()) for flags in (is_gold, is_predicted, is_gold & is_predicted))
    rates = _ratio(correct, predicted), _ratio(correct, gold), _ratio(2 * correct, gold + predicted)
    intervals = (
        share_interval(is_gold[is_predicted], units[is_predicted]),
        share_interval(is_predicted[is_gold], units[is_gold]),
        f1_interval(is_gold, is_predicted, units),
    )
    return {
        **dict(zip(RATES + COUNTS, (*rates, gold, predicted, correct), strict=True)),
        "intervals": dict(zip(RATES, map(_rounded, intervals), strict=True)),
    }


def _nested_scores(tally: Tally) -> Scores:
    scores = _part_scores(tally)["micro"]
    kept = {name: scores[name] for name in ("recall", "gold", "correct")}
    return {**kept, "intervals": {"recall": scores["intervals"]["recall"]}}


def _rounded(interval: Interval) -> Interval:
    return [round(bound, 4) for bound in interval]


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


def aligned(gold: Iterable[Record], predicted: Iterable[Record]) -> Iterator[tuple[Record, Record]]:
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
