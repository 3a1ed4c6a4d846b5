"""CSV and TSV: one column is the text, and the others pass through."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial

from hf_wordpair.formats.files import BYTE_ORDER_MARK, MAX_CHARACTERS, InputFile

from .rows import BadRow, InputOptions, Row

_DELIMITERS = ",;\t|"
_WORDS = re.compile(r"\w\w \w")


def find_delimiter(file: InputFile, options: InputOptions) -> str | None:
    """Return the delimiter that makes the text's column one of the header's cells."""
    csv.field_size_limit(MAX_CHARACTERS)
    for delimiter in "\t" * _is_tsv(file, options) + _DELIMITERS:
        if options.find_column(next(csv.reader([file.first_line], delimiter=delimiter, skipinitialspace=True), [])):
            return delimiter
    return None


def read_csv(file: InputFile, options: InputOptions) -> Iterator[Row | BadRow]:
    if not file.first_line:
        return
    first_line = file.check(1, file.first_line)
    delimiter = find_delimiter(file, options)
    if delimiter is None:
        cells = first_line.strip().split(max(_DELIMITERS, key=first_line.count))
        raise options.no_column(f"{file.path}, in the first line, which must be the header", cells)
    entries = _split_cells(file, delimiter, options)
    first = next(entries)
    if isinstance(first, BadRow):
        raise ValueError(first.message)
    header = first[1]
    # A delimiter at the end of each line starts no column.
    named = max(index for index, cell in enumerate(header, 1) if cell.strip())
    names = unique_names([cell.strip() for cell in header[:named]])
    for entry in entries:
        if isinstance(entry, BadRow):
            yield entry
            continue
        where, cells, size, number = entry
        if not named <= len(cells) <= len(header) or any(map(str.strip, cells[named:])):
            remedy = f"a text with {delimiter!r} or a line break in it needs quotes"
            yield BadRow(f"{where}: {len(cells)} cell(s) where the header has {named}; {remedy}", size)
        elif named > 1 and [cells[0].removeprefix(BYTE_ORDER_MARK), *cells[1:named]] == header[:named]:
            options.report.note("left out: repeats of the header, as in files that were joined", where)
        else:
            yield Row(
                where, options.with_text(where, dict(zip(names, cells, strict=False))), size, {"source_row": number}
            )


def _is_tsv(file: InputFile, options: InputOptions) -> bool:
    return options.format == "tsv" or file.suffix == ".tsv"


def _split_cells(
    file: InputFile, delimiter: str, options: InputOptions
) -> Iterator[tuple[str, list[str], int, int] | BadRow]:
    """Yield each row that is not blank, with its size and number. Lines that a stray quote took are read again."""
    spaced = 0 < file.first_line.count(delimiter) == file.first_line.count(f"{delimiter} ")
    # In prose, a comma is followed by a space, or groups digits.
    between_cells = re.compile(re.escape(delimiter) + ("" if spaced or delimiter == "\t" else r"(?! |\d{3}\b[^,;|])"))
    numbered = enumerate(file.lines(), 1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    retried_up_to = 0  # no line is read a third time, which keeps the time linear
    width = 0
    inner_breaks = 0  # which a spreadsheet does not count as rows

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(numbered, None)):
            taken.append(line)
            yield line[1]

    def took_whole_rows() -> bool:
        """Two stray quotes pair up as well as a real pair does. What lies between them then has the shape of rows."""
        later = [line for _, line in taken[1:] if line.strip()]
        shaped = width > 1 and {len(between_cells.split(line)) for line in later} == {width}
        return shaped and (_is_tsv(file, options) or any(map(_WORDS.search, later)))

    start_reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    reader = start_reader(feed())
    while True:
        taken.clear()
        try:
            cells = next(reader)
            if len(taken) > 1 and took_whole_rows():
                raise csv.Error(f"one that opens here closes on line {taken[-1][0]}, with whole rows between")
        except StopIteration:
            return
        except csv.Error as error:
            retry = [line for line in taken[1:] if line[0] > retried_up_to]
            del taken[len(taken) - len(retry) :]
            again.extend(retry)
            retried_up_to = retry[-1][0] if retry else retried_up_to
            reader = start_reader(feed())
            place = f"line {taken[0][0]}" if len(taken) == 1 else f"lines {taken[0][0]} to {taken[-1][0]}"
            if delimiter != "\t" or len(taken) > 1:
                remedy = 'put the cell in quotes, and write each " in it as ""'
                yield BadRow(f"{file.path}, {place}: the quotes do not pair up ({error}); {remedy}")
                continue
            cells = taken[0][1].rstrip("\r\n").split("\t")  # in most TSV files a quote is part of the text
            options.report.note("kept as text: quotes that enclose no cell", f"{file.path}, {place}")
        where = f"{file.path}, line {taken[0][0]}"
        try:
            source = file.check(taken[0][0], "".join(line for _, line in taken))
        except ValueError as error:
            yield BadRow(str(error))
            continue
        if len(taken) > 1 and width == 1:
            options.report.note("kept as one text: lines between a pair of quotes, in a table of one column", where)
        if any(map(str.strip, cells)):
            width = width or len(cells)
            yield where, cells, len(source.encode()), taken[0][0] - inner_breaks
        inner_breaks += len(taken) - 1


def unique_names(names: list[str]) -> list[str]:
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
