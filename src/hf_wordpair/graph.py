"""From records to a knowledge graph: mentions merge into nodes, and relations into edges that keep their evidence."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import networkx as nx

from hf_wordpair.formats.characters import harmless, one_line
from hf_wordpair.formats.documents.rows import ORIGIN_KEYS
from hf_wordpair.formats.json_files import to_json
from hf_wordpair.formats.output import InputFiles, OutputFolder, check_name, open_text
from hf_wordpair.metrics.keys import EntityKey, RelationKey, entity_keys, relation_keys
from hf_wordpair.modeling.records import Record

_TRIPLE = ("head", "relation", "tail")
_OFFSETS = ("head_start", "head_end", "tail_start", "tail_end")
_TABLES = {
    "entities.csv": ("id", "name", "type", "mentions"),
    "triples.csv": ("id", *_TRIPLE, "head_type", "tail_type", "head_id", "tail_id", "count", "score"),
    "evidence.csv": ("triple_id", *_TRIPLE, "quote", "score", "record", *_OFFSETS, *ORIGIN_KEYS, "page"),
}
_GRAPHML = "graph.graphml"
FILES = (*_TABLES, _GRAPHML)

_CONTEXT_CHARACTERS = 100
# A spreadsheet runs a cell that starts so. Where the list separator is ";", a cell also starts after one.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?="?[=+\-@＝＋－＠])')


def build_graph(records: Iterable[Record], symmetric: Collection[str] = ()) -> nx.MultiDiGraph:
    """Merge the mentions that share a label and a text, apart from case and spacing, and the relations between them.

    A node has `name` (its commonest spelling), `type` and `mentions`. An edge has `relation`, `count`, `evidence`
    and, for predictions, its best `score`. A relation whose label is in `symmetric` has one edge for both directions.

    >>> graph = build_graph(extract(["Mara Voss runs Norvia Labs."]))
    >>> [name for _, name in graph.nodes(data="name")]
    ['Mara Voss', 'Norvia Labs']
    """
    node_ids: defaultdict[tuple[str, str], int] = defaultdict(count(1).__next__)
    spellings: defaultdict[int, Counter[str]] = defaultdict(Counter)
    edges: defaultdict[tuple[int, int, str], list[dict[str, Any]]] = defaultdict(list)
    for position, record in enumerate(records, 1):
        nodes, entities = {}, entity_keys(record)
        for entity in entities:
            name = unicodedata.normalize("NFC", one_line(record["text"][entity.start : entity.end]))
            nodes[entity] = node_ids[entity.label, name.casefold()]
            spellings[nodes[entity]][name] += 1
        for key, relation in relation_keys(record, symmetric).items():
            if key.label in symmetric and nodes[key.tail] < nodes[key.head]:
                key = RelationKey(key.tail, key.head, key.label)
            evidence = {
                "record": str(record.get("id", position)),
                "quote": _quote(record["text"], *sorted([key.head, key.tail])),
                "score": relation.get("score"),
                **dict(zip(_OFFSETS, key.head.span + key.tail.span, strict=True)),
                **{name: value for name, value in record.items() if name in ORIGIN_KEYS},
                **{name: value for name, value in entities[key.head].items() if name == "page"},
            }
            edges[nodes[key.head], nodes[key.tail], key.label].append(evidence)

    graph = nx.MultiDiGraph()
    for (label, _), node in node_ids.items():
        name = spellings[node].most_common(1)[0][0]
        graph.add_node(f"e{node}", name=name, type=one_line(label), mentions=spellings[node].total())
    for number, ((head, tail, label), rows) in enumerate(edges.items(), 1):
        scores = [float(row["score"]) for row in rows if row["score"] is not None]
        best = {"score": max(scores)} if scores else {}
        graph.add_edge(
            f"e{head}", f"e{tail}", f"t{number}", relation=one_line(label), count=len(rows), evidence=rows, **best
        )
    return graph


def write_graph(graph: nx.MultiDiGraph, folder: str | Path, overwrite: bool = False, inputs: InputFiles = ()) -> None:
    """Write a graph from `build_graph` as three CSV tables and as GraphML: all four files, or none.

    >>> write_graph(build_graph(records), "graph")
    """
    check_name(folder, "a folder of four files")
    entities = ({"id": node, **values} for node, values in graph.nodes(data=True))
    evidence = ({**edge, "triple_id": edge["id"], **row} for edge in _triples(graph) for row in edge["evidence"])
    flat = graph.copy()
    for *_, values in flat.edges(data=True):
        values["evidence"] = harmless(to_json(values["evidence"]))  # GraphML has no lists
    with OutputFolder(Path(folder)).replacing(overwrite, inputs) as staging:
        for (name, columns), rows in zip(_TABLES.items(), (entities, _triples(graph), evidence), strict=True):
            with open_text(staging / name) as file:
                file.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read the file as UTF-8
                writer = csv.writer(file)
                writer.writerow(columns)
                writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
        nx.write_graphml(flat, staging / _GRAPHML, named_key_ids=True)


def _triples(graph: nx.MultiDiGraph) -> Iterator[dict[str, Any]]:
    for head, tail, key, values in graph.edges(keys=True, data=True):
        row = {"id": key, **values}
        for end, node in (("head", head), ("tail", tail)):
            row |= {end: graph.nodes[node]["name"], f"{end}_type": graph.nodes[node]["type"], f"{end}_id": node}
        yield row


def _quote(text: str, first: EntityKey, second: EntityKey) -> str:
    """Return the text around a relation's two ends, with … for what is left out."""
    start, end = max(first.start - _CONTEXT_CHARACTERS, 0), max(first.end, second.end) + _CONTEXT_CHARACTERS
    pause, resume = first.end + _CONTEXT_CHARACTERS, second.start - _CONTEXT_CHARACTERS
    quote = f"{text[start:pause]} … {text[resume:end]}" if pause < resume else text[start:end]
    return one_line("…" * (start > 0) + quote + "…" * (end < len(text)))


def _cell(value: object) -> object:
    return _FORMULA_START.sub("'", one_line(value)) if isinstance(value, str) else value
