"""Cut a labelled text between sentences, through no entity and no relation."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, cast

from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.splitting import TextRules

# Where a passage starts in the text that it was cut from.
START_KEY = "source_start"

_RULES = TextRules(doubles_bound_stops=False)


def sentence_edges(text: str) -> list[int]:
    """Return 0, each offset between two sentences, and the text's length. Marks go with the sentence they open."""
    split = _RULES.split(text)
    edges = [0]
    for first in [sentence.start for block in split.blocks for sentence in block][1:]:
        previous_end, start = split.offsets[first - 1][1], split.offsets[first][0]
        gaps = (text.rfind(space, previous_end, start) + 1 for space in "\n ")
        edges.append(next(filter(None, gaps), start))
    return [*edges, len(text)]


def passage_edges(record: Record) -> list[int]:
    """Return those of the `sentence_edges` that no label reaches across."""
    entities = record.get("entities", [])
    ends = [[each] for each in entities]
    ends += [[entities[each["head"]], entities[each["tail"]]] for each in record.get("relations", [])]
    reaches = sorted((min(end["start"] for end in both), max(end["end"] for end in both)) for both in ends)
    edges, furthest, passed = [], 0, 0
    for edge in sentence_edges(record["text"]):
        while passed < len(reaches) and reaches[passed][0] < edge:
            furthest, passed = max(furthest, reaches[passed][1]), passed + 1
        if furthest <= edge:
            edges.append(edge)
    return edges


def short_edges(record: Record, characters: int) -> list[int]:
    """Return edges for passages that are about so long at most, as far as sentences and labels allow."""
    if len(record["text"]) <= characters:
        return [0, len(record["text"])]
    edges = [0]
    for edge, following in pairwise(passage_edges(record)[1:]):
        if following - edges[-1] > characters:
            edges.append(edge)
    return [*edges, len(record["text"])]


def cut_record(record: Record, edges: Sequence[int]) -> Iterator[Record]:
    """Yield what lies between each of some `passage_edges` and the next, with its labels and the other keys."""
    if len(edges) == 2:
        yield record
        return
    fields = cast(dict[str, Any], record)
    pieces = [
        {**fields, "text": record["text"][start:end], "entities": [], "relations": []}
        | {START_KEY: fields.get(START_KEY, 0) + start}
        for start, end in pairwise(edges)
    ]
    places = []
    for entity in record.get("entities", []):
        at = bisect_right(edges, entity["start"]) - 1
        places.append((at, len(pieces[at]["entities"])))
        pieces[at]["entities"].append(entity | {"start": entity["start"] - edges[at], "end": entity["end"] - edges[at]})
    for relation in record.get("relations", []):
        (at, head), (_, tail) = places[relation["head"]], places[relation["tail"]]
        pieces[at]["relations"].append(relation | {"head": head, "tail": tail})
    yield from cast(list[Record], pieces)
