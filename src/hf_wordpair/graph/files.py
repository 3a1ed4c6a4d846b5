"""A graph's folder: tables, GraphML and a page."""

import csv
import re
from pathlib import Path

import networkx as nx

from hf_wordpair.formats.characters import harmless, one_line
from hf_wordpair.formats.json_files import to_json
from hf_wordpair.formats.output import InputFiles, OutputFolder, check_name, open_text
from hf_wordpair.views.graph_page import graph_page

from .tables import Sheet, importable, ranked_triples, spreadsheets

_GRAPHML, _PAGE = "graph.graphml", "graph.html"
FILES = (*spreadsheets(nx.MultiDiGraph(), []), *importable(nx.MultiDiGraph(), []), _GRAPHML, _PAGE)

# A spreadsheet runs a cell that starts so. Where the list separator is ";", a cell also starts after one.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?="?[=+\-@＝＋－＠])')


def write_graph(graph: nx.MultiDiGraph, folder: str | Path, overwrite: bool = False, inputs: InputFiles = ()) -> None:
    """Write all the `FILES` of a graph from `build_graph`, or none.

    >>> write_graph(build_graph(records), "graph")
    """
    check_name(folder, "a folder of a graph's files")
    triples = ranked_triples(graph)
    with OutputFolder(Path(folder)).replacing(overwrite, inputs) as staging:
        for name, sheet in spreadsheets(graph, triples).items():
            _write_sheet(sheet, staging / name, "\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
        for name, sheet in importable(graph, triples).items():
            _write_sheet(sheet, staging / name)
        nx.write_graphml(_flat(graph), staging / _GRAPHML, named_key_ids=True)
        with open_text(staging / _PAGE) as file:
            file.write(graph_page(dict(graph.nodes), triples))


def _write_sheet(sheet: Sheet, path: Path, start: str = "") -> None:
    with open_text(path) as file:
        file.write(start)
        writer = csv.writer(file)
        writer.writerow(map(_cell, sheet.columns))
        writer.writerows([_cell(row.get(column)) for column in sheet.columns] for row in sheet.rows)


def _cell(value: object) -> object:
    text = to_json(value) if isinstance(value, list | dict) else value
    return _FORMULA_START.sub("'", one_line(text)) if isinstance(text, str) else text


def _flat(graph: nx.MultiDiGraph) -> nx.MultiDiGraph:
    """GraphML has no lists. Gephi reads `label` and `weight`; Neo4j, a node's `labels` and an edge's `label`."""
    flat = graph.copy()
    flat.graph.clear()
    for _, values in flat.nodes(data=True):
        values |= {"spellings": to_json(values["spellings"]), "label": values["name"]}
        values["labels"] = ":" + values["type"].replace(":", "_")
    for *_, values in flat.edges(data=True):
        values |= {
            "evidence": harmless(to_json(values["evidence"])),
            "label": values["relation"],
            "weight": float(values["count"]),
        }
    return flat
