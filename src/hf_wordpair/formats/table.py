"""The one table of formats. A format's module has `recognises` and `parse`, and `write` if we write it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TextIO

from hf_wordpair.modeling.records import Record

from . import records, spert
from .draft import Draft, Row
from .report import Report


class RowFormat(Protocol):
    """A shape of JSON object, in a file, a dataset or memory."""

    def recognises(self, row: Row) -> bool: ...
    def parse(self, row: Row, where: str, report: Report) -> Iterator[Draft]: ...


class TextFormat(Protocol):
    """A layout of lines in a file."""

    def recognises(self, path: Path, text: str) -> bool: ...
    def parse(self, path: Path, text: str, report: Report) -> Iterator[Draft]: ...


# The first to recognise the data reads it.
ROW_FORMATS: dict[str, RowFormat] = {
    "records": records,
    "spert": spert,
}
TEXT_FORMATS: dict[str, TextFormat] = {}
FORMATS = [*ROW_FORMATS, *TEXT_FORMATS]

FILE_WRITERS: dict[str, Callable[[Sequence[Record], TextIO, Report], None]] = {
    "records": records.write,
}
