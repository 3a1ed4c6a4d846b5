"""Entities and relations as values that are equal when they say the same thing."""

from collections.abc import Collection
from typing import NamedTuple

from hf_wordpair.modeling.records import Entity, Record, Relation


class EntityKey(NamedTuple):
    start: int
    end: int
    label: str

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def spans(self) -> tuple[tuple[int, int], ...]:
        return (self.span,)

    def overlaps(self, other: EntityKey) -> bool:
        return self.start < other.end and other.start < self.end


class RelationKey(NamedTuple):
    head: EntityKey
    tail: EntityKey
    label: str

    @property
    def spans(self) -> tuple[tuple[int, int], ...]:
        return self.head.span, self.tail.span

    def without_entity_labels(self) -> RelationKey:
        return RelationKey(self.head._replace(label=""), self.tail._replace(label=""), self.label)


def entity_keys(record: Record) -> dict[EntityKey, Entity]:
    """Return the record's distinct entities by key."""
    return {_key(entity): entity for entity in record["entities"]}


def relation_keys(record: Record, symmetric: Collection[str] = ()) -> dict[RelationKey, Relation]:
    """Return the record's distinct relations by key. A symmetric one runs from its earlier end to its later."""
    relations = {}
    for relation in record.get("relations") or ():
        head, tail = _key(record["entities"][relation["head"]]), _key(record["entities"][relation["tail"]])
        if relation["label"] in symmetric and tail < head:
            head, tail = tail, head
        relations[RelationKey(head, tail, relation["label"])] = relation
    return relations


def _key(entity: Entity) -> EntityKey:
    return EntityKey(entity["start"], entity["end"], entity["label"])
