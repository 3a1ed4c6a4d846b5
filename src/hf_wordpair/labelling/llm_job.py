"""Label documents through an LLM: in passages, side by side, in order, and never asking twice."""

import json
import logging
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from hf_wordpair.data.known_texts import digest
from hf_wordpair.data.passages import short_edges
from hf_wordpair.formats import Report
from hf_wordpair.formats.documents.rows import BadRow, Row
from hf_wordpair.formats.output import Workplace
from hf_wordpair.modeling.records import Record, start_record

from .llm_messages import Answer, BadAnswerError, ground, messages_for, parse_answer
from .llm_schema import Schema
from .llm_server import ChatServer

logger = logging.getLogger(__name__)

PASSAGE_CHARACTERS = 1500
# So many passages for each request are read ahead, so that one slow answer holds up no other.
LOOK_AHEAD = 16

Passages = list[tuple[int, int, Future[Answer]]]


class PaidAnswers:
    """Each good answer is on disk as soon as it comes, under a digest of all that was asked."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_needed, self._lock = path, True, threading.Lock()
        self.answers: dict[str, Answer] = {}
        path.touch(0o600)
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # a kill may have cut it short
                self.answers.update([json.loads(line)])
        if self.answers:
            logger.info("Resuming, with %s answers from before.", f"{len(self.answers):,}")

    def add(self, key: str, answer: Answer) -> None:
        with self._lock, self.path.open("a") as file:
            self.answers[key] = answer
            file.write(f"\n{json.dumps([key, answer])}")


@contextmanager
def paid_answers(folder: Path, output: Path) -> Iterator[PaidAnswers]:
    """They are kept until the job says that it no longer needs them."""
    with Workplace(folder, output):
        paid = PaidAnswers(folder / "answers.jsonl")
        try:
            yield paid
        finally:
            if paid.is_needed and paid.answers:
                logger.info("The answers so far are kept in %s. The same command asks only for the rest.", folder)
            else:
                paid.path.unlink()


def label_rows(
    rows: Iterable[Row | BadRow], server: ChatServer, schema: Schema, paid: PaidAnswers, requests: int, report: Report
) -> Generator[tuple[Row | BadRow, Record | str]]:
    """Yield each row with its record, or with why it has none."""
    asked: dict[str, Future[Answer]] = {}

    def fetch(key: str, text: str) -> Answer:
        if key not in paid.answers:
            if server.stopped.is_set():
                raise BadAnswerError("the job was stopped")
            paid.add(key, parse_answer(server.ask(messages_for(schema, text)), schema))
        return paid.answers[key]

    def submit(row: Row | BadRow) -> Passages:
        text = row.fields["text"] if isinstance(row, Row) else ""
        edges, passages = short_edges(start_record(text), PASSAGE_CHARACTERS), []
        for start, end in pairwise(edges):
            if (passage := text[start:end]).strip():
                key = digest(ascii([server.model, messages_for(schema, passage)]))
                if key not in asked:
                    asked[key] = pool.submit(fetch, key, passage)
                passages.append((start, end, asked[key]))
        return passages

    waiting: deque[tuple[Row | BadRow, Passages]] = deque()
    pool, ahead = ThreadPoolExecutor(requests), 0
    try:
        for row in rows:
            waiting.append((row, submit(row)))
            ahead += len(waiting[-1][1]) + 1
            while ahead > LOOK_AHEAD * requests and waiting[0] is not waiting[-1]:
                ahead -= len(waiting[0][1]) + 1
                yield _gather(*waiting.popleft(), schema, report)
        while waiting:
            yield _gather(*waiting.popleft(), schema, report)
    finally:
        server.stopped.set()
        pool.shutdown(cancel_futures=True)  # waits for the answers that are already paid for


def _gather(row: Row | BadRow, passages: Passages, schema: Schema, report: Report) -> tuple[Row | BadRow, Record | str]:
    if isinstance(row, BadRow):
        return row, row.message
    record, failures = start_record(row.fields), []
    for start, end, answer in passages:
        try:
            found = ground(answer.result(), record["text"][start:end], schema, row.where, report)
        except BadAnswerError as error:
            failures.append(f"{row.where}, from character {start:,}: {error}")
            continue
        before = len(record["entities"])
        for entity in found["entities"]:
            record["entities"].append(entity | {"start": start + entity["start"], "end": start + entity["end"]})
        for relation in found["relations"]:
            record["relations"].append(
                relation | {"head": before + relation["head"], "tail": before + relation["tail"]}
            )
    return row, failures[0] if failures else record
