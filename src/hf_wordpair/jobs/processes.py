"""Share chunks between the processes of `accelerate launch` or `torchrun`.

The first process reads and writes, deals one chunk to each process and collects the outcomes in order. Only text
travels, so Gloo serves for any device, and machines need no shared disk.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import Any

from .chunks import Chunk, Extract, Outcome, extract_chunk

# Processes wait for a long document or a slow pipe. One that dies closes its connection, and is noticed at once.
_PATIENCE = timedelta(days=7)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def is_first_process() -> bool:
    return process_count() == 1 or int(os.environ["RANK"]) == 0


def round_alike_on_any_threads() -> None:
    """Call before torch is used. MKL's sums otherwise depend on the threads, of which each process has a share."""
    os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")


def claim_device(asked: str | None) -> str | None:
    """Return this process's device: under a launcher, a GPU of its own unless one is named."""
    import torch

    if asked is None and os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true":
        return "cpu"
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if process_count() == 1 or accelerator is None or asked not in (None, accelerator.type):
        return asked
    index = int(os.environ["LOCAL_RANK"]) % torch.accelerator.device_count()
    torch.accelerator.set_device_index(index)
    return f"{accelerator.type}:{index}"


@contextmanager
def joined(settings: dict[str, Any]) -> Iterator[None]:
    """Connect the processes, and check that they have the same settings."""
    if process_count() == 1:
        yield
        return
    from torch import distributed

    distributed.init_process_group("gloo", timeout=_PATIENCE)
    try:
        everyone: list[Any] = [None] * process_count()
        with _connection():
            distributed.all_gather_object(everyone, settings)
        if differing := [name for name in settings if any(other.get(name) != settings[name] for other in everyone)]:
            raise ValueError(f"The machines differ in their {' and '.join(differing)}; give each the same.")
        yield
    finally:
        distributed.destroy_process_group()


def share(extract: Extract, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Outcome]]:
    """In the first process: yield each chunk with its outcome, in order."""
    count = process_count()
    if count == 1:
        yield from ((chunk, extract_chunk(extract, chunk)) for chunk in chunks)
        return
    while dealt := list(islice(chunks, count)):
        yield from zip(dealt, _round(extract, dealt + [[]] * (count - len(dealt))), strict=False)
    _round(extract, [None] * count)


def serve(extract: Extract) -> None:
    """In every other process: work until the first has no more chunks."""
    while _round(extract, None):
        pass


def _round(extract: Extract, dealt: Sequence[Chunk | None] | None) -> list[Outcome]:
    """Work on this process's chunk. Return every outcome to the dealer, and nothing once the deal is None."""
    from torch import distributed

    received: list[Any] = [None]
    with _connection():
        distributed.scatter_object_list(received, list(dealt) if dealt else None, src=0)
    if received[0] is None:
        return []
    outcomes = [extract_chunk(extract, received[0])] * process_count()
    with _connection():
        distributed.gather_object(outcomes[0], outcomes if dealt else None, dst=0)
    return outcomes


@contextmanager
def _connection() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ConnectionError(f"Another process of this job has stopped: {error}") from error
