"""Pair the records of two files that may differ in order."""

import logging
from collections import defaultdict, deque
from collections.abc import Sequence

from hf_wordpair.modeling.records import Record

logger = logging.getLogger(__name__)


def find_counterparts(records: Sequence[Record], candidates: Sequence[Record], source: str) -> list[Record]:
    """Return, for each record, a candidate of its own with exactly the same text. `source` names the candidates.

    Offsets only compare within one text, so the text decides. Among equal texts, equal ids go first, then the order.
    """
    unused = dict(enumerate(candidates))
    found: dict[int, Record] = {}
    for key in (_text_and_id, _text):
        queues: defaultdict[object, deque[int]] = defaultdict(deque)
        for index, candidate in unused.items():
            queues[key(candidate)].append(index)
        for index, record in enumerate(records):
            if index not in found and (queue := queues.get(key(record))):
                found[index] = unused.pop(queue.popleft())
    if missing := [index for index in range(len(records)) if index not in found]:
        raise ValueError(
            f"{source} lacks {len(missing)} of the {len(records)} texts. The first is that of record {missing[0] + 1}: "
            f"{records[missing[0]]['text'][:80]!r}. Records are paired by their exact text, spaces included, and a "
            "repeated text must be repeated in both. Predict on the gold texts: `hf-wordpair extract MODEL GOLD`."
        )
    if unused:
        logger.warning("%s has %d other records, with nothing to compare to. They are left out.", source, len(unused))
    return [found[index] for index in range(len(records))]


def _text_and_id(record: Record) -> object:
    return record["text"], str(record.get("id"))


def _text(record: Record) -> object:
    return record["text"]
