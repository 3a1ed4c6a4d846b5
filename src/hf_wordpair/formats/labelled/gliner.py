"""GLiNER: `tokenized_text`, `ner` triples in token offsets with the end inclusive, and `relations` that index them."""

from collections.abc import Iterator

from hf_wordpair.formats.report import Report

from .draft import Draft, DraftRelation, Fields, Tokens, is_labelled, other_keys, whole_number


def recognises(row: Fields) -> bool:
    return "tokenized_text" in row and "entities" not in row


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens(row["tokenized_text"], where, report)
    if not is_labelled(row, "ner", where, report):
        return
    spans = [
        tokens.span([(whole_number(entity[0]), whole_number(entity[1]) + 1)], entity[2], key=index)
        for index, entity in enumerate(row["ner"])
    ]
    links = [
        DraftRelation(whole_number(head), whole_number(tail), label) for head, tail, label in row.get("relations") or []
    ]
    yield Draft(where, tokens.text, spans, links, other_keys(row, "tokenized_text", "ner", "relations"))
