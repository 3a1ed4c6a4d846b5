"""The unit of work. A text's batch changes how its scores round, so chunks depend on nothing but the input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hf_wordpair.formats.documents.rows import BadRow, Row
from hf_wordpair.formats.labelled.draft import Fields
from hf_wordpair.modeling.records import Record

from .halving import answer_each

# Enough texts to fill batches of like length, and few enough that a kill loses seconds.
CHUNK_ROWS = 512
CHUNK_CHARACTERS = 100_000

Chunk = list[Row | BadRow]
Extract = Callable[[list[Fields]], list[Record]]


class Outcome(NamedTuple):
    records: list[Record]
    failures: list[str]


def cut_chunks(rows: Iterable[Row | BadRow], most_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
    chunk: Chunk = []
    characters = 0
    for row in rows:
        chunk.append(row)
        if isinstance(row, Row) and isinstance(row.fields["text"], str):
            characters += len(row.fields["text"])
        if len(chunk) >= most_rows or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def extract_chunk(extract: Extract, chunk: Sequence[Row | BadRow]) -> Outcome:
    rows = [row for row in chunk if isinstance(row, Row)]
    answers = answer_each(lambda some: extract([row.fields for row in some]), rows)
    outcome = Outcome([], [])
    for row in chunk:
        if isinstance(row, BadRow):
            outcome.failures.append(row.message)
        elif isinstance(answer := next(answers), Exception):
            outcome.failures.append(f"{row.where}: {answer}")
        else:
            outcome.records.append(row.trace(answer))
    return outcome
