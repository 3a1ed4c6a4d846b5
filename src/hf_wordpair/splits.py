"""Hold out validation data, so that no document and no text is on both sides."""

import random
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

from hf_wordpair.modeling.records import Record

MIN_SENTENCES_OF_A_LONE_DOCUMENT = 10


def text_key(record: Record) -> str:
    """Return what two copies of a text share, however they are spaced, capitalised or composed."""
    return "".join(normalize("NFKC", record["text"]).casefold().split())


def hold_out(records: Sequence[Record], fraction: float, seed: int) -> tuple[list[Record], list[Record]]:
    """Return training and validation records, each in the given order, with about `fraction` in the second.

    Records with the same "document" or the same text stay together. If all come from one long document, one
    contiguous block of it is held out.

    >>> train, validation = hold_out(read_records("train.jsonl"), fraction=0.1, seed=0)
    """
    if not 0 < fraction < 1:
        raise ValueError(f"the fraction to hold out must lie between 0 and 1, not {fraction}")
    generator = random.Random(int(seed))
    target = max(1, round(fraction * len(records)))
    groups = _groups(records)
    documents = {_document(record) for record in records}
    held: set[int] = set()
    if len(groups) > 1:
        held = _whole_groups(groups, target, generator)
    elif len(documents) == 1 and len(records) >= MIN_SENTENCES_OF_A_LONE_DOCUMENT:
        held = _one_block(records, min(target, len(records) - 1), generator)
    if not 0 < len(held) < len(records):
        raise ValueError(
            f"too few documents to hold out validation data: the {len(records)} record(s) come from one document or "
            "are tied together by repeated texts; label more documents, or pass --validation_file"
        )
    train = [record for index, record in enumerate(records) if index not in held]
    return train, [records[index] for index in sorted(held)]


def _document(record: Record) -> str | None:
    document = record.get("document")
    return None if document is None else str(document)


def _groups(records: Sequence[Record]) -> list[list[int]]:
    """Return the indices of the records that a chain of shared documents and texts ties together."""
    parents = list(range(len(records)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_seen: dict[tuple[str, str], int] = {}
    for index, record in enumerate(records):
        for kind, key in (("text", text_key(record)), ("document", _document(record))):
            if key is not None:
                parents[root(index)] = root(first_seen.setdefault((kind, key), index))
    groups = defaultdict(list)
    for index in range(len(records)):
        groups[root(index)].append(index)
    return list(groups.values())


def _whole_groups(groups: list[list[int]], target: int, generator: random.Random) -> set[int]:
    generator.shuffle(groups)
    held: set[int] = set()
    taken = 0
    for group in groups:
        comes_closer = len(held) + len(group) / 2 < target
        if comes_closer and taken < len(groups) - 1:
            held.update(group)
            taken += 1
    smallest = min(groups, key=len)
    return held or set(smallest)


def _one_block(records: Sequence[Record], size: int, generator: random.Random) -> set[int]:
    start = generator.randrange(len(records) - size + 1)
    texts = {text_key(record) for record in records[start : start + size]}
    return {index for index, record in enumerate(records) if text_key(record) in texts}
