"""Cut a text of any length into windows that the model can read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple


class Window(NamedTuple):
    """Consecutive words: for each, its offsets in the whole text and its token ids."""

    offsets: list[tuple[int, int]]
    pieces: list[list[int]]


@dataclass(frozen=True)
class WindowShape:
    """The most that one window holds, and how many sentences it shares with the next.

    A window stays within one block, such as a paragraph or a list item, unless the gold reached `across_blocks`.
    """

    words: int = 128
    sentences: int = 1
    shared_sentences: int = 0
    across_blocks: bool = False

    def __post_init__(self) -> None:
        if not 8 <= self.words <= 512:
            raise ValueError(f"A window holds from 8 to 512 words, not {self.words}.")


def plan_windows(
    blocks: Sequence[Sequence[range]], piece_counts: Sequence[int], shape: WindowShape, room: int
) -> Iterator[slice]:
    """Yield slices that cover all the words, each of whole sentences where those fit in `room` tokens."""
    pieces_before = [0, *accumulate(piece_counts)]

    def fits(start: int, stop: int) -> bool:
        return stop - start <= shape.words and pieces_before[stop] - pieces_before[start] <= room

    def slide(start: int, end: int) -> Iterator[slice]:
        # Half of each window is read again, so that whatever one seam cuts is whole in a neighbour.
        stop = start
        while stop < end:
            reached = stop
            while stop < end and fits(start, stop + 1):
                stop += 1
            if stop > reached:
                yield slice(start, stop)
            start += max((stop - start) // 2, 1)

    for sentences in [list(chain(*blocks))] if shape.across_blocks else blocks:
        first = covered = 0
        while covered < len(sentences):
            start, count = sentences[first].start, 0
            for sentence in sentences[first : first + shape.sentences]:
                if not fits(start, sentence.stop):
                    break
                count += 1
            if first + count > covered:
                yield slice(start, sentences[first + count - 1].stop)
                covered = first + count
                first = max(first + 1, covered - shape.shared_sentences)
                continue
            if first == covered:
                yield from slide(start, sentences[first].stop)
                covered += 1
            first += 1
