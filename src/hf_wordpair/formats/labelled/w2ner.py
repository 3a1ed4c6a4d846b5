"""W2NER: a `sentence` of tokens, and `ner` entries that list the index of each of their tokens."""

from collections.abc import Iterator

from hf_wordpair.formats.report import Report

from .draft import Draft, Fields, Tokens, as_objects, first_item, is_labelled, other_keys, whole_number

KEYS = ("sentence", "ner", "index", "type")


def recognises(row: Fields) -> bool:
    return (
        isinstance(row.get("sentence"), list) and "text" not in row and not isinstance(first_item(row.get("ner")), list)
    )


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens(row["sentence"], where, report)
    if not is_labelled(row, "ner", where, report):
        return
    spans = []
    for entity in as_objects(row["ner"]):
        indices = [whole_number(index) for index in entity["index"]]
        if not indices:
            raise ValueError("an entity's `index` lists no token")
        spans.append(tokens.span([(index, index + 1) for index in indices], entity["type"]))
    yield Draft(where, tokens.text, spans, extra=other_keys(row, "sentence", "ner"))
