"""What every reader yields: a text with its other fields, or the reason why a row has none."""

import math
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any, NamedTuple, cast

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import DEFAULT_ENCODING, InputFile
from hf_wordpair.formats.labelled.draft import Fields
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

ORIGIN_KEYS = ("source_file", "source_sheet", "source_row")


class Row(NamedTuple):
    where: str
    fields: Fields
    size: float = 0  # about how many bytes of the input it took, for the progress bar
    origin: Mapping[str, str | int] = {}  # source_file and, in a table, source_sheet and source_row
    pages: Sequence[tuple[int, int]] = ()  # each offset at which the text turns to another page, with that page

    def page_at(self, offset: int) -> Fields:
        turn = bisect_right(self.pages, offset, key=lambda turn: turn[0]) - 1
        return {"page": self.pages[turn][1]} if self.pages else {}

    def trace(self, record: Record) -> Record:
        """Return the record of this row with the place that it came from, and each entity with its page."""
        for entity in record["entities"] if self.pages else ():
            cast(Fields, entity).update(self.page_at(entity["start"]))
        own = {f"input_{name}" if name in ORIGIN_KEYS else name: value for name, value in record.items()}
        return cast(Record, {**own, **self.origin})


def document_row(file: InputFile, identifier: str, text: str) -> Row:
    return Row(str(file.path), {"id": identifier, "text": text}, file.position() or len(text))


class BadRow(NamedTuple):
    message: str
    size: float = 0


@dataclass(frozen=True)
class InputOptions:
    """The user's choices for reading, and the report of what was passed over."""

    format: str | None = None
    lines: bool = False
    text_column: str = "text"
    given_entities: bool = False
    offset_unit: str | None = None
    encoding: str = DEFAULT_ENCODING
    report: Report = field(default_factory=Report)

    def find_column(self, names: Collection[str]) -> str | None:
        """Return the name of the text's column. Case and outer spaces count only where two names differ in them."""
        if self.text_column in names:
            return self.text_column
        alike = [name for name in names if name.strip().casefold() == self.text_column.strip().casefold()]
        return alike[0] if len(alike) == 1 else None

    def no_column(self, where: object, names: Collection[str]) -> ValueError:
        return ValueError(
            f"{where}: there is no {self.text_column!r} among {excerpt(list(names), 200)}; "
            "name the one that holds the text with --text_column"
        )

    def with_text(self, where: str, fields: Fields) -> Fields:
        """Return the fields with the text under `text`. Another field of that name becomes `input_text`."""
        column = self.find_column(fields)
        if column is None:
            raise self.no_column(where, fields)
        if not isinstance(fields[column], str):
            raise ValueError(f"{where}: {column!r} holds {excerpt(fields[column])} where a text belongs")
        renamed = {"text": "input_text", column: "text"}
        return {renamed.get(name, name): value for name, value in fields.items()}


def json_value(value: Any) -> Any:
    """Return the value as strict JSON can hold it."""
    match value:
        case str() | int() | None:
            return value
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {name: json_value(item) for name, item in value.items()}
        case list() | tuple():
            return [json_value(item) for item in value]
        case bytes():
            return b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
    return str(value)  # a decimal keeps all its digits
