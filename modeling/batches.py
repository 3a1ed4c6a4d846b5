"""Windows in batches of like length, and those batches spread over the cores."""

import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

CPU_BATCH_TOKENS = 384
GPU_BATCH_TOKENS = 16_384
# More than these would wait for Python's interpreter lock.
MAX_WORKERS = 4
# With fewer, cores would stand idle while the last batch ends.
MIN_BATCHES_PER_WORKER = 3

Item = TypeVar("Item")

_FIRST_PROCESS = os.getpid()


def cut_batches(
    longest_first: Sequence[Item], tokens: Callable[[Item], int], device: torch.device, most: int | None
) -> list[Sequence[Item]]:
    """Fill each batch up to the device's budget of tokens, padding included, with at `most` so many items."""
    budget = CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS
    batches, done = [], 0
    while done < len(longest_first):
        size = max(budget // tokens(longest_first[done]), 1)
        batches.append(longest_first[done : done + min(size, most or size)])
        done += len(batches[-1])
    return batches


def run_batches(read: Callable[[Item], None], batches: Sequence[Item], device: torch.device) -> None:
    """Cores do more with a batch each than by sharing every small operation of one batch."""
    threads = torch.get_num_threads()
    most = min(MAX_WORKERS, len(batches) // MIN_BATCHES_PER_WORKER)
    workers = max((count for count in range(1, most + 1) if threads % count == 0), default=1)
    # Only OpenMP lets each thread have its own number of helpers.
    if workers == 1 or device.type != "cpu" or not torch.backends.openmp.is_available():
        for batch in batches:
            read(batch)
        return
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
