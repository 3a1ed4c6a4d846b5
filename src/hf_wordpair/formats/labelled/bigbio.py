"""BigBio's knowledge-base schema: `passages`, and `entities` and `relations` in the document's offsets."""

from collections.abc import Iterator

from hf_wordpair.formats.report import Report

from .draft import (
    Draft,
    DraftEntity,
    DraftRelation,
    Fields,
    as_objects,
    first_has,
    first_item,
    is_labelled,
    other_keys,
    piece,
    whole_number,
)
from .passages import Passages

KEYS = ("passages", "offsets", "entities")

_UNUSED = ("events", "coreferences")


def recognises(row: Fields) -> bool:
    return first_has(row.get("passages"), "offsets")


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    pieces = [
        (whole_number(offsets[0]), text)
        for passage in as_objects(row["passages"])
        for offsets, text in zip(passage["offsets"], passage["text"], strict=True)
    ]
    passages = Passages()
    for offset, text in sorted(pieces):
        passages.add(text, offset, len(text))
    if not is_labelled(row, "entities", where, report):
        return
    spans = []
    for entity in as_objects(row["entities"]):
        concept = first_item(as_objects(entity.get("normalized")))
        extra = {"concept": f"{concept['db_name']}:{concept['db_id']}"} if concept else {}
        places = [place for offsets in entity["offsets"] for place in piece(*offsets)]
        if not places:
            report.note("left out: entities with no place in the text", where, entity["text"])
            continue
        spans.append(DraftEntity(places, entity["type"], entity["id"], " ".join(entity["text"]), extra))
    known, links = {span.key for span in spans}, []
    for relation in as_objects(row.get("relations")) or ():
        if {relation["arg1_id"], relation["arg2_id"]} <= known:
            links.append(DraftRelation(relation["arg1_id"], relation["arg2_id"], relation["type"]))
        else:
            report.note("left out: relations with an end that is not an entity", where, relation["type"])
    for key in _UNUSED:
        report.note(f"not used: BigBio {key}", where, count=len(as_objects(row.get(key)) or ()))
    extra = other_keys({"document": row.get("document_id")})
    extra |= other_keys(row, "passages", "entities", "relations", "document_id", *_UNUSED)
    yield Draft(where, passages.text, spans, links, extra)
