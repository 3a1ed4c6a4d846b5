"""How the entities of one text lie on each other."""

from collections.abc import Iterator, Sequence
from typing import Literal

from hf_wordpair.modeling.records import Entity

Overlap = Literal["same", "inside", "cross"]


def overlaps(entities: Sequence[Entity]) -> Iterator[tuple[Overlap, Entity]]:
    """For each entity that repeats the span of an earlier one, crosses one, or else lies inside one, yield that one."""
    unfinished: list[Entity] = []
    for entity in sorted(entities, key=lambda each: (each["start"], -each["end"])):
        unfinished = [other for other in unfinished if other["end"] > entity["start"]]
        if unfinished and (unfinished[-1]["start"], unfinished[-1]["end"]) == (entity["start"], entity["end"]):
            yield "same", unfinished[-1]
            continue
        if unfinished:
            first_to_end = min(unfinished, key=lambda other: other["end"])
            yield "inside" if entity["end"] <= first_to_end["end"] else "cross", first_to_end
        unfinished.append(entity)
