"""A graph as one self-contained page: find a thing, see its neighbours, and open the evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

from hf_wordpair.formats.characters import harmless, one_line
from hf_wordpair.formats.documents.rows import ORIGIN_KEYS

from .assets import hues, render


def graph_page(things: Mapping[str, Mapping[str, Any]], triples: Sequence[Mapping[str, Any]]) -> str:
    """The page draws one thing's neighbours at a time, so only its size grows with the graph."""
    numbers = {node: number for number, node in enumerate(things)}
    data = {
        "hues": hues(sorted({thing["type"] for thing in things.values()})),
        "things": [[thing["name"], thing["type"], thing["spellings"]] for thing in things.values()],
        "facts": [
            [
                numbers[each["head_id"]],
                each["relation"],
                numbers[each["tail_id"]],
                each.get("score"),
                list(map(_cited, each["evidence"])),
            ]
            for each in triples
        ],
    }
    return render("graph.jinja", ["page.css", "graph.css"], ["common.js", "graph.js"], data=data)


def _cited(evidence: Mapping[str, Any]) -> list[Any]:
    words = {"source_row": "row ", "page": "page "}
    place = [f"{words.get(key, '')}{evidence[key]}" for key in (*ORIGIN_KEYS, "page") if key in evidence]
    ends = [one_line(evidence[end]) for end in ("head_text", "tail_text")]
    return [evidence["quote"], ends, harmless(", ".join(place) or f"record {evidence['record']}"), evidence["score"]]
