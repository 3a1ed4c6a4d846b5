"""doccano JSON Lines: `label` triples, or `entities` and `relations` in a project with relations."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, TextIO

from hf_wordpair.formats.json_files import write_json_lines
from hf_wordpair.formats.report import UNLABELLED, Report
from hf_wordpair.modeling.records import Record

from .draft import Draft, DraftEntity, DraftRelation, Fields, as_objects, first_item, other_keys, piece
from .losses import note_dropped_keys
from .provenance import PRELABELS_KEY, is_model_labelled, labels_digest
from .units import OFFSET_UNITS

KEYS = ("text", "label", "start_offset", "end_offset")

# doccano runs in a browser. Labels that a script imported keep the offsets that Python gave them.
_UNITS = ("utf16", "codepoints", "graphemes")
_SPAN_KEYS = ("entities", "label", "labels", "annotations")


def recognises(row: Fields) -> bool:
    if _text_key(row) not in row:
        return False
    if row.get("entities") == []:  # as in our own records
        return "Comments" in row
    values = [as_objects(row.get(key)) for key in _SPAN_KEYS]
    return any(value == [] or _is_span(first_item(value)) for value in values)


def _is_span(item: object) -> bool:
    if isinstance(item, dict):
        return "start_offset" in item and "label" in item
    return isinstance(item, list) and str(first_item(item)).replace(".", "").isdecimal()


def _text_key(row: Fields) -> str:
    return "data" if "text" not in row and isinstance(row.get("data"), str) else "text"


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    text = row[_text_key(row)]
    row = row | {key: as_objects(row[key]) for key in ("entities", "relations") if key in row}
    keys = [key for key in _SPAN_KEYS if isinstance(row.get(key), list)]
    if not keys:
        report.note(UNLABELLED, where)
        return
    key = next((key for key in keys if row[key]), keys[0])
    spans = [_span(entity) for entity in row[key]]
    links = [DraftRelation(link["from_id"], link["to_id"], link["type"]) for link in row.get("relations") or []]
    extra = other_keys(row, _text_key(row), key, "relations", *([] if row.get("Comments") else ["Comments"]))
    yield Draft(where, text, spans, links, extra, task=row.get("id"), maybe_unlabelled=True, units=_UNITS)


def _span(entity: Any) -> DraftEntity:
    if isinstance(entity, dict):
        return DraftEntity(piece(entity["start_offset"], entity["end_offset"]), entity["label"], entity.get("id"))
    return DraftEntity(piece(entity[0], entity[1]), entity[2])


def write(records: Sequence[Record], output: TextIO, report: Report, unit: str = "utf16") -> None:
    """Write the form for a project with relations if any record has one, and else the plain form."""
    with_relations = any(record["relations"] for record in records)
    rows = []
    for index, record in enumerate(records):
        where = report.place_of(record, index)
        row = other_keys(dict(record), "relations", *_SPAN_KEYS)
        note_dropped_keys(record, where, "doccano", report, kept=row)
        if is_model_labelled(record):
            row[PRELABELS_KEY] = labels_digest(record)
        if not record["entities"]:
            report.note("kept: texts with no entity, which read back only with --keep_empty", where)
        spans = _counted(record, unit)
        if any(later[0] < earlier[1] for earlier, later in pairwise(sorted(spans))):
            finding = "kept: texts whose entities overlap, which doccano drops unless the project has"
            report.note(f"{finding} 'Allow overlapping spans'", where)
        if with_relations:
            row["entities"] = [
                {"id": number, "start_offset": start, "end_offset": end, "label": label}
                for number, (start, end, label) in enumerate(spans)
            ]
            row["relations"] = [
                {"id": number, "from_id": relation["head"], "to_id": relation["tail"], "type": relation["label"]}
                for number, relation in enumerate(record["relations"])
            ]
        else:
            row["label"] = spans
        rows.append(row)
    write_json_lines(rows, output)


def _counted(record: Record, unit: str) -> list[tuple[int, int, str]]:
    """An end inside a grapheme moves to its end."""
    offsets = [0, *accumulate(OFFSET_UNITS[unit](record["text"]))]
    return [
        (offsets[each["start"]], max(offsets[each["end"]], offsets[each["end"] - 1] + 1), each["label"])
        for each in record["entities"]
    ]
