"""Requests share the pipeline's batches, and long ones wait in lanes of their own."""

import json
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from hf_wordpair.jobs.halving import answer_each
from hf_wordpair.modeling.records import Record

# For each lane, the most characters in one of its requests, and the most requests that may wait in it.
LANES = ((2_000, 1024), (50_000, 128), (float("inf"), 8))
BATCH_CHARACTERS = 20_000
# A text costs so many characters' time, however short it is.
CHARACTERS_TO_START = 20

Extract = Callable[..., list[Record]]


class QueueFullError(RuntimeError):
    """Too many requests of this size are waiting."""


class Job(NamedTuple):
    inputs: Sequence[Any]
    options: str  # as JSON, by which jobs are grouped
    size: int
    answer: Future[list[Record]]


def size_of(inputs: Sequence[Any]) -> int:
    texts = (item.get("text") if isinstance(item, Mapping) else item for item in inputs)
    return sum(CHARACTERS_TO_START + len(text) for text in texts if isinstance(text, str))


class Batcher:
    """No request waits for company: a batch is whatever came in while the last one ran."""

    def __init__(self, extract: Extract) -> None:
        self._lanes = [(size, _Lane(extract, room)) for size, room in LANES]

    def submit(self, inputs: Sequence[Any], options: Mapping[str, Any]) -> Future[list[Record]]:
        job = Job(inputs, json.dumps(options, sort_keys=True), size_of(inputs), Future())
        next(lane for size, lane in self._lanes if job.size <= size).add(job)
        return job.answer


class _Lane:
    def __init__(self, extract: Extract, room: int) -> None:
        self._extract, self._room = extract, room
        self._waiting: deque[Job] = deque()
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def add(self, job: Job) -> None:
        with self._changed:
            if len(self._waiting) >= self._room:
                raise QueueFullError
            self._waiting.append(job)
            self._changed.notify()

    def _work(self) -> None:
        while True:
            self._run([job for job in self._next_batch() if job.answer.set_running_or_notify_cancel()])

    def _next_batch(self) -> list[Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            batch, others = [self._waiting.popleft()], deque[Job]()
            size = batch[0].size
            for job in self._waiting:
                fits = job.options == batch[0].options and size + job.size <= BATCH_CHARACTERS
                (batch if fits else others).append(job)
                size += job.size * fits
            self._waiting = others
            return batch

    def _run(self, jobs: list[Job]) -> None:
        for job, answer in zip(jobs, answer_each(self._answers, jobs, Exception), strict=True):
            if isinstance(answer, Exception):
                job.answer.set_exception(answer)
            else:
                job.answer.set_result(answer)

    def _answers(self, jobs: Sequence[Job]) -> list[list[Record]]:
        records = iter(self._extract([item for job in jobs for item in job.inputs], **json.loads(jobs[0].options)))
        return [[next(records) for _ in job.inputs] for job in jobs]
