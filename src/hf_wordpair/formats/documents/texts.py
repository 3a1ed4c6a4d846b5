"""Plain text and JSON, read a line at a time so that one bad line spoils no other."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from hf_wordpair.formats.files import is_json, json_rows

from .objects import rows_of
from .rows import BadRow, Reading, Row

# Well above what a model accepts as one text, so that a corpus is not loaded whole only to be refused.
MAX_CHARACTERS = 50_000_000

_UNDECODED = re.compile(r"[\udc80-\udcff]")
_UTF_16 = re.compile(r"\udcff\udcfe|\udcfe\udcff|.?\x00")
_NOT_UTF_8 = "the encoding is not UTF-8; save the file as UTF-8 text, or unpack it if it is an archive"


@contextmanager
def open_lines(name: Path, file: BinaryIO) -> Iterator[tuple[str, Iterator[str]]]:
    """Give the first line that is not blank, and all lines with their ends. Check each with `check_decoded`."""
    stream = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")
    try:
        head = [stream.readline()]
        while head[-1].isspace():
            head.append(stream.readline())
        if _UTF_16.match(head[0]):
            raise ValueError(f"{name}: {_NOT_UTF_8}")
        yield head[-1], chain(head, stream)
    finally:
        stream.detach()  # standard input is not ours to close


def check_decoded(name: Path, line_number: int, text: str) -> str:
    if found := _UNDECODED.search(text):
        line_number += text.count("\n", 0, found.start())
        raise ValueError(f"{name}, line {line_number}: {_NOT_UTF_8}")
    return text


def read_document(name: Path, identifier: str, lines: Iterable[str]) -> Iterator[Row]:
    document = io.StringIO(newline="")
    for line in lines:
        document.write(line)
        if document.tell() > MAX_CHARACTERS:
            raise ValueError(f"{name} is too long to be one document; split it, or pass --lines for one text a line")
    text = check_decoded(name, 1, document.getvalue())
    yield Row(str(name), {"id": identifier, "text": text}, len(text.encode()))


def read_lines(name: Path, identifier: str, lines: Iterable[str]) -> Iterator[Row | BadRow]:
    for number, line in _filled(lines):
        try:
            text = check_decoded(name, number, line).rstrip("\r\n")
            yield Row(f"{name}, line {number}", {"id": f"{identifier}:{number}", "text": text}, len(line.encode()))
        except ValueError as error:
            yield BadRow(str(error), len(line))


def read_json(name: Path, first_line: str, lines: Iterable[str], reading: Reading) -> Iterator[Row | BadRow]:
    if _is_one_value(name, first_line.strip()):
        text = check_decoded(name, 1, "".join(lines))
        values, damage = [], None
        try:
            for value in json_rows(name, text):
                values.append(value)
        except ValueError as error:
            damage = BadRow(f"{error}. The rest of the file was not read.")
        for where, item in values:
            yield from rows_of(where, item, len(text) / len(values), reading)
        yield from [damage] if damage else []
        return
    for number, line in _filled(lines):
        where = f"{name}, line {number}"
        try:
            item = json.loads(check_decoded(name, number, line))
        except json.JSONDecodeError as error:
            yield BadRow(f"{where}: not valid JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})")
        except RecursionError:
            yield BadRow(f"{where}: the JSON is nested too deeply")
        except ValueError as error:
            yield BadRow(f"{where}: {str(error).removeprefix(f'{where}: ')}")
        else:
            yield from rows_of(where, item, len(line.encode()), reading)


def _is_one_value(name: Path, first_line: str) -> bool:
    """Tell an array, or an object spread over lines, from JSON Lines whose first line may be damaged."""
    if first_line.startswith("[") and is_json(Path(), first_line):
        return True
    return first_line == "{" or (name.suffix.lower() == ".json" and not first_line.endswith("}"))


def _filled(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")  # files joined with `cat` have byte-order marks in the middle
        if line.strip():
            yield number, line
