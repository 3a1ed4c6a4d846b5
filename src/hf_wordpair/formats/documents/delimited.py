"""CSV and TSV: one column is the text, and the others pass through."""

import csv
from collections import Counter
from collections.abc import Iterator

from hf_wordpair.formats.cells import DELIMITERS, split_cells
from hf_wordpair.formats.files import BYTE_ORDER_MARK, MAX_CHARACTERS, InputFile

from .rows import BadRow, InputOptions, Row


def find_delimiter(file: InputFile, options: InputOptions) -> str | None:
    """Return the delimiter that makes the text's column one of the header's cells."""
    csv.field_size_limit(MAX_CHARACTERS)
    for delimiter in "\t" * _is_tsv(file, options) + DELIMITERS:
        if options.find_column(next(csv.reader([file.first_line], delimiter=delimiter, skipinitialspace=True), [])):
            return delimiter
    return None


def read_csv(file: InputFile, options: InputOptions) -> Iterator[Row | BadRow]:
    if not file.first_line:
        return
    first_line = file.check(1, file.first_line)
    delimiter = find_delimiter(file, options)
    if delimiter is None:
        cells = first_line.strip().split(max(DELIMITERS, key=first_line.count))
        raise options.no_column(f"{file.path}, in the first line, which must be the header", cells)
    entries = split_cells(file, delimiter, _is_tsv(file, options), options.report)
    first = next(entries)
    if isinstance(first, ValueError):
        raise first
    header = first[1]
    # A delimiter at the end of each line starts no column.
    named = max(index for index, cell in enumerate(header, 1) if cell.strip())
    names = unique_names([cell.strip() for cell in header[:named]])
    for entry in entries:
        if isinstance(entry, ValueError):
            yield BadRow(str(entry))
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
