"""Our own records: `text`, `entities` with character offsets, and `relations` that index them."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from hf_wordpair.formats.json_files import write_json_lines
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

from .draft import Draft, DraftEntity, DraftRelation, Fields, first_has, is_labelled, other_keys, piece, whole_number


def recognises(row: Fields) -> bool:
    return "text" in row and first_has(row.get("entities"), "start") and first_has(row["entities"], "label")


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
        for index, entity in enumerate(row["entities"])
    ]
    yield Draft(where, text, spans, indexed_links(row, "label"), other_keys(row, "text", "entities", "relations"))


def indexed_links(row: Fields, label_key: str) -> list[DraftRelation]:
    return [
        DraftRelation(
            whole_number(relation["head"]),
            whole_number(relation["tail"]),
            relation[label_key],
            other_keys(relation, "head", "tail", label_key),
        )
        for relation in row.get("relations") or []
    ]


def write(records: Sequence[Record], output: TextIO, report: Report) -> None:
    write_json_lines(records, output)
