"""Windows in batches of like length, and those batches spread over the cores."""

import gc
import os
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

CPU_BATCH_TOKENS = 384
GPU_BATCH_TOKENS = 16_384
# More than these would wait for Python's interpreter lock.
MAX_WORKERS = 4
# With fewer, cores would stand idle while the last batch ends.
MIN_BATCHES_PER_WORKER = 3
# Fewer are cut again, evenly, if that keeps the workers so busy, and gives each so many tokens to pay for its start.
MIN_BUSY_SHARE, MIN_WORKER_TOKENS = 0.75, 128

Item = TypeVar("Item")

_FIRST_PROCESS = os.getpid()


def plan_batches(
    longest_first: Sequence[Item], tokens: Callable[[Item], int], device: torch.device, most: int | None
) -> tuple[list[Sequence[Item]], int]:
    """Return batches of at `most` so many items, and how many workers should read them.

    Cores do more with a batch each than by sharing every small operation of one batch.
    """
    length = cache(lambda at: tokens(longest_first[at]))

    def cut(budget: int) -> dict[int, int]:
        """Give each batch's start and size. The budget is of tokens, padding included."""
        sizes, start = {}, 0
        while left := len(longest_first) - start:
            sizes[start] = min(max(budget // length(start), 1), most or left, left)
            start += sizes[start]
        return sizes

    def cut_evenly(count: int) -> dict[int, int]:
        return cut(bisect_left(range(CPU_BATCH_TOKENS), True, key=lambda budget: len(cut(budget)) <= count))

    def costs(sizes: dict[int, int]) -> list[int]:
        return [size * length(start) for start, size in sizes.items()]

    sizes, workers = cut(CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS), 1
    for team in _team_sizes(device):
        if len(sizes) >= MIN_BATCHES_PER_WORKER * team:
            workers = team
            break
        if sum(costs(sizes)) >= MIN_WORKER_TOKENS * team:
            even = cut_evenly(count := len(sizes) + -len(sizes) % team)
            if sum(costs(even)) > MIN_BUSY_SHARE * count * max(costs(even)):
                sizes, workers = even, team
                break
    return [longest_first[start : start + size] for start, size in sizes.items()], workers


def _team_sizes(device: torch.device) -> list[int]:
    """The numbers of workers that can share out the threads, largest first."""
    # Only OpenMP lets each thread have its own number of helpers.
    if device.type != "cpu" or not torch.backends.openmp.is_available():
        return []
    return [team for team in range(MAX_WORKERS, 1, -1) if torch.get_num_threads() % team == 0]


def run_batches(read: Callable[[Item], None], batches: Sequence[Item], workers: int) -> None:
    if workers == 1:
        for batch in batches:
            read(batch)
        return
    threads = torch.get_num_threads()
    all_started = threading.Barrier(workers)

    def take_share(_: int) -> None:
        all_started.wait()
        torch.get_num_threads()  # a thread takes the process's setting at its first call, which must not come later
        torch.set_num_threads(threads // workers)

    with ThreadPoolExecutor(workers) as pool:
        try:
            list(pool.map(take_share, range(workers)))
        finally:
            all_started.abort()
            torch.set_num_threads(threads)  # the latest call also sets what the program's new threads start with
        list(pool.map(read, batches))


@contextmanager
def collection_deferred(device: torch.device) -> Iterator[None]:
    """Beside a GPU, Python is the limit, and would spend a quarter of its time looking for cycles in our offsets."""
    if device.type == "cpu" or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def usable_threads() -> Iterator[None]:
    """A forked worker, as in `datasets.map`, inherits a pool without its threads, and would wait on it for ever."""
    if os.getpid() == _FIRST_PROCESS or (threads := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
