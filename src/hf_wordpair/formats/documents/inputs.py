"""From what the user names (files, folders, standard input) to one stream of rows."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from hf_wordpair.formats import Report
from hf_wordpair.formats.arrow import is_saved_dataset
from hf_wordpair.formats.files import JSON_SUFFIXES, is_json
from hf_wordpair.formats.folders import sibling
from hf_wordpair.formats.labelled.registry import ROW_FORMATS, TEXT_FORMATS

from .delimited import find_delimiter, read_csv, read_parquet
from .objects import read_labelled
from .rows import BadRow, Reading, Row
from .texts import open_lines, read_document, read_json, read_lines

UNFINISHED_SUFFIX = ".partial"
STANDARD_INPUT = "-"
PLAIN_FORMATS = ("text", "json", "csv", "tsv", "parquet")

_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
_SUFFIXES = (".txt", ".text", ".md", *JSON_SUFFIXES, *_TABLE_SUFFIXES, ".conll", ".iob", ".iob2", ".bio", ".pubtator")


class Inputs:
    """Checks at once that the inputs exist, and reads them only when it is iterated.

    `output` is where the records go, standard output if None. It is never read, even if it lies in an input folder.
    """

    def __init__(self, names: Sequence[str], reading: Reading, output: Path | None = None) -> None:
        self.names, self.reading = names, reading
        self._output: os.stat_result | None = None
        with suppress(OSError):
            self._output = output.stat() if output else os.fstat(sys.stdout.fileno())
        for name in names:
            if name == STANDARD_INPUT or _is_dataset(name):
                continue
            path = Path(name)
            if not name or not path.exists():
                raise FileNotFoundError(
                    f"{name}: no such file or folder (to give a text itself, pipe it to the input -)"
                )
            if self._is_output(path):
                raise ValueError(f"{name} is both an input and the output; name another output")
            if path.is_dir() and not any(self._files_in(path, Report())):
                raise ValueError(f"{name} holds no file to read; a folder's files must end in {', '.join(_SUFFIXES)}")

    def size(self) -> int | None:
        """Return the bytes in all, or None if a stream is among the inputs."""
        total = 0
        for name in self.names:
            path = Path(name)
            if name == STANDARD_INPUT or _is_dataset(name) or not (path.is_file() or path.is_dir()):
                return None
            files = self._files_in(path, Report()) if path.is_dir() else [path]
            total += sum(file.stat().st_size for file in files if isinstance(file, Path) and file.is_file())
        return total

    def __iter__(self) -> Iterator[Row | BadRow]:
        for name in self.names:
            if name == STANDARD_INPUT or _is_dataset(name) or not Path(name).is_dir():
                yield from self._read(name, name)
                continue
            for file in self._files_in(Path(name), self.reading.report):
                if isinstance(file, BadRow):
                    yield file
                else:
                    yield from self._read(str(file), file.relative_to(name).as_posix())

    def _read(self, name: str, identifier: str) -> Iterator[Row | BadRow]:
        try:
            yield from _read_source(name, identifier, self.reading)
        except (ValueError, OSError) as error:
            yield BadRow(str(error))

    def _files_in(self, folder: Path, report: Report, above: tuple[Path, ...] = ()) -> Iterator[Path | BadRow]:
        if folder.resolve() in above:
            return
        try:
            names = sorted(entry.name for entry in folder.iterdir())
        except OSError as error:
            yield BadRow(str(error))
            return
        for name in names:
            path = folder / name
            if name.startswith(".") or name == "__MACOSX" or self._is_output(path):
                continue
            if path.is_dir():
                if path.suffix != UNFINISHED_SUFFIX:
                    yield from self._files_in(path, report, (*above, folder.resolve()))
            elif path.suffix.lower() in _SUFFIXES:
                yield path
            elif not (path.suffix.lower() == ".ann" and sibling(path, ".txt")):
                report.note("not read: files of other kinds (a file named as an input is always read)", str(path))

    def _is_output(self, path: Path) -> bool:
        return self._output is not None and path.is_file() and os.path.samestat(path.stat(), self._output)


def _is_dataset(name: str) -> bool:
    return name.startswith("dataset:") or is_saved_dataset(Path(name))


def _read_source(name: str, identifier: str, reading: Reading) -> Iterator[Row | BadRow]:
    if _is_dataset(name):
        yield from read_labelled(name, 0, reading)
        return
    piped = name == STANDARD_INPUT
    path, identifier = (Path("stdin"), "stdin") if piped else (Path(name), identifier)
    format = reading.format or (path.suffix.lower()[1:] if path.suffix.lower() in _TABLE_SUFFIXES else None)
    on_disk = not piped and path.is_file()
    if format in ("parquet", *TEXT_FORMATS) and not on_disk:
        raise ValueError(f"{path}: {format} cannot be read from a pipe; name a file")
    if format == "parquet":
        yield from read_parquet(path, reading)
        return
    with nullcontext(sys.stdin.buffer) if piped else path.open("rb") as file, open_lines(path, file) as (first, lines):
        if format in TEXT_FORMATS or (on_disk and _has_labelled_layout(path, first, reading)):
            yield from read_labelled(path, path.stat().st_size, reading)
        elif format in ("csv", "tsv"):
            yield from read_csv(path, first, lines, reading)
        elif format in ("json", *ROW_FORMATS) or (format is None and _is_json(path, first)):
            yield from read_json(path, first, lines, reading)
        elif reading.lines:
            yield from read_lines(path, identifier, lines)
        else:
            yield from read_document(path, identifier, lines)


def _is_json(path: Path, first_line: str) -> bool:
    return path.suffix.lower() not in (".txt", ".text", ".md") and is_json(path, first_line)


def _has_labelled_layout(path: Path, first_line: str, reading: Reading) -> bool:
    """Recognise brat, PubTator and CoNLL, which also come as .txt and .tsv."""
    suffix = path.suffix.lower()
    if reading.format or suffix == ".csv" or (suffix == ".tsv" and find_delimiter(path, first_line, reading)):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(20_000)
    layout = next((name for name, layout in TEXT_FORMATS.items() if layout.recognises(path, head)), None)
    if layout == "brat" and suffix == ".txt":
        return reading.given_entities  # otherwise it is a document like any other
    return layout is not None
