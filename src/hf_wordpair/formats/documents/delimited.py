"""CSV, TSV and Parquet: one column is the text, and the others pass through."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .objects import WORD_KEYS, read_labelled, rows_of
from .rows import BadRow, Reading, Row
from .texts import MAX_CHARACTERS, check_decoded

_DELIMITERS = ",;\t|"
_PARQUET_BATCH_ROWS = 128


def find_delimiter(name: Path, header: str, reading: Reading) -> str | None:
    """Return the delimiter that makes the text's column one of the header's cells."""
    tabs_first = "\t" if reading.format == "tsv" or name.suffix.lower() == ".tsv" else ""
    csv.field_size_limit(MAX_CHARACTERS)
    for delimiter in tabs_first + _DELIMITERS:
        if reading.find_column(next(csv.reader([header], delimiter=delimiter, skipinitialspace=True), [])):
            return delimiter
    return None


def read_csv(name: Path, first_line: str, lines: Iterable[str], reading: Reading) -> Iterator[Row | BadRow]:
    if not first_line:
        return
    delimiter = find_delimiter(name, check_decoded(name, 1, first_line), reading)
    if delimiter is None:
        cells = first_line.strip().split(max(_DELIMITERS, key=first_line.count))
        raise reading.no_column(f"{name}, in the first line, which must be the header", cells)
    spaced = 0 < first_line.count(delimiter) == first_line.count(f"{delimiter} ")
    header: list[str] = []
    for entry in _split_cells(name, lines, delimiter, spaced):
        if isinstance(entry, BadRow):
            if not header:
                raise ValueError(entry.message)
            yield entry
            continue
        where, cells, size = entry
        if not header:
            while not cells[-1].strip():  # a delimiter at the end of each line starts no column
                cells.pop()
            header, names = cells, _unique([cell.strip() for cell in cells])
        elif len(cells) < len(header) or any(cells[len(header) :]):
            remedy = f"a text with {delimiter!r} or a line break in it needs quotes"
            yield BadRow(f"{where}: {len(cells)} cell(s) where the header has {len(header)}; {remedy}", size)
        elif [cells[0].removeprefix("\ufeff"), *cells[1 : len(header)]] != header or len(
            header
        ) == 1:  # joined files repeat it
            yield Row(where, reading.with_text(where, dict(zip(names, cells, strict=False))), size)


def _split_cells(
    name: Path, lines: Iterable[str], delimiter: str, spaced: bool
) -> Iterator[tuple[str, list[str], int] | BadRow]:
    """Yield the rows that are not blank. A quote that never closes takes later lines, so those are read again."""
    numbered = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    retried_up_to = 0  # no line is read a third time, which keeps the time linear

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(numbered, None)):
            taken.append(line)
            yield line[1]

    start_reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    reader = start_reader(feed())
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            retry = [line for line in taken[1:] if line[0] > retried_up_to]
            del taken[len(taken) - len(retry) :]
            again.extend(retry)
            retried_up_to = retry[-1][0] if retry else retried_up_to
            reader = start_reader(feed())
            if delimiter != "\t" or len(taken) > 1:
                place = f"line {taken[0][0]}" if len(taken) == 1 else f"lines {taken[0][0]} to {taken[-1][0]}"
                yield BadRow(f'{name}, {place}: the quotes do not pair up ({error}); inside quotes, write " as ""')
                continue
            cells = taken[0][1].rstrip("\r\n").split("\t")  # in most TSV files a quote is part of the text
        try:
            source = check_decoded(name, taken[0][0], "".join(line for _, line in taken))
        except ValueError as error:
            yield BadRow(str(error))
        else:
            if any(map(str.strip, cells)):
                yield f"{name}, line {taken[0][0]}", cells, len(source.encode())


def _unique(names: list[str]) -> list[str]:
    """Number a repeated name as pandas does, so that no column is lost."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        while count := seen[name]:
            seen[name] += 1
            name = f"{name}.{count}"
        seen[name] += 1
        unique.append(name)
    return unique


def read_parquet(path: Path, reading: Reading) -> Iterator[Row | BadRow]:
    from pyarrow import ArrowException, parquet

    size, done = path.stat().st_size, 0
    try:
        # By default a whole group of rows is read at once, and one group can be the whole file.
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = _unique(file.schema_arrow.names)
            column = reading.find_column(names)
            if column is None and not {*WORD_KEYS, "data"}.intersection(names):
                raise reading.no_column(path, names)
            if reading.given_entities and "tokens" in names:  # only the schema names the tags, which are numbers
                yield from read_labelled(path, size, reading)
                return
            for batch in file.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
                batch = batch.rename_columns(names)
                for index in range(batch.num_rows):
                    done += 1
                    where, share = f"{path}, row {done}", size / file.metadata.num_rows
                    yield from _parquet_row(where, batch.slice(index, 1), column, share, reading)
    except (ArrowException, OSError) as error:
        raise ValueError(f"{path}: not readable as Parquet from row {done + 1} on ({error})") from None


def _parquet_row(where: str, batch: Any, column: str | None, size: float, reading: Reading) -> list[Row | BadRow]:
    try:
        (fields,) = batch.to_pylist()
        if isinstance(fields.get(column), bytes):  # some writers do not mark their strings as such
            fields[column] = fields[column].decode()
    except (ValueError, OverflowError) as error:
        return [BadRow(f"{where}: a value cannot be read ({error})", size)]
    return rows_of(where, fields, size, reading)
