"""CSV and TSV with a text a row, whose labels are lists in cells, as Label Studio and pandas write them."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hf_wordpair.formats.cells import DELIMITERS, split_cells
from hf_wordpair.formats.files import InputFile
from hf_wordpair.formats.report import Report

from .draft import Fields


def table_rows(file: InputFile, report: Report) -> Iterator[tuple[str, Fields]]:
    delimiter = max(DELIMITERS, key=file.first_line.count)
    header: list[str] = []
    for entry in split_cells(file, delimiter, delimiter == "\t", report):
        if isinstance(entry, ValueError):
            raise entry
        where, cells = entry[:2]
        if not header:
            header = [cell.strip() for cell in cells]
        elif any(map(str.strip, cells[len(header) :])):
            remedy = f"a text with {delimiter!r} or a line break in it needs quotes"
            raise ValueError(f"{where}: {len(cells)} cells where the header has {len(header)}; {remedy}")
        elif [cell.strip("\ufeff ") for cell in cells] != header:  # which files that were joined repeat
            yield where, {name: _value(name, cell) for name, cell in zip(header, cells, strict=False) if name and cell}


def _value(name: str, cell: str) -> Any:
    content = cell.strip()
    if name == "id" and content.isdecimal() and str(int(content)) == content:
        return int(content)
    if name != "text" and content.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(content)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy prints lists with no commas, which Python would read as one long string.
            if repr(value := ast.literal_eval(content)).replace(" ", "") == content.replace(" ", ""):
                return value
    return cell
