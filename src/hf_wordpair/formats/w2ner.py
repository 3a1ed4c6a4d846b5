"""W2NER: a `sentence` of tokens, and `ner` entries that list the index of each of their tokens."""

from collections.abc import Iterator

from .draft import Draft, Row, Tokens, is_labelled, other_keys, whole_number
from .report import Report


def recognises(row: Row) -> bool:
    return isinstance(row.get("sentence"), list) and "text" not in row


def parse(row: Row, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens(row["sentence"], where, report)
    if not is_labelled(row, "ner", where, report):
        return
    spans = []
    for entity in row["ner"]:
        indices = [whole_number(index) for index in entity["index"]]
        if not indices:
            raise ValueError("an entity's `index` lists no token")
        spans.append(tokens.span([(index, index + 1) for index in indices], entity["type"]))
    yield Draft(where, tokens.text, spans, extra=other_keys(row, "sentence", "ner"))
