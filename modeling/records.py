"""The one shape of training data, gold data and predictions."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from numbers import Integral
from typing import Any, NotRequired, TypedDict, cast

ANSWERS = ("entities", "relations")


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


def start_record(item: Any, given_labels: Collection[str] | None = None) -> Record:
    """Return a new record for a text, or for a dictionary with one. With `given_labels`, its entities are kept."""
    fields = item if isinstance(item, Mapping) else {"text": item}
    text = fields.get("text")
    if not isinstance(text, str):
        raise ValueError(f"Expected a text, or a dictionary with a text under 'text', but got {item!r:.80}.")
    record = cast(Record, {**fields, "entities": [], "relations": []})
    if given_labels is None:
        return record
    given: Any = fields.get("entities")
    if hasattr(given, "tolist"):  # pandas holds lists as NumPy's arrays
        given = given.tolist()
    if not isinstance(given, list | tuple):
        raise ValueError(f"With given_entities, each input needs a list of 'entities', but got {item!r:.80}.")
    for entity in given:
        start, end, label = (
            entity.get(key) if isinstance(entity, Mapping) else None for key in ("start", "end", "label")
        )
        if not (isinstance(start, Integral) and isinstance(end, Integral) and 0 <= int(start) < int(end) <= len(text)):
            raise ValueError(f"The entity {entity!r} needs a 'start' and a later 'end' from 0 to {len(text)}.")
        if label not in given_labels:
            raise ValueError(f"The entity {entity!r} has none of this model's labels, {list(given_labels)}.")
        start, end = int(start), int(end)
        if entity.get("text") not in (None, text[start:end]):
            raise ValueError(f"The entity {entity!r} has offsets that point at {text[start:end]!r}.")
        record["entities"].append(cast(Entity, {**entity, "start": start, "end": end, "text": text[start:end]}))
    record["entities"].sort(key=lambda entity: (entity["start"], entity["end"]))
    return record


def with_answers(table: Any, records: Sequence[Any], pyarrow: Any) -> Any:
    """Return an Arrow table with these answers as columns, whose types are the same whatever was found."""
    number, string, score = pyarrow.int64(), pyarrow.string(), pyarrow.float64()
    fields = {
        "entities": {"start": number, "end": number, "label": string, "text": string, "score": score},
        "relations": {"head": number, "tail": number, "label": string, "score": score},
    }
    table = table.drop_columns([name for name in ANSWERS if name in table.column_names])
    for name in ANSWERS:
        answers = [record and record[name] for record in records]
        table = table.append_column(name, pyarrow.array(answers, pyarrow.list_(pyarrow.struct(fields[name]))))
    return table


def labels_in(records: Sequence[Record]) -> tuple[set[str], set[str]]:
    """Return the entity labels and the relation labels that the records use."""
    return (
        {entity["label"] for record in records for entity in record["entities"]},
        {relation["label"] for record in records for relation in record["relations"]},
    )


def keep_asked_labels(
    record: Record, asked: Collection[str], entity_labels: Collection[str], relation_labels: Collection[str]
) -> None:
    """Narrow each kind of label of which some are asked for. A relation that is asked for keeps its two ends."""
    entities, relations = set(asked) & set(entity_labels), set(asked) & set(relation_labels)
    if relations:
        record["relations"] = [relation for relation in record["relations"] if relation["label"] in relations]
    if entities:
        ends = {end for each in record["relations"] if relations for end in (each["head"], each["tail"])}
        keep_entities(record, [each["label"] in entities or at in ends for at, each in enumerate(record["entities"])])


def keep_labels(record: Record, entity_labels: Collection[str], relation_labels: Collection[str]) -> None:
    """Remove the other entities and relations from the record."""
    record["relations"] = [relation for relation in record["relations"] if relation["label"] in relation_labels]
    keep_entities(record, [entity["label"] in entity_labels for entity in record["entities"]])


def keep_above(record: Record, entity_threshold: float, relation_threshold: float) -> None:
    """Remove what does not exceed its threshold. What has no score stays."""
    record["relations"] = [each for each in record.get("relations") or () if each.get("score", 2) > relation_threshold]
    keep_entities(record, [each.get("score", 2) > entity_threshold for each in record["entities"]])


def keep_entities(record: Record, wanted: Sequence[bool]) -> None:
    """Remove the entities that are not wanted, and the relations that lose an end."""
    moved = {old: new for new, old in enumerate(compress(range(len(wanted)), wanted))}
    record["entities"] = list(compress(record["entities"], wanted))
    record["relations"] = [
        {**relation, "head": moved[relation["head"]], "tail": moved[relation["tail"]]}
        for relation in record["relations"]
        if relation["head"] in moved and relation["tail"] in moved
    ]
