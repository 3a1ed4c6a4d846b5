"""The one shape of training data, gold data and predictions."""

from typing import NotRequired, TypedDict


class Entity(TypedDict):
    """A labelled span. Offsets count code points in the record's text, end exclusive."""

    start: int
    end: int
    label: str
    text: NotRequired[str]
    score: NotRequired[float]


class Relation(TypedDict):
    """A labelled arrow between two of the record's entities, given by index."""

    head: int
    tail: int
    label: str
    score: NotRequired[float]


class Record(TypedDict):
    """A text with its entities, sorted by position, and their relations. Other keys pass through."""

    id: NotRequired[str | int]
    text: str
    entities: list[Entity]
    relations: list[Relation]
