"""DyGIE: a document's `sentences`, with `ner` and `relations` in the document's token offsets, end inclusive."""

from collections.abc import Iterator
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftRelation, Fields, Tokens, first_item, other_keys, whole_number

KEYS = ("sentences", "ner")

_UNUSED = ("clusters", "events")


def recognises(row: Fields) -> bool:
    return "sentences" in row and "text" not in row and not isinstance(first_item(row["sentences"]), dict)


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    """Yield one draft for each sentence."""
    document = row.get("doc_key", where)
    if row.get("ner") is None:
        report.note(UNLABELLED, where, count=len(row["sentences"]))
        return
    try:
        yield from _sentences(row, document, where, report)
    except ValueError as error:
        raise ValueError(f"document {excerpt(document)}: {error}") from None


def _sentences(row: Fields, document: Any, where: str, report: Report) -> Iterator[Draft]:
    sentences = [Tokens(sentence, where, report) for sentence in row["sentences"]]
    all_relations = row.get("relations") or [[] for _ in sentences]
    if not len(sentences) == len(row["ner"]) == len(all_relations):
        raise ValueError("`ner` and `relations` must each hold one list for each sentence")
    for key in _UNUSED:
        report.note(f"not used: DyGIE {key}", where, count=sum(map(bool, row.get(key) or [])))
    predicted = [key for key in row if key.startswith("predicted_")]
    extra = other_keys(row, "doc_key", "sentences", "ner", "relations", *_UNUSED, *predicted)

    length, first = sum(map(len, sentences)), 0
    for number, (tokens, entities, relations) in enumerate(zip(sentences, row["ner"], all_relations, strict=True)):
        inside = range(first, first + len(tokens))
        spans, links = [], []
        for entity in entities:
            start, end = _positions(entity[:2], length)
            if start in inside and end in inside:
                spans.append(tokens.span([(start - first, end - first + 1)], entity[2], key=(start, end)))
            else:
                report.note("left out: entities that reach into another sentence", where, entity)
        known = {span.key for span in spans}
        for relation in relations:
            positions = _positions(relation[:4], length)
            head, tail = positions[:2], positions[2:]
            if head in known and tail in known:
                links.append(DraftRelation(head, tail, relation[4]))
            elif all(position in inside for position in positions):
                report.note("left out: relations with an end that is not an entity", where, relation)
            else:
                report.note("left out: relations that reach into another sentence", where, relation)
        yield Draft(where, tokens.text, spans, links, extra | {"id": f"{document}:{number}", "document": document})
        first += len(tokens)


def _positions(values: list[Any], length: int) -> tuple[int, ...]:
    positions = tuple(map(whole_number, values))
    if not all(0 <= position < length for position in positions):
        raise ValueError(f"the token offsets {values} lie outside its {length} tokens; ends are inclusive")
    return positions
