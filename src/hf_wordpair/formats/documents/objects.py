"""The texts of JSON objects and of labelled data. The latter are the ones that `read_records` gives, so they score."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.labelled.answers import choose_answers
from hf_wordpair.formats.labelled.draft import Draft, Fields
from hf_wordpair.formats.labelled.label_studio import ANSWER_KEYS
from hf_wordpair.formats.labelled.registry import FORMATS, ROW_FORMATS
from hf_wordpair.formats.labelled.rows import parse_rows, recognise_row, unwrapped
from hf_wordpair.formats.labelled.units import settle_units
from hf_wordpair.formats.labelled.validation import to_record
from hf_wordpair.formats.reading import read_records
from hf_wordpair.formats.report import Report

from .rows import BadRow, InputOptions, Row, json_value

# The keys under which a corpus that is already split holds its words, and those under which it holds their labels.
WORD_KEYS = ("tokens", "tokenized_text", "sentence", "sentences")
_LABEL_KEYS = ("entities", "ner", "ner_tags")
# A user's own rows can have these shapes by chance.
_LOOSE_FORMATS = ("spans", "names", "opennre", "transformers", "spacy")


def read_labelled(source: str | Path, size: int, options: InputOptions, format: str | None = None) -> Iterator[Row]:
    """Read a source whose format has no rows to stream."""
    records = read_records(
        source,
        format=format or (options.format if options.format in FORMATS else None),
        encoding=options.encoding,
        offset_unit=options.offset_unit,
        keep_empty=True,
        report=_label_report(options),
    )
    if format and not options.format:
        options.report.note(f"read as labelled data: {format} (--format text reads a file as it is)", str(source))
    for number, record in enumerate(records, 1):
        yield Row(f"{source}, record {number}", json_value(record), size / len(records), {"source_row": number})


def rows_of(where: str, number: int, value: Any, size: float, options: InputOptions) -> list[Row | BadRow]:
    """Return the texts of one JSON value or one row of Parquet: several, if it is a document split into sentences."""
    try:
        is_plain = isinstance(value, dict) and options.find_column(value)
        rows = [(where, json_value(value))] if is_plain else unwrapped([(where, json_value(value))])
        texts = [fields for place, row in rows for fields in _texts(place, row, options)]
    except RecursionError:
        return [BadRow(f"{where}: the values are nested too deeply", size)]
    except ValueError as error:
        return [BadRow(str(error), size)]
    return [Row(where, fields, size / len(texts), {"source_row": number}) for fields in texts]


def _texts(where: str, row: Any, options: InputOptions) -> list[Fields]:
    if isinstance(row, str):
        return [{"text": row}]
    if not isinstance(row, dict):
        raise ValueError(f"{where}: expected an object with a text, not {excerpt(row)}")
    column = options.find_column(row)
    if column is None and isinstance(row.get("data"), dict) and (options.find_column(row["data"]) or _is_task(row)):
        return _task_texts(where, row, options)
    names_words = column in WORD_KEYS and isinstance(row[column], list)
    is_plain = options.text_column.strip().casefold() != "text" or (column and options.format in ("json", "parquet"))
    if is_plain and not names_words:
        return [options.with_text(where, row)]

    format = options.format if options.format in ROW_FORMATS else recognise_row(row)
    drafts = [] if format in (None, "records") else _drafts(where, row, format, options)
    if not drafts and column is None and _has_another_text(row):
        return [options.with_text(where, row)]
    if drafts and options.given_entities:
        return _with_labels(drafts, options)
    needs_words = column is None or names_words or format in ("spert", "tags")
    if not drafts and needs_words and (blank := _with_empty_answer(row)):
        drafts = parse_rows([(where, blank)], None, Report())
    # A row that only resembles a tool's, with an empty `labels` for instance, keeps all its keys.
    is_a_tools = format not in _LOOSE_FORMATS
    if not any((draft.spans and is_a_tools) or draft.text != row.get("text") for draft in drafts):
        return [options.with_text(where, row)]
    if not options.format:
        advice = " (--format json reads the text and keeps every key)" if column == "text" else ""
        options.report.note(f"read as labelled data: {format or 'words that were split'}{advice}", where)
    return [_without_labels(draft) for draft in drafts]


def _has_another_text(row: Fields) -> bool:
    """Words without labels are not the text of a row that also holds prose, under a key that was not named."""
    words = next((row[key] for key in WORD_KEYS if isinstance(row.get(key), list)), None)
    if words is None or any(isinstance(row.get(key), list) for key in _LABEL_KEYS):
        return False
    joined = "".join(word for word in words if isinstance(word, str))
    return any(isinstance(value, str) and (" " in value.strip() or value == joined) for value in row.values())


def _is_task(row: Fields) -> bool:
    """Only in a Label Studio task may the text be any field of `data`."""
    return row.keys() <= {"id", "data"} or any(_holds_answers(key, value) for key, value in row.items())


def _holds_answers(key: str, value: object) -> bool:
    return key in ANSWER_KEYS and isinstance(value, list) and all(isinstance(each, dict | int) for each in value)


def _task_texts(where: str, row: Fields, options: InputOptions) -> list[Fields]:
    """Read a row whose text lies under `data`, as in a Label Studio task. The keys beside `data` pass through too."""
    if options.find_column(row["data"]) or options.text_column != "text":
        row = row | {"data": options.with_text(where, row["data"])}
    drafts = _drafts(where, row, "label_studio", options)
    if drafts:
        options.report.note("read as labelled data: label_studio", where)
    if drafts and options.given_entities:
        texts = _with_labels(drafts, options)
    else:
        blank = {"id": row.get("id"), "data": row["data"], "annotations": [{"result": []}]}
        texts = list(map(_without_labels, drafts or parse_rows([(where, blank)], None, Report())))
    outer = {key: value for key, value in row.items() if key != "data" and not _holds_answers(key, value)}
    return [
        fields | {key if fields.get(key, value) == value else f"input_{key}": value for key, value in outer.items()}
        for fields in texts
    ]


def _drafts(where: str, row: Fields, format: str | None, options: InputOptions) -> list[Draft]:
    report = _label_report(options)
    try:
        return choose_answers(parse_rows([(where, row)], format, report), report)
    except ValueError:
        if options.given_entities:
            raise
        return []  # the fault may lie in labels, which are about to be replaced


def _with_empty_answer(row: Fields) -> Fields | None:
    """The parsers pass over a text that nobody has labelled, and such a text is just what a model is for."""
    key = next((key for key in WORD_KEYS if isinstance(row.get(key), list)), None)
    if key is None:
        return None
    kept = {name: value for name, value in row.items() if name not in ("text", "entities", "relations", "ner_tags")}
    if key == "tokens":
        return kept | {"entities": []}
    return kept | {"ner": [[] for _ in row[key]] if key == "sentences" else []}


def _with_labels(drafts: list[Draft], options: InputOptions) -> list[Fields]:
    settle_units(drafts, options.offset_unit)
    if faulty := next((draft for draft in drafts if draft.fault), None):
        raise ValueError(f"{faulty.where}: {faulty.fault}")
    return [dict(to_record(draft, {}, options.report)) for draft in drafts]


def _without_labels(draft: Draft) -> Fields:
    first = {"id": draft.extra["id"]} if "id" in draft.extra else {}
    return first | {"text": draft.text} | draft.extra | {"text": draft.text}


def _label_report(options: InputOptions) -> Report:
    """What is wrong with an input's labels matters only if they are kept."""
    return options.report if options.given_entities else Report()
