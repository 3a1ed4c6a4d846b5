"""XLSX: each visible sheet is a table, of which one column is the text."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from hf_wordpair.formats.files import InputFile

from .delimited import unique_names
from .rows import InputOptions, Row, json_value

# People put a title and a few notes above the header.
_ROWS_TO_THE_HEADER = 10


def read(file: InputFile, identifier: str, options: InputOptions) -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it would lose on saving
        book = load_workbook(file.archive(), read_only=True, data_only=True, keep_links=False)
    seen: list[str] = []
    has_table = False
    with closing(book):
        for sheet in book.worksheets:
            where = f"{file.path}, sheet {sheet.title}"
            if sheet.sheet_state != "visible":
                options.report.note("not read: hidden sheets", where)
                continue
            sheet.reset_dimensions()  # some programs state too few rows
            rows = (
                (n, cells)
                for n, cells in enumerate(sheet.values, 1)
                if any(str(c).strip() for c in cells if c is not None)
            )
            for above, (_, cells) in enumerate(islice(rows, _ROWS_TO_THE_HEADER)):
                names = ["" if cell is None else str(cell).strip() for cell in cells]
                seen = seen or names
                if options.find_column(names):
                    has_table = True
                    options.report.note("not read: rows above a sheet's header", where, count=above)
                    yield from _table(where, sheet.title, names, rows, options)
                    break
            else:
                options.report.note("not read: sheets without the text's column", where)
    if not has_table:
        raise options.no_column(f"{file.path}, at the top of each sheet", seen)


def _table(
    where: str, title: str, header: list[str], rows: Iterator[tuple[int, Any]], options: InputOptions
) -> Iterator[Row]:
    names = unique_names([name or f"column {get_column_letter(index)}" for index, name in enumerate(header, 1)])
    column = options.find_column(names)
    for number, cells in rows:
        fields: dict[str, Any] = {name: None for name, given in zip(names, header, strict=True) if given}
        for index, cell in enumerate(cells):
            if cell is not None:
                name = names[index] if index < len(names) else f"column {get_column_letter(index + 1)}"
                fields[name] = unescape(cell) if isinstance(cell, str) else json_value(cell)
        fields[str(column)] = "" if fields[str(column)] is None else str(fields[str(column)])
        place = f"{where}, row {number}"
        yield Row(place, options.with_text(place, fields), origin={"source_sheet": title, "source_row": number})
