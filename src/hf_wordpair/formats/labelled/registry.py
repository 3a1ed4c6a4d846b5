"""The one table of formats. A format's module has `recognises` and `parse`, and `write` if we write it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TextIO

from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

from . import brat, conll, doccano, dygie, gliner, label_studio, prodigy, pubtator, records, spert, tags, w2ner
from .draft import Draft, Fields


class RowFormat(Protocol):
    """A shape of JSON object, in a file, a dataset or memory."""

    def recognises(self, row: Fields) -> bool: ...
    def parse(self, row: Fields, where: str, report: Report) -> Iterator[Draft]: ...


class TextFormat(Protocol):
    """A layout of lines in a file."""

    def recognises(self, path: Path, text: str) -> bool: ...
    def parse(self, path: Path, text: str, report: Report) -> Iterator[Draft]: ...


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
TEXT_FORMATS: dict[str, TextFormat] = {"brat": brat, "pubtator": pubtator, "conll": conll}
FORMATS = [*ROW_FORMATS, *TEXT_FORMATS]

FILE_WRITERS: dict[str, Callable[[Sequence[Record], TextIO, Report], None]] = {
    "records": records.write,
    "label_studio": label_studio.write,
    "doccano": doccano.write,
    "conll": conll.write,
}
FOLDER_WRITERS: dict[str, Callable[[Sequence[Record], Report], dict[str, str]]] = {"brat": brat.write}
WRITABLE_FORMATS = [*FILE_WRITERS, *FOLDER_WRITERS]
