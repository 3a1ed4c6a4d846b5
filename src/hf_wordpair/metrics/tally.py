"""Which of several sides, such as gold and a model, has each item of a stream of records."""

from array import array
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np

from .intervals import Flags, Units, choose_units
from .keys import EntityKey, RelationKey

# Items that start within the same stretch of so many characters, about two sentences, are one passage.
PASSAGE_CHARACTERS = 300


class Tally:
    """Keeps a few numbers for each item, and nothing of its text."""

    def __init__(self, sides: int) -> None:
        self._columns = 3 + sides
        self._rows = array("i")
        self._labels: dict[str, int] = {}
        self._documents: dict[str, int] = {}
        self._passages = 0

    def add(self, record: Mapping[str, Any], *sides: Set[EntityKey | RelationKey]) -> None:
        document = self._passages
        if record.get("document") is not None:
            document = self._documents.setdefault(str(record["document"]), document)
        for key in set().union(*sides):
            passage = self._passages + min(key.spans)[0] // PASSAGE_CHARACTERS
            label = self._labels.setdefault(key.label, len(self._labels))
            self._rows.extend([document, passage, label, *(key in side for side in sides)])
        self._passages += len(record["text"]) // PASSAGE_CHARACTERS + 1

    def items(self) -> tuple[list[Flags], Units]:
        """Return for each side whether it has each item, and what the item is sampled with."""
        return self._items()[1:]

    def items_by_label(self) -> Iterator[tuple[str, list[Flags], Units]]:
        labels, sides, units = self._items()
        for label, number in sorted(self._labels.items()):
            chosen = labels == number
            yield label, [side[chosen] for side in sides], units[chosen]

    def _items(self) -> tuple[Any, list[Flags], Units]:
        """In a fixed order, since that of a set would change how sums round."""
        table = np.array(self._rows, dtype=np.int64).reshape(-1, self._columns).T
        documents, passages, labels, *sides = table[:, np.lexsort(table[[1, *range(3, self._columns)]])]
        return labels, [side.astype(bool) for side in sides], choose_units(documents, passages)
