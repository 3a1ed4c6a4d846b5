"""SpERT JSON: `tokens`, and `entities` with token offsets, end exclusive."""

from collections.abc import Iterator

from hf_wordpair.formats.report import Report

from .draft import Draft, Fields, Tokens, first_has, is_labelled, other_keys, piece
from .records import indexed_links


def recognises(row: Fields) -> bool:
    return "tokens" in row and "entities" in row and ("text" not in row or first_has(row["entities"], "type"))


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens(row["tokens"], where, report)
    if not is_labelled(row, "entities", where, report):
        return
    spans = [
        tokens.span(piece(entity["start"], entity["end"]), entity["type"], key=index)
        for index, entity in enumerate(row["entities"])
    ]
    extra = other_keys({"id": row.get("orig_id")}) | other_keys(row, "tokens", "entities", "relations", "orig_id")
    yield Draft(where, tokens.text, spans, indexed_links(row, "type"), extra)
