"""An output file that survives a kill.

Until the job ends, `F.partial/` holds the records so far and a journal: a line of settings, then a line for each chunk
whose records are safely on disk. Whatever follows the journal's last whole line is written again.
"""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, TextIO

from hf_wordpair.formats.documents.rows import Row
from hf_wordpair.formats.json_files import write_json_array, write_json_lines
from hf_wordpair.formats.output import (
    InputFiles,
    Workplace,
    check_replaceable,
    keep_mode,
    open_output,
    open_text,
    put_in_place,
    writing_to,
)
from hf_wordpair.formats.writing import names_an_array

from .chunks import Chunk, Outcome

logger = logging.getLogger(__name__)

_RECORDS, _JOURNAL = "records.jsonl", "journal.jsonl"


class Journal:
    """Call `resume` once, `write` for each chunk that it leaves, and then `finish`."""

    def __init__(self, output: Path, folder: Path, records: TextIO, entries: IO[bytes], overwrite: bool) -> None:
        self._output, self._folder, self._overwrite = output, folder, overwrite
        self._records, self._entries = records, entries

    def resume(
        self,
        settings: Mapping[str, Any],
        chunks: Iterator[Chunk],
        on_done: Callable[[Chunk, int, list[str]], None],
        may_discard: bool,
    ) -> Iterator[Chunk]:
        """Pass the chunks that are done to `on_done`, with their record counts and failures, and return the rest.

        Inputs are compared by content, so what is kept is what a fresh run would write, even from a pipe.
        """
        header = _line(settings)
        self._entries.seek(0)
        saved_header = self._entries.readline()
        kept_entries, kept_bytes, difference = len(header), 0, None
        while (line := self._entries.readline()).endswith(b"\n"):
            try:
                saved, entry = json.loads(saved_header), json.loads(line)
            except ValueError:
                difference = "its journal is damaged"
                break
            if saved_header != header:
                changed = [name for name, value in json.loads(header).items() if saved.get(name) != value]
                difference = f"it had another {' and another '.join(changed) or 'release of hf-wordpair'}"
                break
            if entry["end"] > _size(self._records):
                difference = "records that it wrote are missing"
                break
            chunk = next(chunks, None)
            if chunk is None or entry["input"] != _digest(chunk):
                difference = "it read other inputs, or they have changed"
                chunks = chain([chunk] if chunk else [], chunks)
                break
            on_done(chunk, entry["records"], entry["failures"])
            kept_entries, kept_bytes = kept_entries + len(line), entry["end"]
        if difference and not may_discard:
            raise ValueError(
                f"{self._folder} holds an unfinished job that this command cannot resume: {difference}. "
                "Run the first command again, name another output, or start anew with --overwrite and no --resume."
            )
        self._entries.truncate(kept_entries if saved_header == header else 0)
        _append(self._entries, b"" if saved_header == header else header)
        self._records.truncate(kept_bytes)
        return chunks

    def write(self, chunk: Chunk, outcome: Outcome) -> None:
        with writing_to(self._output):
            write_json_lines(outcome.records, self._records)
            _append(self._records, "")
            entry = {"input": _digest(chunk), "end": _size(self._records), "records": len(outcome.records)}
            _append(self._entries, _line(entry | {"failures": outcome.failures}))

    def finish(self, keep: bool) -> None:
        self._records.close()
        self._entries.close()
        records = self._folder / _RECORDS
        if keep and names_an_array(self._output):
            with open_output(self._output, self._overwrite) as output, records.open("rb") as lines:
                write_json_array((line.decode().removesuffix("\n") for line in lines), output)
        elif keep:
            put_in_place(records, self._output, self._overwrite)
        (self._folder / _JOURNAL).unlink()


@contextmanager
def open_journal(output: Path, overwrite: bool, inputs: InputFiles = ()) -> Iterator[Journal]:
    check_replaceable(output, overwrite, inputs)
    folder = Path(f"{output.resolve()}.partial")
    with Workplace(folder, output):
        for name in (_RECORDS, _JOURNAL):
            check_replaceable(folder / name, True, inputs)
        try:
            with (folder / _JOURNAL).open("a+b") as entries, open_text(folder / _RECORDS, "a") as records:
                keep_mode(output, folder / _RECORDS)
                yield Journal(output, folder, records, entries, overwrite)
        finally:
            _tidy(folder)


def _tidy(folder: Path) -> None:
    if (folder / _JOURNAL).exists() and (folder / _RECORDS).exists() and (folder / _RECORDS).stat().st_size:
        logger.info("The records so far are kept in %s. The command that began the job resumes it.", folder)
        return
    for name in (_RECORDS, _JOURNAL):
        (folder / name).unlink(missing_ok=True)


def _digest(chunk: Chunk) -> str:
    return hashlib.sha256(_line([row.fields if isinstance(row, Row) else None for row in chunk])).hexdigest()


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _append(file: IO[Any], content: str | bytes) -> None:
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


def _size(file: IO[Any]) -> int:
    return os.fstat(file.fileno()).st_size
