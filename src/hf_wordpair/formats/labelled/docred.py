"""DocRED: a document's `sents`, the mentions of each thing in `vertexSet`, and `labels` that join things."""

from collections.abc import Iterator
from itertools import accumulate, chain, product

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftRelation, Fields, Tokens, as_objects, other_keys, whole_number
from .lookup import find
from .name_finding import Place, nearest_pair

KEYS = ("sents", "vertexSet", "labels")


def recognises(row: Fields) -> bool:
    return "sents" in row and "vertexSet" in row


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens([token for sentence in row["sents"] for token in sentence], where, report)
    if row.get("labels") is None:
        report.note(UNLABELLED, where)
        return
    firsts = [0, *accumulate(map(len, row["sents"]))]
    spans = {}
    things: list[dict[int, list[Place]]] = []
    for mentions in row["vertexSet"]:
        things.append({})
        for mention in as_objects(mentions):
            sentence = whole_number(mention["sent_id"])
            start, end = (firsts[sentence] + whole_number(offset) for offset in mention["pos"])
            if (start, end, mention["type"]) not in spans:
                spans[start, end, mention["type"]] = tokens.span([(start, end)], mention["type"], (start, end))
            things[-1].setdefault(sentence, []).append((start, end))

    links: dict[tuple[Place, Place, str], None] = {}
    for fact in as_objects(row["labels"]):
        ends = [whole_number(find(fact, field)) for field in ("h|head", "t|tail")]
        if not all(0 <= end < len(things) for end in ends):
            raise ValueError(f"the relation {excerpt(fact)} points at a thing that `vertexSet` does not have")
        heads, tails = (things[end] for end in ends)
        shared = heads.keys() & tails.keys()
        sentences = sorted(shared.intersection(fact.get("evidence") or ()) or shared)
        pairs = [pair for sentence in sentences for pair in product(heads[sentence], tails[sentence])]
        if pairs:
            report.note("kept: relations between things, between their mentions in one sentence", where)
        elif nearest := nearest_pair(*(sorted(chain(*thing.values())) for thing in (heads, tails))):
            report.note("kept: relations between things in different sentences, between the nearest mentions", where)
            pairs = [nearest]
        links |= dict.fromkeys((head, tail, find(fact, "r|relation_text|relation_id")) for head, tail in pairs)
    relations = [DraftRelation(*link) for link in links]
    yield Draft(where, tokens.text, list(spans.values()), relations, other_keys(row, *KEYS))
