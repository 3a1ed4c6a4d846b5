"""Plain text and JSON, read so that one bad line spoils no other."""

import json
from collections.abc import Iterator

from hf_wordpair.formats.files import BYTE_ORDER_MARK, MAX_CHARACTERS, InputFile
from hf_wordpair.formats.json_files import json_rows, starts_as_json

from .objects import rows_of
from .rows import BadRow, InputOptions, Row, document_row


def read_document(file: InputFile, identifier: str) -> Iterator[Row]:
    blocks, characters = [], 0
    for block in file.blocks():
        blocks.append(block)
        if (characters := characters + len(block)) > MAX_CHARACTERS:
            raise ValueError(
                f"{file.path} is too long to be one document; split it, or pass --lines for one text a line"
            )
    yield document_row(file, identifier, "".join(blocks))


def read_lines(file: InputFile, identifier: str) -> Iterator[Row | BadRow]:
    for number, line in _filled_lines(file):
        try:
            fields = {"id": f"{identifier}:{number}", "text": file.check(number, line).rstrip("\r\n")}
        except ValueError as error:
            yield BadRow(str(error), len(line))
        else:
            yield Row(f"{file.path}, line {number}", fields, len(line.encode()), {"source_row": number})


def read_json(file: InputFile, options: InputOptions) -> Iterator[Row | BadRow]:
    if _is_one_value(file):
        done = 0
        try:
            for number, (where, item) in enumerate(json_rows(file), 1):
                size, done = file.position() - done, file.position()
                yield from rows_of(where, number, item, size, options)
        except ValueError as error:
            yield BadRow(f"{error}. The rest of the file was not read.")
        return
    for number, line in _filled_lines(file):
        where = f"{file.path}, line {number}"
        try:
            item = json.loads(file.check(number, line))
        except json.JSONDecodeError as error:
            yield BadRow(f"{where}: not valid JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})")
        except RecursionError:
            yield BadRow(f"{where}: the JSON is nested too deeply")
        except ValueError as error:
            yield BadRow(f"{where}: {str(error).removeprefix(f'{where}: ')}")
        else:
            yield from rows_of(where, number, item, len(line.encode()), options)


def _is_one_value(file: InputFile) -> bool:
    """Tell an array, or an object spread over lines, from JSON Lines whose first line may be damaged."""
    first_line = file.first_line.strip()
    if first_line.startswith("[") and starts_as_json(first_line):
        return True
    return first_line == "{" or (file.suffix == ".json" and not first_line.endswith("}"))


def _filled_lines(file: InputFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.lines(), 1):
        line = line.removeprefix(BYTE_ORDER_MARK)  # files joined with `cat` have them in the middle
        if line.strip():
            yield number, line
