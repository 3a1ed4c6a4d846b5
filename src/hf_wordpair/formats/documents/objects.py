"""Rows in the formats of labelled data. Their texts are the ones that `read_records` gives, so that they score."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_wordpair.formats import FORMATS, Report, read_records
from hf_wordpair.formats.labelled.draft import Draft
from hf_wordpair.formats.labelled.registry import ROW_FORMATS
from hf_wordpair.formats.labelled.validation import choose_answers, to_record
from hf_wordpair.formats.parsing import parse_rows
from hf_wordpair.formats.report import excerpt

from .rows import BadRow, Fields, Reading, Row, json_value

# The keys under which a corpus that is already split holds its words.
WORD_KEYS = ("tokens", "tokenized_text", "sentence", "sentences")


def read_labelled(source: str | Path, size: int, reading: Reading) -> Iterator[Row]:
    """Read a source whose format has no rows to stream."""
    records = read_records(
        source,
        format=reading.format if reading.format in FORMATS else None,
        offset_unit=reading.offset_unit,
        keep_empty=True,
        report=_label_report(reading),
    )
    for number, record in enumerate(records, 1):
        yield Row(f"{source}, record {number}", json_value(record), size / len(records))


def rows_of(where: str, value: Any, size: float, reading: Reading) -> list[Row | BadRow]:
    """Return the texts of one JSON value or one row of Parquet: several, if it is a document split into sentences."""
    try:
        texts = _texts(where, json_value(value), reading)
    except RecursionError:
        return [BadRow(f"{where}: the values are nested too deeply", size)]
    except ValueError as error:
        return [BadRow(str(error), size)]
    return [Row(where, fields, size / len(texts)) for fields in texts]


def _texts(where: str, row: Any, reading: Reading) -> list[Fields]:
    if isinstance(row, str):
        return [{"text": row}]
    if not isinstance(row, dict):
        raise ValueError(f"{where}: expected an object with a text, not {excerpt(row)}")
    column = reading.find_column(row)
    if column not in (None, "text") and isinstance(row[column], str):
        return [reading.with_text(where, row)]
    if column is None and isinstance(row.get("data"), dict) and reading.find_column(row["data"]):
        row = row | {"data": reading.with_text(where, row["data"])}  # a Label Studio task

    format = reading.format if reading.format in ROW_FORMATS else None
    format = format or next((name for name, shape in ROW_FORMATS.items() if shape.recognises(row)), None)
    drafts = [] if format in (None, "records") else _drafts(where, row, format, reading)
    if drafts and reading.given_entities:
        return [dict(to_record(draft, reading.offset_unit, reading.report)) for draft in drafts]
    if not drafts and (column is None or format in ("spert", "tags")) and (blank := _with_empty_answer(row)):
        drafts = list(parse_rows([(where, blank)], None, Report()))
    # A row that only resembles a tool's, with an empty `labels` for instance, keeps all its keys.
    if not any(draft.spans or draft.text != row.get("text") for draft in drafts):
        return [reading.with_text(where, row)]
    return [_without_labels(draft) for draft in drafts]


def _drafts(where: str, row: Fields, format: str | None, reading: Reading) -> list[Draft]:
    report = _label_report(reading)
    try:
        return choose_answers(parse_rows([(where, row)], format, report), report)
    except ValueError:
        if reading.given_entities:
            raise
        return []  # the fault may lie in labels, which are about to be replaced


def _with_empty_answer(row: Fields) -> Fields | None:
    """The parsers pass over a text that nobody has labelled, and such a text is just what a model is for."""
    if isinstance(row.get("data"), dict):
        return {"id": row.get("id"), "data": row["data"], "annotations": [{"result": []}]}
    key = next((key for key in WORD_KEYS if isinstance(row.get(key), list)), None)
    if key is None:
        return None
    kept = {name: value for name, value in row.items() if name not in ("text", "entities", "relations", "ner_tags")}
    if key == "tokens":
        return kept | {"entities": []}
    return kept | {"ner": [[] for _ in row[key]] if key == "sentences" else []}


def _without_labels(draft: Draft) -> Fields:
    first = {"id": draft.extra["id"]} if "id" in draft.extra else {}
    return first | {"text": draft.text} | draft.extra | {"text": draft.text}


def _label_report(reading: Reading) -> Report:
    """What is wrong with an input's labels matters only if they are kept."""
    return reading.report if reading.given_entities else Report()
