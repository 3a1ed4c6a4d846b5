"""Files to text, lines and JSON rows, each with the place that a message should name."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from .report import excerpt

_SPACE = re.compile(r"[\s\ufeff]*")  # files joined with `cat` have a byte-order mark in the middle
_LINE_END = re.compile(r"\r*\n|\r")
_JSON_START = re.compile(r'\s*(\{\s*("[^\n]*"\s*:|"[^"\s]*$|\}|$)|\[\s*([\[{]|\]\s*$|$))')
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, with its line ends untouched and without a byte-order mark."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        remedy = "save it as UTF-8, or unpack it if it is an archive"
        raise ValueError(f"{path}, line {line}: the file's encoding is not UTF-8; {remedy}") from None


def lines_of(text: str) -> list[str]:
    """Split at line ends alone: `str.splitlines` also splits at characters that belong to a text."""
    return _LINE_END.split(text)


def numbered_lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines_of(text), 1):
        yield f"{path}, line {number}", line


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES or bool(_JSON_START.match(text))


def json_rows(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Yield the items of a JSON array, or the values of JSON Lines. `json.loads` would not tell their lines."""
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    item = None  # the count of items so far, inside an array

    def skip_space(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    position = skip_space(0)
    try:
        while position < len(text) or item is not None:
            if text.startswith("[" if item is None else "]", position):
                item = 0 if item is None else None
                position = skip_space(position + 1)
                continue
            line, counted = line + text.count("\n", counted, position), position
            row, position = decoder.raw_decode(text, position)
            position = skip_space(position)
            if item is None:
                yield f"{path}, line {line}", row
                continue
            item += 1
            yield f"{path}, line {line}, item {item}", row
            if text.startswith(",", position):
                position = skip_space(position + 1)
            elif not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        remedy = "the file seems cut short: export or copy it again" if cut_short else "correct or remove the line"
        found = excerpt(text[error.pos : error.pos + 20])
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}, found {found})"
        raise ValueError(f"{path}, line {error.lineno}: {cause}; {remedy}") from None
    except RecursionError:
        raise ValueError(f"{path}, line {line}: the JSON is nested too deeply to be labelled data") from None


def write_json_lines(rows: Iterable[object], output: TextIO) -> None:
    for row in rows:
        output.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")
