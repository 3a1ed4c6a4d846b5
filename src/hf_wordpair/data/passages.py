"""Cut a labelled text between sentences, through no entity, and if it can be helped no relation."""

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
    return _uncrossed(sentence_edges(record["text"]), record)


def _uncrossed(candidates: Sequence[int], record: Record) -> list[int]:
    entities = record.get("entities", [])
    ends = [[each] for each in entities]
    ends += [[entities[each["head"]], entities[each["tail"]]] for each in record.get("relations", [])]
    reaches = sorted((min(end["start"] for end in both), max(end["end"] for end in both)) for both in ends)
    edges, furthest, passed = [], 0, 0
    for edge in candidates:
        while passed < len(reaches) and reaches[passed][0] < edge:
            furthest, passed = max(furthest, reaches[passed][1]), passed + 1
        if furthest <= edge:
            edges.append(edge)
    return edges


def short_edges(record: Record, characters: int) -> list[int]:
    """Return edges for passages of up to so many characters, or twice that to spare a relation or a sentence."""
    text = record["text"]
    if len(text) <= characters:
        return [0, len(text)]
    sentences = sentence_edges(text)
    inside = bytearray(len(text) + 1)
    for entity in record["entities"]:
        inside[entity["start"] + 1 : entity["end"]] = b"\1" * (entity["end"] - entity["start"] - 1)
    choices = _uncrossed(sentences, record), [edge for edge in sentences if not inside[edge]]
    edges = [0]
    while len(text) - (start := edges[-1]) > characters:
        for places in choices:
            within = bisect_right(places, start + characters)
            edge = places[within - 1] if places[within - 1] > start else places[within]
            if edge <= start + 2 * characters:
                break
        else:
            edge = inside.index(0, text.rfind(" ", start + 1, start + characters) + 1 or start + characters)
        edges.append(edge)
    return edges if edges[-1] == len(text) else [*edges, len(text)]


def cut_record(record: Record, edges: Sequence[int]) -> Iterator[Record]:
    """Yield what lies between each edge and the next, with its labels and the other keys."""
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
        (at, head), (other, tail) = places[relation["head"]], places[relation["tail"]]
        if at == other:
            pieces[at]["relations"].append(relation | {"head": head, "tail": tail})
    yield from cast(list[Record], pieces)
