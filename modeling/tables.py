"""How entities and relations are written into a table of word pairs, and how their logits are read from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .configuration_extraction import ExtractionConfig

# The logit of a cell that stands for nothing: padding, or a span that ends before it starts.
MASKED = -1e4


class Span(NamedTuple):
    """An entity in a window: its first and last word, and the index of its label."""

    first: int
    last: int
    label: int
    score: float = 1.0


class Link(NamedTuple):
    """A relation in a window: two indices into its spans, and the index of its label."""

    head: int
    tail: int
    label: int
    score: float = 1.0


class Findings(NamedTuple):
    """What one window holds."""

    spans: list[Span]
    links: list[Link]


class Table:
    """A layout of shape (batch, channel, row, column)."""

    def __init__(self, config: ExtractionConfig) -> None:
        self.entity_count = len(config.entity_labels)
        self.relation_count = len(config.relation_labels)
        self.symmetric = {config.relation_labels.index(label) for label in config.symmetric_relations}

    def encode(self, windows: Sequence[Findings], words: int) -> Tensor:
        """Return the gold table of windows that are padded to `words` words. A marked cell holds its item's score."""
        cells: dict[tuple[int, ...], float] = {}
        for index, (spans, links) in enumerate(windows):
            marks = [(span.score, cell) for span in spans for cell in self._span_cells(span, words)]
            for head, tail, label, score in links:
                for one, other in [(head, tail), (tail, head)][: 1 + (label in self.symmetric)]:
                    marks += [(score, cell) for cell in self._link_cells(spans[one], spans[other], label, words)]
            cells |= {(index, *cell): score for score, cell in sorted(marks)}  # the surest comes last
        table = torch.zeros(len(windows), *self._shape(words))
        table[torch.tensor(list(cells), dtype=torch.long).view(-1, 4).unbind(1)] = table.new_tensor([*cells.values()])
        return table

    def span_logits(self, logits: Tensor) -> Tensor:
        """Return (batch, label, first word, last word). Below the diagonal, the values mean nothing."""
        raise NotImplementedError

    def link_logits(self, logits: Tensor, window: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        """Return (pair, label). `heads` and `tails` hold a first and a last word for each pair."""
        raise NotImplementedError

    def _shape(self, words: int) -> tuple[int, int, int]:
        raise NotImplementedError

    def _span_cells(self, span: Span, words: int) -> Iterator[tuple[int, int, int]]:
        raise NotImplementedError

    def _link_cells(self, head: Span, tail: Span, label: int, words: int) -> Iterator[tuple[int, int, int]]:
        raise NotImplementedError


class ChannelTable(Table):
    """A channel for each entity label, then two for each relation label: one joins first words, one last words."""

    def span_logits(self, logits: Tensor) -> Tensor:
        return logits[:, : self.entity_count]

    def link_logits(self, logits: Tensor, window: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        firsts, lasts = self._link_ends(logits, window, heads, tails)
        return (firsts + lasts) / 2

    def link_targets(self, gold: Tensor, window: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        """Two entities are related if both their cells are marked."""
        return torch.minimum(*self._link_ends(gold, window, heads, tails))

    def _link_ends(self, table: Tensor, window: Tensor, heads: Tensor, tails: Tensor) -> tuple[Tensor, Tensor]:
        firsts = table[window, self.entity_count :: 2, heads[:, 0], tails[:, 0]]
        return firsts, table[window, self.entity_count + 1 :: 2, heads[:, 1], tails[:, 1]]

    def _shape(self, words: int) -> tuple[int, int, int]:
        return self.entity_count + 2 * self.relation_count, words, words

    def _span_cells(self, span: Span, words: int) -> Iterator[tuple[int, int, int]]:
        yield span.label, span.first, span.last

    def _link_cells(self, head: Span, tail: Span, label: int, words: int) -> Iterator[tuple[int, int, int]]:
        yield self.entity_count + 2 * label, head.first, tail.first
        yield self.entity_count + 2 * label + 1, head.last, tail.last


class SingleTable(Table):
    """The one table over words and markers of Information 15(7):407, 2024, Section 3.2.

    A pair of words is marked by its own cell, and labelled by (first word, marker) and (marker, second word).
    An entity's cell is mirrored, which tells it from a relation's; a relation marks first words and last words.
    """

    def span_logits(self, logits: Tensor) -> Tensor:
        table = logits[:, 0]
        words = table.shape[1] - self.entity_count - self.relation_count
        markers = slice(words, words + self.entity_count)
        pairs = table[:, None, :words, :words]
        labelled = torch.minimum(table[:, :words, markers].mT[..., None], table[:, markers, None, :words])
        return torch.minimum(torch.minimum(pairs, pairs.mT), labelled)

    def link_logits(self, logits: Tensor, window: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        table, window, markers = logits[:, 0], window[:, None], slice(-self.relation_count, None)
        labelled = torch.minimum(table[window, heads, markers], table[window, markers, tails])  # (pair, 2, label)
        return torch.minimum(table[window, heads, tails][..., None], labelled).mean(1)

    def _shape(self, words: int) -> tuple[int, int, int]:
        size = words + self.entity_count + self.relation_count
        return 1, size, size

    def _span_cells(self, span: Span, words: int) -> Iterator[tuple[int, int, int]]:
        yield from self._pair_cells(span.first, span.last, words + span.label)
        yield 0, span.last, span.first

    def _link_cells(self, head: Span, tail: Span, label: int, words: int) -> Iterator[tuple[int, int, int]]:
        yield from self._pair_cells(head.first, tail.first, words + self.entity_count + label)
        yield from self._pair_cells(head.last, tail.last, words + self.entity_count + label)

    @staticmethod
    def _pair_cells(row: int, column: int, marker: int) -> list[tuple[int, int, int]]:
        return [(0, row, column), (0, row, marker), (0, marker, column)]


def table_for(config: ExtractionConfig) -> Table:
    return SingleTable(config) if getattr(config, "table", None) == "single" else ChannelTable(config)
