"""CSV and TSV with a text a row, whose labels are lists in cells, as Label Studio and pandas write them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hf_wordpair.formats.cells import DELIMITER_HINT, DELIMITERS, split_cells
from hf_wordpair.formats.files import InputFile
from hf_wordpair.formats.report import Report

from .draft import Fields

_AS_NUMPY_PRINTS = re.compile(
    r"""(?:(?P<item>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++|\})|np\.\w+\((?P<number>[^()]*)\))(?P<gap>\s+(?=['"\d{]))?"""
)


def table_rows(file: InputFile, report: Report) -> Iterator[tuple[str, Fields]]:
    delimiter = max(DELIMITERS, key=file.first_line.count)
    header: list[str] = []
    for entry in split_cells(file, delimiter, delimiter == "\t", report):
        if isinstance(entry, ValueError):
            raise entry
        where, cells = entry[:2]
        if not header and DELIMITER_HINT.match(file.first_line) and cells[0] == "sep=":
            continue
        if not header:
            header = [cell.strip() for cell in cells]
        elif any(map(str.strip, cells[len(header) :])):
            remedy = f"a text with {delimiter!r} or a line break in it needs quotes"
            raise ValueError(f"{where}: {len(cells)} cells where the header has {len(header)}; {remedy}")
        elif [cell.strip("\ufeff ") for cell in cells] != header:  # which files that were joined repeat
            yield where, {name: _value(name, cell) for name, cell in zip(header, cells, strict=False) if name and cell}


def _value(name: str, cell: str) -> Any:
    if name == "id" and re.fullmatch(r"[1-9]\d{0,17}", cell):
        return int(cell)
    return cell if name == "text" else decoded(cell)


def decoded(cell: str) -> Any:
    """Return the list or object that a cell spells in JSON, or as Python or NumPy print it; or else the cell."""
    content = cell.strip()
    if not content.startswith(("[", "{")):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(_AS_NUMPY_PRINTS.sub(_as_python, content))
    return cell


def _as_python(found: re.Match[str]) -> str:
    """NumPy names its numbers' types, and prints no commas, without which Python would join the strings."""
    return (found["item"] or found["number"]) + ("," if found["gap"] else "")
