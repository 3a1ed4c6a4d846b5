"""JSON, read a value at a time with the place of each, and written as JSON Lines or as an array."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from .characters import excerpt
from .files import MAX_CHARACTERS, InputFile

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_SPACE = re.compile(r"[\s\ufeff]*")  # files joined with `cat` have a byte-order mark in the middle
_JSON_START = re.compile(r'\s*(\{\s*("[^\n]*"\s*:|"[^"\s]*$|\}|$)|\[\s*([\[{]|\]\s*$|$))')
# A number, a keyword or an escape that a block's end cuts off is shorter than this.
_LONGEST_TOKEN = 32


def starts_as_json(text: str) -> bool:
    return bool(_JSON_START.match(text))


class _Cursor:
    """A place in a file, of which only the value at hand is in memory."""

    def __init__(self, file: InputFile) -> None:
        self._path, self._blocks, self._decoder = file.path, file.blocks(), json.JSONDecoder()
        self._text, self._position = "", 0
        self._line, self._counted, self._column = 1, 0, 0

    @property
    def where(self) -> str:
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return f"{self._path}, line {self._line}"

    def next_character(self) -> str:
        """Skip white space. At the end of the file, return nothing."""
        while True:
            self._position = _SPACE.match(self._text, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_on():
                return self._text[self._position : self._position + 1]

    def step(self) -> None:
        self._position += 1

    def value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if not (is_cut and self._read_on()):
                    raise self.invalid(error.msg, error.pos - self._position) from None
            except RecursionError:
                raise ValueError(f"{self.where}: the JSON is nested too deeply") from None
            else:
                self._position = end
                return value

    def invalid(self, cause: str, ahead: int = 0) -> ValueError:
        self._position += ahead
        rest = self._text[self._position :]
        is_cut = not rest.strip() or cause.startswith("Unterminated")
        remedy = "the file seems cut short: export or copy it again" if is_cut else "correct or remove the line"
        found = f"{cause.removesuffix(' at')} at column {self._column_here() + 1}, found {excerpt(rest[:20])}"
        return ValueError(f"{self.where}: not valid JSON ({found}); {remedy}")

    def _column_here(self) -> int:
        line_start = self._text.rfind("\n", 0, self._position) + 1
        return self._position - line_start + (0 if line_start else self._column)

    def _read_on(self) -> bool:
        """Drop what is done and at least double the rest, so that a long value is parsed only a few times."""
        where, rest = self.where, self._text[self._position :]
        if len(rest) > MAX_CHARACTERS:
            raise ValueError(f"{where}: one JSON value is over the limit of {MAX_CHARACTERS:,} characters; split it")
        blocks, size = [], 0
        for block in self._blocks:
            blocks.append(block)
            if (size := size + len(block)) > min(len(rest), MAX_CHARACTERS - len(rest)):
                break
        if blocks:
            self._column = self._column_here()
            self._text, self._position, self._counted = "".join([rest, *blocks]), 0, 0
        return bool(blocks)


def json_rows(file: InputFile) -> Iterator[tuple[str, Any]]:
    """Yield the items of a JSON array, or the values of JSON Lines. `json.load` would not tell their lines."""
    cursor = _Cursor(file)
    while character := cursor.next_character():
        if character != "[":
            yield cursor.where, cursor.value()
            continue
        cursor.step()
        item = 0
        while cursor.next_character() != "]":
            item += 1
            yield f"{cursor.where}, item {item}", cursor.value()
            if (character := cursor.next_character()) == ",":
                cursor.step()
            elif character != "]":
                raise cursor.invalid("Expecting ',' or ']'")
        cursor.step()


def to_json(value: object) -> str:
    """NumPy's numbers and arrays stay numbers and arrays. Whatever else JSON lacks becomes a string."""
    return json.dumps(
        value, ensure_ascii=False, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each)
    )


def write_json_lines(rows: Iterable[object], output: TextIO) -> None:
    for row in rows:
        output.write(f"{to_json(row)}\n")


def write_json_array(encoded_rows: Iterable[str], output: TextIO) -> None:
    """Write rows that are JSON already, one a line."""
    output.write("[")
    for index, row in enumerate(encoded_rows):
        output.write(f"{',' if index else ''}\n{row}")
    output.write("\n]\n")
