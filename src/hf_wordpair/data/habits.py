"""Tell what the labels do by habit from a slip. Only habits shape a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hf_wordpair.modeling.records import Entity, Record

from .overlaps import Overlap, overlaps

Ends = tuple[str, str]

FEWEST_CASES = 3
# What is rarer costs less than half a point of recall when it is ruled out.
SHARE_OF_SLIPS = 0.005
# A relation that joins more pairs of types is loosely typed, and its rare pairs are no slips.
MOST_USUAL_ENDS = 3
SHARE_OF_UNUSUAL_ENDS = 0.1


def is_habit(count: int, total: int, share: float = SHARE_OF_SLIPS) -> bool:
    """One or two cases are no habit, unless there is hardly any data."""
    return count > share * total and count >= min(FEWEST_CASES, total / 20)


def overlapped(record: Record) -> Iterator[tuple[Overlap, Entity]]:
    """Yield once each entity that others lie on, since one span dragged too far covers many."""
    yield from {(kind, id(outer)): (kind, outer) for kind, outer in overlaps(record["entities"])}.values()


def usual_overlaps(records: Sequence[Record]) -> set[Overlap]:
    counts = Counter(kind for record in records for kind, _ in overlapped(record))
    entities = sum(len(record["entities"]) for record in records)
    counts["inside"] += counts["cross"]
    return {kind for kind, count in counts.items() if is_habit(count, entities)}


def relation_ends(record: Record) -> Iterator[tuple[str, Ends]]:
    for relation in record["relations"]:
        head, tail = (record["entities"][end]["label"] for end in (relation["head"], relation["tail"]))
        yield relation["label"], (head, tail)


def usual_ends(records: Iterable[Record]) -> dict[str, set[Ends]]:
    """Return for each relation the pairs of entity labels that it joins other than by a slip."""
    counts: defaultdict[str, Counter[Ends]] = defaultdict(Counter)
    for record in records:
        for label, ends in relation_ends(record):
            counts[label][ends] += 1
    usual = {}
    for label, pairs in counts.items():
        total = pairs.total()
        common = {ends for ends, count in pairs.items() if count >= FEWEST_CASES and is_habit(count, total)}
        rare = total - sum(map(pairs.__getitem__, common))
        is_strict = len(common) <= MOST_USUAL_ENDS and rare <= SHARE_OF_UNUSUAL_ENDS * total
        usual[label] = common if is_strict else set(pairs)
    return usual
