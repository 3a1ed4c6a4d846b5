"""From what the user names (files, folders, standard input) to one stream of rows."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from hf_wordpair.formats.arrow import is_saved_dataset
from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import InputFile, check_encoding, content_suffix, open_input
from hf_wordpair.formats.folders import Walker, sibling
from hf_wordpair.formats.labelled.registry import ROW_FORMATS, TEXT_FORMATS
from hf_wordpair.formats.output import redirected_output
from hf_wordpair.formats.recognition import (
    DOCUMENT_SUFFIXES,
    PACKAGED_KINDS,
    PACKAGED_SUFFIXES,
    TOOL_SUFFIXES,
    check_is_text,
    holds_predictions,
    recognise,
)
from hf_wordpair.formats.report import Report, file_identity
from hf_wordpair.formats.sources import DATASET, PREDICTIONS

from .delimited import find_delimiter, read_csv
from .objects import read_labelled
from .parquet import read_parquet
from .rows import BadRow, InputOptions, Row
from .texts import read_document, read_json, read_lines

STANDARD_INPUT = "-"
PLAIN_FORMATS = ("text", "json", "csv", "tsv", "parquet", *PACKAGED_KINDS)

_READERS = {"html": "web_pages", "pdf": "pdf", "docx": "word", "eml": "mail", "xlsx": "excel"}


class _Input(NamedTuple):
    name: str
    identifier: str
    is_in_folder: bool = False


class Inputs:
    """Lists the inputs at once, and reads them only when it is iterated. The report's `inputs` then hold them all.

    `output` is where the records go, standard output if None. It may lie in an input folder.
    """

    def __init__(self, names: Sequence[str], options: InputOptions, output: Path | None = None) -> None:
        check_encoding(options.encoding)
        self._options, self.report = options, options.report
        self._output = file_identity(output) if output else redirected_output()
        self._walker = Walker(self.report)
        self._inputs = [each for name in names for each in self._list(name)]

    def size(self) -> int | None:
        """Return the bytes in all, or None if a stream or a gzipped file is among the inputs."""
        paths = [Path(each.name) for each in self._inputs if isinstance(each, _Input)]
        return (
            sum(path.stat().st_size for path in paths)
            if all(path.is_file() and path.suffix != ".gz" for path in paths)
            else None
        )

    def __iter__(self) -> Iterator[Row | BadRow]:
        for each in self._inputs:
            if isinstance(each, BadRow):
                yield each
            elif each.is_in_folder and holds_predictions(Path(each.name)):
                self.report.skip(Path(each.name), PREDICTIONS)
            else:
                yield from self._read(each)

    def _read(self, source: _Input) -> Iterator[Row | BadRow]:
        row, name = None, "stdin" if source.name == STANDARD_INPUT else source.name
        try:
            for row in _read_source(source, self._options):
                yield row._replace(origin={"source_file": name, **row.origin}) if isinstance(row, Row) else row
        except (ValueError, OSError) as error:
            yield (row := BadRow(str(error)))
        if row is None:
            self.report.skip(Path(source.name), "files that hold no row")

    def _list(self, name: str) -> Sequence[_Input | BadRow]:
        path = Path(name)
        if name == STANDARD_INPUT:
            with suppress(OSError, ValueError):
                self.report.add_inputs(sys.stdin.fileno())
        elif _is_dataset(name):
            local = Path(match["name"]) if (match := DATASET.fullmatch(name)) else path
            self.report.add_inputs(*(Walker(Report()).files_in(local) if local.exists() else ()))
        elif not name or not path.exists():
            raise FileNotFoundError(f"{name}: no such file or folder (to give a text itself, pipe it to the input -)")
        elif path.is_dir():
            return self._list_folder(path)
        elif self._walker.is_new(path):
            self._add_file(path)
        else:
            return []
        return [_Input(name, name)]

    def _list_folder(self, folder: Path) -> list[_Input | BadRow]:
        listed: list[_Input | BadRow] = []
        for path in self._walker.files_in(folder, on_error=lambda error: listed.append(BadRow(str(error)))):
            if content_suffix(path) not in DOCUMENT_SUFFIXES:
                if not (path.suffix.lower() == ".ann" and sibling(path, ".txt")):
                    self.report.skip(path, "files of other kinds (a file named as an input is always read)")
            elif not self._is_own_output(path):
                self._add_file(path)
                listed.append(_Input(str(path), path.relative_to(folder).as_posix(), is_in_folder=True))
        if not listed and not self.report.inputs:  # or its files were named before it
            endings = ", ".join(DOCUMENT_SUFFIXES)
            raise ValueError(f"{folder} holds no file to read; a folder's files must end in {endings}")
        return listed

    def _is_own_output(self, path: Path) -> bool:
        """Any other file under the output's name is an input, which the writer will refuse to replace."""
        is_output = self._output is not None and file_identity(path) == self._output
        return is_output and (not path.stat().st_size or holds_predictions(path))

    def _add_file(self, path: Path) -> None:
        is_brat = path.suffix.lower() in (".txt", ".ann") and sibling(path, ".ann")
        self.report.add_inputs(path, *((sibling(path, ".txt"), sibling(path, ".ann")) if is_brat else ()))


def usable_rows(inputs: Inputs) -> Iterator[Row]:
    """For work on a pool of texts, which one bad row does not spoil. If all are bad, the first is the error."""
    first_bad, any_good = None, False
    for row in inputs:
        if isinstance(row, Row):
            any_good = True
            yield row
        else:
            first_bad = first_bad or row
            inputs.report.note("left out: rows and files that could not be read", row.message)
    if first_bad and not any_good:
        raise ValueError(first_bad.message)


def _is_dataset(name: str) -> bool:
    return name.startswith("dataset:") or is_saved_dataset(Path(name))


def _read_source(source: _Input, options: InputOptions) -> Iterator[Row | BadRow]:
    if _is_dataset(source.name):
        yield from read_labelled(source.name, 0, options)
        return
    piped = source.name == STANDARD_INPUT
    path, identifier = (Path("stdin"), "stdin") if piped else (Path(source.name), source.identifier)
    with open_input(path, options.encoding, sys.stdin.buffer if piped else None) as file:
        kind = options.format or _kind(file, options)
        if kind in ("parquet", *TEXT_FORMATS) and not file.is_regular:
            raise ValueError(f"{path}: {kind} cannot be read from a pipe; name a file")
        if kind == "parquet":
            yield from read_parquet(path, options)
            return
        if kind in PACKAGED_KINDS:
            yield from _read_packaged(kind, file, identifier, options)
            return
        if kind != "docbin":
            check_is_text(file)
        if kind in TEXT_FORMATS:
            yield from read_labelled(path, path.stat().st_size, options, kind)
        elif kind in ("csv", "tsv"):
            yield from read_csv(file, options)
        elif kind in ("json", *ROW_FORMATS):
            yield from read_json(file, options)
        else:
            yield from (read_lines if options.lines else read_document)(file, identifier)


def _read_packaged(kind: str, file: InputFile, identifier: str, options: InputOptions) -> Iterator[Row]:
    try:
        reader = import_module(f"{__package__}.{_READERS[kind]}")
    except ImportError:
        remedy = 'install hf-wordpair with its `documents` extra, as in pip install ".[documents]"'
        raise ValueError(f"{file.path} is {PACKAGED_KINDS[kind]}; to read it, {remedy}") from None
    try:
        yield from reader.read(file, identifier, options)
    except Exception as error:  # each library has errors of its own, and lets others through
        if isinstance(error, ValueError) and str(error).startswith(str(file.path)):
            raise
        cause = excerpt(str(error) or type(error).__name__, 120)
        raise ValueError(f"{file.path} is damaged, or is not {PACKAGED_KINDS[kind]} ({cause})") from None


def _kind(file: InputFile, options: InputOptions) -> str:
    """What the user says of a text or a table counts for more than a likeness to labelled data."""
    kind, suffix = recognise(file, expect_labels=False), file.suffix
    if kind == "html" and options.lines and suffix not in PACKAGED_SUFFIXES:
        return "text"
    if kind not in TEXT_FORMATS or suffix in (".ann", *TOOL_SUFFIXES):
        return kind
    if suffix in (".csv", ".tsv") and kind != "webanno" and (options.lines or find_delimiter(file, options)):
        return suffix[1:]
    return "text" if options.lines or (kind == "brat" and not options.given_entities) else kind
