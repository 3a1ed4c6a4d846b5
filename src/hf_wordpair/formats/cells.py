"""The rows of a CSV or TSV file, where a stray quote spoils no row but its own."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial

from .files import MAX_CHARACTERS, InputFile
from .report import Report

DELIMITERS = ",;\t|"
DELIMITER_HINT = re.compile(r"\Asep=(.)(?=[\r\n])")  # a first line that tells Excel the delimiter

_WORDS = re.compile(r"\w\w \w")


def split_cells(
    file: InputFile, delimiter: str, is_tsv: bool, report: Report
) -> Iterator[tuple[str, list[str], int, int] | ValueError]:
    """Yield each row that is not blank, with its size and number. Lines that a stray quote took are read again."""
    csv.field_size_limit(MAX_CHARACTERS)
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
        return shaped and (is_tsv or any(map(_WORDS.search, later)))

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
                yield ValueError(f"{file.path}, {place}: the quotes do not pair up ({error}); {remedy}")
                continue
            cells = taken[0][1].rstrip("\r\n").split("\t")  # in most TSV files a quote is part of the text
            report.note("kept as text: quotes that enclose no cell", f"{file.path}, {place}")
        where = f"{file.path}, line {taken[0][0]}"
        try:
            source = file.check(taken[0][0], "".join(line for _, line in taken))
        except ValueError as error:
            yield error
            continue
        if len(taken) > 1 and width == 1:
            report.note("kept as one text: lines between a pair of quotes, in a table of one column", where)
        if any(map(str.strip, cells)):
            width = width or len(cells)
            yield where, cells, len(source.encode()), taken[0][0] - inner_breaks
        inner_breaks += len(taken) - 1
