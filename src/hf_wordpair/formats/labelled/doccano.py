"""doccano JSON Lines: `label` triples, or `entities` and `relations` in a project with relations."""

from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from hf_wordpair.formats.json_files import write_json_lines
from hf_wordpair.formats.report import UNLABELLED, Report
from hf_wordpair.modeling.records import Record

from .draft import Draft, DraftEntity, DraftRelation, Fields, first_has, first_item, other_keys, piece
from .losses import note_dropped_keys, record_name

_SPAN_KEYS = ("entities", "label", "labels", "annotations")


def recognises(row: Fields) -> bool:
    if _text_key(row) not in row:
        return False
    if row.get("entities") == []:  # as in our own records
        return "Comments" in row
    values = [row.get(key) for key in _SPAN_KEYS]
    return any(
        value == [] or isinstance(first_item(value), list) or first_has(value, "start_offset") for value in values
    )


def _text_key(row: Fields) -> str:
    return "data" if "text" not in row and isinstance(row.get("data"), str) else "text"


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    text = row[_text_key(row)]
    keys = [key for key in _SPAN_KEYS if isinstance(row.get(key), list)]
    if not keys:
        report.note(UNLABELLED, where)
        return
    key = next((key for key in keys if row[key]), keys[0])
    spans = [_span(entity) for entity in row[key]]
    links = [DraftRelation(link["from_id"], link["to_id"], link["type"]) for link in row.get("relations") or []]
    extra = other_keys(row, _text_key(row), key, "relations", *([] if row.get("Comments") else ["Comments"]))
    yield Draft(where, text, spans, links, extra, task=row.get("id"), maybe_unlabelled=True, maybe_utf16=True)


def _span(entity: Any) -> DraftEntity:
    if isinstance(entity, dict):
        return DraftEntity(piece(entity["start_offset"], entity["end_offset"]), entity["label"], entity.get("id"))
    return DraftEntity(piece(entity[0], entity[1]), entity[2])


def write(records: Sequence[Record], output: TextIO, report: Report) -> None:
    """Write the form for a project with relations if any record has one, and else the plain form."""
    with_relations = any(record["relations"] for record in records)
    rows = []
    for index, record in enumerate(records):
        where = record_name(record, index)
        row = other_keys(dict(record), "relations", *_SPAN_KEYS)
        note_dropped_keys(record, where, "doccano", report, kept=row)
        if not record["entities"]:
            report.note("kept: texts with no entity, which read back only with --keep_empty", where)
        if with_relations:
            row["entities"] = [
                {"id": number, "start_offset": entity["start"], "end_offset": entity["end"], "label": entity["label"]}
                for number, entity in enumerate(record["entities"])
            ]
            row["relations"] = [
                {"id": number, "from_id": relation["head"], "to_id": relation["tail"], "type": relation["label"]}
                for number, relation in enumerate(record["relations"])
            ]
        else:
            row["label"] = [[entity["start"], entity["end"], entity["label"]] for entity in record["entities"]]
        rows.append(row)
    write_json_lines(rows, output)
