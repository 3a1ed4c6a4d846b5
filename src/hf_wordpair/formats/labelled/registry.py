"""The one table of formats. A format's module has `recognises` and `parse`, and `write` if we write it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol, TextIO

from hf_wordpair.formats.files import InputFile
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

from . import (
    bigbio,
    bioc,
    brat,
    conll,
    conll_writer,
    doccano,
    docred,
    dygie,
    label_studio,
    label_studio_writer,
    names,
    prodigy,
    pubtator,
    records,
    spacy_docs,
    tags,
    w2ner,
    webanno,
)
from .draft import Draft, Fields
from .shaped import ShapedFormat
from .shapes import ANY_SHAPES, SHAPES


class RowFormat(Protocol):
    """A shape of JSON object, in a file, a table, a dataset or memory."""

    @property
    def KEYS(self) -> Sequence[str]: ...
    def recognises(self, row: Fields) -> bool: ...
    def parse(self, row: Fields, where: str, report: Report) -> Iterator[Draft]: ...


class FileWriter(NamedTuple):
    write: Callable[[Sequence[Record], TextIO, Report], None]
    content: str
    suffixes: tuple[str, ...]


# The first to recognise the data reads it.
ROW_FORMATS: dict[str, RowFormat] = {
    "records": records,
    "bigbio": bigbio,
    "bioc": bioc,
    "docred": docred,
    **{name: ShapedFormat(shape) for name, shape in SHAPES.items()},
    "dygie": dygie,
    "tags": tags,
    "w2ner": w2ner,
    "label_studio": label_studio,
    "spacy": spacy_docs,
    "prodigy": prodigy,
    "doccano": doccano,
    **{name: ShapedFormat(shape) for name, shape in ANY_SHAPES.items()},
    "names": names,
}
TEXT_FORMATS: dict[str, Callable[[InputFile, Report], Iterator[Draft]]] = {
    "brat": brat.parse,
    "pubtator": pubtator.parse,
    "conll": conll.parse,
    "webanno": webanno.parse,
    "bioc_xml": bioc.parse_xml,
    "docbin": spacy_docs.parse_docbin,
}
FORMATS = [*ROW_FORMATS, *TEXT_FORMATS]

_LINES = "JSON Lines", (".jsonl", ".ndjson")
FILE_WRITERS = {
    "records": FileWriter(records.write, "records as JSON", (".jsonl", ".ndjson", ".json")),
    "label_studio": FileWriter(label_studio_writer.write, "a JSON array of tasks", (".json",)),
    "doccano": FileWriter(doccano.write, *_LINES),
    "doccano_graphemes": FileWriter(partial(doccano.write, unit="graphemes"), *_LINES),
    "conll": FileWriter(conll_writer.write, "CoNLL columns", (".conll", ".iob", ".iob2", ".bio", ".tsv")),
}
WRITABLE_FORMATS = [*FILE_WRITERS, "brat"]


class UnknownFormatError(ValueError):
    """The data is in none of the formats. Inside a folder, such a file is reported and passed over."""

    def __init__(self, where: object, found: str, advice: str = "") -> None:
        advice = advice or f"those are {', '.join(FORMATS)}"
        super().__init__(f"{where}: {found}, so it is not labelled data in a known format; {advice}")
