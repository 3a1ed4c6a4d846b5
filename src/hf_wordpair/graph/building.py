"""From records to a knowledge graph: mentions merge into nodes, and relations into edges that keep their evidence."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import networkx as nx

from hf_wordpair.data.passages import sentence_edges
from hf_wordpair.formats.characters import one_line
from hf_wordpair.formats.documents.rows import ORIGIN_KEYS
from hf_wordpair.metrics.keys import EntityKey, RelationKey, entity_keys, relation_keys
from hf_wordpair.modeling.records import Record, keep_above

from .things import Aliases, Things

OFFSETS = ("head_start", "head_end", "tail_start", "tail_end")
# A sentence that runs on for longer than this beside an end is cut there, between words.
_CONTEXT_CHARACTERS = 500
_NOT_COLUMNS = ("id", "text", "entities", "relations", "page", *ORIGIN_KEYS)


def build_graph(
    records: Iterable[Record], symmetric: Collection[str] = (), aliases: Aliases | None = None, threshold: float = 0
) -> nx.MultiDiGraph:
    """Merge the mentions of each thing, and the relations between things.

    A node has `name`, `type`, `spellings` and the number of `mentions`. An edge has `relation`, `count`, `evidence`
    and, for predictions, its best `score`.

    Args:
        symmetric: relation labels that have one edge for both directions.
        aliases: for an alias, or for a label and an alias, the name that it stands for.
        threshold: the score that entities and relations must exceed.

    >>> graph = build_graph(extract(["Mara Voss runs Norvia Labs. Voss is new there."]))
    >>> [name for _, name in graph.nodes(data="name")]
    ['Mara Voss', 'Norvia Labs']
    """
    kept = [_above(record, threshold) if threshold else record for record in records]
    things = Things(kept, aliases)
    node_ids: defaultdict[Any, int] = defaultdict(count(1).__next__)
    spellings: defaultdict[int, Counter[str]] = defaultdict(Counter)
    edges: defaultdict[tuple[int, int, str], list[dict[str, Any]]] = defaultdict(list)
    for number, record in enumerate(kept):
        nodes = {}
        for entity, spelling, thing in things.in_record(number):
            nodes[entity] = node_ids[thing]
            spellings[nodes[entity]][spelling] += 1
        relations = relation_keys(record, symmetric)
        sentences, entities = sentence_edges(record["text"]) if relations else [], entity_keys(record)
        for key, relation in relations.items():
            if key.label in symmetric and nodes[key.tail] < nodes[key.head]:
                key = RelationKey(key.tail, key.head, key.label)
            evidence = _evidence(record, number, key, sentences, relation.get("score"), entities[key.head])
            edges[nodes[key.head], nodes[key.tail], key.label].append(evidence)

    graph = nx.MultiDiGraph()
    for thing, node in node_ids.items():
        ranked = [spelling for spelling, _ in spellings[node].most_common()]
        name = things.given_names.get(thing) or _fullest(thing, ranked)
        graph.add_node(
            f"e{node}", name=name, type=one_line(thing[0]), mentions=spellings[node].total(), spellings=ranked
        )
    for number, ((head, tail, label), rows) in enumerate(edges.items(), 1):
        scores = [float(row["score"]) for row in rows if row["score"] is not None]
        best = {"score": max(scores)} if scores else {}
        values = {"relation": one_line(label), "count": len(rows), "evidence": rows, **best}
        graph.add_edge(f"e{head}", f"e{tail}", f"t{number}", **values)
    graph.graph["symmetric"] = sorted(map(one_line, symmetric))
    return graph


def _above(record: Record, threshold: float) -> Record:
    kept = record.copy()
    keep_above(kept, threshold, threshold)
    return kept


def _fullest(thing: Any, commonest_first: Sequence[str]) -> str:
    """The commonest spelling of the full name, or for a concept the commonest of all."""
    full: Hashable = thing[1] and thing[1].casefold()
    return next((each for each in commonest_first if each.casefold() == full), commonest_first[0])


def _evidence(
    record: Mapping[str, Any],
    number: int,
    key: RelationKey,
    sentences: Sequence[int],
    score: Any,
    head: Mapping[str, Any],
) -> dict[str, Any]:
    text, page = record["text"], head.get("page", record.get("page"))
    return {
        "record": str(record.get("id", number + 1)),
        "quote": _quote(text, sentences, *sorted([key.head, key.tail])),
        "score": score,
        "head_text": text[key.head.start : key.head.end],
        "tail_text": text[key.tail.start : key.tail.end],
        **dict(zip(OFFSETS, key.head.span + key.tail.span, strict=True)),
        **{name: record[name] for name in ORIGIN_KEYS if name in record},
        **({} if page is None else {"page": page}),
        "columns": {name: value for name, value in record.items() if name not in _NOT_COLUMNS},
    }


def _quote(text: str, sentences: Sequence[int], *ends: EntityKey) -> str:
    """Return the sentences of a relation's two ends, with … for what is left out."""
    stretches: list[list[int]] = []
    for end in ends:
        first, last = sentences[bisect_right(sentences, end.start) - 1], sentences[bisect_left(sentences, end.end)]
        if (cut := end.start - _CONTEXT_CHARACTERS) > first:
            first = text.find(" ", cut, end.start) + 1 or cut
        if (cut := end.end + _CONTEXT_CHARACTERS) < last:
            last = max(text.rfind(" ", end.end, cut), 0) or cut
        if stretches and first <= stretches[-1][1]:
            stretches[-1][1] = max(last, stretches[-1][1])
        else:
            stretches.append([first, last])
    before, after = ("…" * (sentences[bisect_left(sentences, at)] != at) for at in (stretches[0][0], stretches[-1][1]))
    return before + " … ".join(one_line(text[first:last]) for first, last in stretches) + after
