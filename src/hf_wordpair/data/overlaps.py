"""How the entities of one text lie on each other."""

from collections.abc import Iterator, Sequence
from typing import Literal

from hf_wordpair.modeling.records import Entity


def overlaps(entities: Sequence[Entity]) -> Iterator[Literal["same", "inside", "cross"]]:
    """Yield a word for each entity that repeats the span of an earlier one, crosses one, or else lies inside one."""
    open_ends: list[int] = []
    previous = None
    for start, end in sorted(((e["start"], e["end"]) for e in entities), key=lambda span: (span[0], -span[1])):
        open_ends = [other for other in open_ends if other > start]
        if (start, end) == previous:
            yield "same"
        elif open_ends:
            yield "inside" if end <= min(open_ends) else "cross"
        open_ends.append(end)
        previous = start, end
