"""A graph as rows: for spreadsheets and pandas, and in the columns that Gephi and Neo4j ask for."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx

from hf_wordpair.formats.documents.rows import ORIGIN_KEYS
from hf_wordpair.modeling.records import Record

from .building import OFFSETS, build_graph

if TYPE_CHECKING:
    from pandas import DataFrame

Fields = dict[str, Any]

_TRIPLE = ("head", "relation", "tail")
_PLACE = (*ORIGIN_KEYS, "page")
_FACT = (*_TRIPLE, "score", "count", "sentence", *_PLACE, "record", "head_type", "tail_type", "triple_id")
_EVIDENCE = ("triple_id", *_TRIPLE, "quote", "score", "record", *OFFSETS, *_PLACE, "head_text", "tail_text")


class Sheet(NamedTuple):
    columns: Sequence[str]
    rows: list[Fields]


def fact_table(source: nx.MultiDiGraph | Iterable[Record], **options: Any) -> DataFrame:
    """Return the rows of `facts.csv` for a graph, or for records and the options of `build_graph`.

    >>> fact_table(extract(texts), threshold=0.8)[["head", "relation", "tail", "sentence"]]
    """
    from pandas import DataFrame

    columns, rows = _facts(ranked_triples(source if isinstance(source, nx.Graph) else build_graph(source, **options)))
    return DataFrame(rows, columns=list(columns))


def ranked_triples(graph: nx.MultiDiGraph) -> list[Fields]:
    """The surest come first, and then those that are stated most often. So does each one's evidence."""
    triples = []
    for head, tail, key, values in graph.edges(keys=True, data=True):
        row = {"id": key, **values, "evidence": sorted(values["evidence"], key=lambda each: -(each["score"] or 0))}
        for end, node in (("head", head), ("tail", tail)):
            row |= {end: graph.nodes[node]["name"], f"{end}_type": graph.nodes[node]["type"], f"{end}_id": node}
        triples.append(row)
    return sorted(triples, key=lambda row: (-row.get("score", 0), -row["count"], int(row["id"][1:])))


def _with_own_columns(ours: Sequence[str], rows: Iterable[Fields]) -> Sheet:
    """An input's column that has the name of one of ours gets `input_` before it."""
    listed = list(rows)
    own = dict.fromkeys(name for row in listed for name in row["columns"])
    names = {}
    for name in own:
        names[name] = name
        while names[name] in ours or (names[name] != name and names[name] in own):
            names[name] = f"input_{names[name]}"
    flat = [
        {column: row.get(column) for column in ours} | {names[name]: value for name, value in row["columns"].items()}
        for row in listed
    ]
    return Sheet([*ours, *names.values()], flat)


def _stated(triples: Iterable[Fields], most: int | None = None) -> Iterator[Fields]:
    for triple in triples:
        for evidence in triple["evidence"][:most]:
            yield {**triple, "triple_id": triple["id"], **evidence, "sentence": evidence["quote"]}


def _facts(triples: Iterable[Fields]) -> Sheet:
    return _with_own_columns(_FACT, _stated(triples, most=1))


def spreadsheets(graph: nx.MultiDiGraph, triples: list[Fields]) -> dict[str, Sheet]:
    entities = [
        {"id": node, **values, "spellings": " | ".join(values["spellings"])} for node, values in graph.nodes(data=True)
    ]
    return {
        "facts.csv": _facts(triples),
        "entities.csv": Sheet(("id", "name", "type", "mentions", "spellings"), entities),
        "triples.csv": Sheet(
            ("id", *_TRIPLE, "head_type", "tail_type", "head_id", "tail_id", "count", "score"), triples
        ),
        "evidence.csv": _with_own_columns(_EVIDENCE, _stated(triples)),
    }


def importable(graph: nx.MultiDiGraph, triples: list[Fields]) -> dict[str, Sheet]:
    nodes = list(graph.nodes(data=True))
    facts = [(each, each["evidence"][0]["quote"]) for each in triples]

    def sheet(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Sheet:
        return Sheet(columns, [dict(zip(columns, row, strict=True)) for row in rows])

    def direction(triple: Fields) -> str:
        return "Undirected" if triple["relation"] in graph.graph.get("symmetric", ()) else "Directed"

    def escaped(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
        """Gephi reads a backslash as an escape."""
        return ([cell.replace("\\", "\\\\") if isinstance(cell, str) else cell for cell in row] for row in rows)

    return {
        "gephi-nodes.csv": sheet(
            ("Id", "Label", "entity_type", "mentions"),
            escaped((node, each["name"], each["type"], each["mentions"]) for node, each in nodes),
        ),
        # Without a `Kind`, Gephi merges the edges between two nodes.
        "gephi-edges.csv": sheet(
            ("Source", "Target", "Type", "Kind", "Id", "Label", "Weight", "score", "sentence"),
            escaped(
                (
                    *(each[end] for end in ("head_id", "tail_id")),
                    direction(each),
                    each["relation"],
                    each["id"],
                    each["relation"],
                    each["count"],
                    each.get("score"),
                    quote,
                )
                for each, quote in facts
            ),
        ),
        # Neo4j splits labels and arrays at a semicolon.
        "neo4j-nodes.csv": sheet(
            ("id:ID", "name", "mentions:int", "spellings:string[]", ":LABEL"),
            (
                (
                    node,
                    each["name"],
                    each["mentions"],
                    ";".join(one.replace(";", ",") for one in each["spellings"]),
                    each["type"].replace(";", ","),
                )
                for node, each in nodes
            ),
        ),
        "neo4j-relationships.csv": sheet(
            (":START_ID", ":END_ID", ":TYPE", "count:int", "score:float", "sentence"),
            (
                (each["head_id"], each["tail_id"], each["relation"], each["count"], each.get("score"), quote)
                for each, quote in facts
            ),
        ),
    }
