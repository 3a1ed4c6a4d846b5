"""Our own records: `text`, `entities` with character offsets, and `relations` that index them."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from hf_wordpair.formats.json_files import write_json_lines
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

from .draft import (
    Draft,
    DraftEntity,
    DraftRelation,
    Fields,
    as_objects,
    first_has,
    is_labelled,
    other_keys,
    piece,
    whole_number,
)

KEYS = ("text", "entities", "start", "end", "label")


def recognises(row: Fields) -> bool:
    entities = row.get("entities")
    is_indexed = not row.get("relations") or first_has(row["relations"], "label")
    return "text" in row and all(first_has(entities, key) for key in KEYS[2:]) and is_indexed


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    text = row["text"]
    if not is_labelled(row, "entities", where, report):
        return
    spans = [
        DraftEntity(
            piece(entity["start"], entity["end"]),
            entity["label"],
            key=index,
            quote=entity.get("text"),
            extra=other_keys(entity, "start", "end", "label", "text"),
        )
        for index, entity in enumerate(as_objects(row["entities"]))
    ]
    yield Draft(where, text, spans, _links(row), other_keys(row, "text", "entities", "relations"))


def _links(row: Fields) -> list[DraftRelation]:
    return [
        DraftRelation(
            whole_number(relation["head"]),
            whole_number(relation["tail"]),
            relation["label"],
            other_keys(relation, "head", "tail", "label"),
        )
        for relation in as_objects(row.get("relations")) or []
    ]


def write(records: Sequence[Record], output: TextIO, report: Report) -> None:
    write_json_lines(records, output)
