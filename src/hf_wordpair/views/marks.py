"""What a page draws on one record: its entities and relations, each with a verdict when there is gold."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from hf_wordpair.metrics.keys import EntityKey, RelationKey, entity_keys, relation_keys
from hf_wordpair.metrics.matching import ENTITY_MISTAKES, RELATION_MISTAKES, match
from hf_wordpair.modeling.records import Entity, Record, Relation

STATUSES = ("correct", "spurious", "missed")


class Mark[Key: (EntityKey, RelationKey)](NamedTuple):
    """A near miss makes two marks that name the same `mistake`: the prediction, spurious, and the gold, missed."""

    key: Key
    score: float | None = None
    status: str = ""
    mistake: str = ""


class MarkedRecord(NamedTuple):
    name: str
    text: str
    entities: list[Mark[EntityKey]]
    relations: list[Mark[RelationKey]]


def mark_record(name: str, record: Record, gold: Record | None, symmetric: Collection[str]) -> MarkedRecord:
    gold_entities = None if gold is None else entity_keys(gold)
    gold_relations = None if gold is None else relation_keys(gold, symmetric)
    return MarkedRecord(
        name,
        record["text"],
        _marks(entity_keys(record), gold_entities, ENTITY_MISTAKES),
        _marks(relation_keys(record, symmetric), gold_relations, RELATION_MISTAKES),
    )


def _marks[Key: (EntityKey, RelationKey)](
    found: Mapping[Key, Entity | Relation],
    gold: Collection[Key] | None,
    mistakes: Mapping[str, Callable[[Key, Key], bool]],
) -> list[Mark[Key]]:
    if gold is None:
        return sorted(Mark(key, item.get("score")) for key, item in found.items())
    marks = []
    for verdict, truth, guess in match(gold, found, mistakes):
        mistake = verdict.replace("_", " ") if verdict in mistakes else ""
        if guess:
            marks.append(Mark(guess, found[guess].get("score"), "correct" if guess == truth else "spurious", mistake))
        if truth and truth != guess:
            marks.append(Mark(truth, None, "missed", mistake))
    return sorted(marks)
