"""GLiNER: `tokenized_text`, `ner` triples in token offsets with the end inclusive, and `relations` that index them."""

from collections.abc import Iterator

from .draft import Draft, Link, Row, Tokens, is_labelled, other_keys, whole_number
from .report import Report


def recognises(row: Row) -> bool:
    return "tokenized_text" in row and "entities" not in row


def parse(row: Row, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens(row["tokenized_text"], where, report)
    if not is_labelled(row, "ner", where, report):
        return
    spans = [
        tokens.span([(whole_number(entity[0]), whole_number(entity[1]) + 1)], entity[2], key=index)
        for index, entity in enumerate(row["ner"])
    ]
    links = [Link(whole_number(head), whole_number(tail), label) for head, tail, label in row.get("relations") or []]
    yield Draft(where, tokens.text, spans, links, other_keys(row, "tokenized_text", "ner", "relations"))
