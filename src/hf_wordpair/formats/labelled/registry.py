"""The one table of formats. A format's module has `recognises` and `parse`, and `write` if we write it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TextIO

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import InputFile
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

from . import brat, conll, doccano, dygie, gliner, label_studio, prodigy, pubtator, records, spert, tags, w2ner
from .draft import Draft, Fields


class RowFormat(Protocol):
    """A shape of JSON object, in a file, a dataset or memory."""

    def recognises(self, row: Fields) -> bool: ...
    def parse(self, row: Fields, where: str, report: Report) -> Iterator[Draft]: ...


class FileWriter(NamedTuple):
    write: Callable[[Sequence[Record], TextIO, Report], None]
    content: str
    suffixes: tuple[str, ...]


# The first to recognise the data reads it.
ROW_FORMATS: dict[str, RowFormat] = {
    "records": records,
    "spert": spert,
    "dygie": dygie,
    "w2ner": w2ner,
    "gliner": gliner,
    "tags": tags,
    "label_studio": label_studio,
    "prodigy": prodigy,
    "doccano": doccano,
}
TEXT_FORMATS: dict[str, Callable[[InputFile, Report], Iterator[Draft]]] = {
    "brat": brat.parse,
    "pubtator": pubtator.parse,
    "conll": conll.parse,
}
FORMATS = [*ROW_FORMATS, *TEXT_FORMATS]

FILE_WRITERS = {
    "records": FileWriter(records.write, "records as JSON", (".jsonl", ".ndjson", ".json")),
    "label_studio": FileWriter(label_studio.write, "a JSON array of tasks", (".json",)),
    "doccano": FileWriter(doccano.write, "JSON Lines", (".jsonl", ".ndjson")),
    "conll": FileWriter(conll.write, "CoNLL columns", (*conll.SUFFIXES, ".tsv")),
}
WRITABLE_FORMATS = [*FILE_WRITERS, "brat"]


class UnknownFormatError(ValueError):
    """The data is in none of the formats. Inside a folder, such a file is reported and passed over."""

    def __init__(self, where: object, found: str) -> None:
        super().__init__(f"{where}: {found}, so it is not labelled data in a known format ({', '.join(FORMATS)})")


def parse_rows(rows: Sequence[tuple[str, Any]], format: str | None, report: Report) -> Iterator[Draft]:
    """Parse rows, each with its place. One that shows no format of its own is in that of the first that does."""
    if format in TEXT_FORMATS:
        raise ValueError(f"{format} is a format of text files, not of rows; choose one of {', '.join(ROW_FORMATS)}")
    names = [format or recognise_row(row) for _, row in rows]
    usual = next(filter(None, names), None)
    if rows and usual is None:
        where, row = rows[0]
        if not isinstance(row, dict):
            raise UnknownFormatError(where, f"it holds {excerpt(row)} where an object belongs")
        if "text" not in row:
            raise UnknownFormatError(where, f"its keys are {excerpt(list(row), 120)}")
    for (where, row), name in zip(rows, names, strict=True):
        name = name or usual or "records"
        if not isinstance(row, dict):
            raise ValueError(f"{where}: expected an object in the {name} format, not {excerpt(row)}")
        try:
            for draft in ROW_FORMATS[name].parse(row, where, report):
                # A list or an object where an id belongs must fail here, where the row is known.
                hash((*(span.key for span in draft.spans), *((link.head, link.tail) for link in draft.links)))
                yield draft
        except KeyError as error:
            raise ValueError(f"{where}: the key {error} is missing, and the {name} format needs it") from None
        except (TypeError, AttributeError, IndexError) as error:
            raise ValueError(f"{where}: a value has the wrong shape for the {name} format ({error})") from None
        except ValueError as error:
            raise ValueError(f"{where} (read as {name}): {error}") from None


def recognise_row(row: object) -> str | None:
    if isinstance(row, dict):
        for name, shape in ROW_FORMATS.items():
            if shape.recognises(row):
                return name
    return None
