"""Recognise the format of one file or one list of rows, and parse it into drafts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .files import is_json, json_rows, read_text
from .labelled.draft import Draft
from .labelled.registry import FORMATS, ROW_FORMATS, TEXT_FORMATS
from .report import Report, excerpt


class UnknownFormatError(ValueError):
    """The data is in none of the formats. Inside a folder, such a file is reported and passed over."""

    def __init__(self, where: object, found: str) -> None:
        super().__init__(f"{where}: {found}, so it is not labelled data in a known format ({', '.join(FORMATS)})")


def parse_file(path: Path, format: str | None, report: Report) -> Iterator[Draft]:
    text = read_text(path)
    if "\0" in text[:2]:
        raise ValueError(f"{path}: the file's encoding is not UTF-8 (it may be UTF-16); save it as UTF-8")
    name = format or next((name for name, layout in TEXT_FORMATS.items() if layout.recognises(path, text)), None)
    if name != "brat" and not text.strip():
        raise UnknownFormatError(path, "the file is empty")
    if name in TEXT_FORMATS:
        return TEXT_FORMATS[name].parse(path, text, report)
    if name is None and not is_json(path, text):
        raise UnknownFormatError(path, f"it starts with {excerpt(text.lstrip()[:100])} and has no .ann file beside it")
    return parse_rows(list(json_rows(path, text)), format, report)


def parse_rows(rows: Sequence[tuple[str, Any]], format: str | None, report: Report) -> Iterator[Draft]:
    """Parse rows, each with its place. One that shows no format of its own is in that of the first that does."""
    if format in TEXT_FORMATS:
        raise ValueError(f"{format} is a format of text files, not of rows; choose one of {', '.join(ROW_FORMATS)}")
    names = [format or _recognise(row) for _, row in rows]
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


def _recognise(row: object) -> str | None:
    if isinstance(row, dict):
        for name, shape in ROW_FORMATS.items():
            if shape.recognises(row):
                return name
    return None
