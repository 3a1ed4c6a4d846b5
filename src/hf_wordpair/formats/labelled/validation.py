"""Turn drafts into records: the checks and repairs that every format shares."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import cast

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Entity, Record, Relation
from hf_wordpair.tokenization.words import split_words

from .draft import Draft, DraftEntity, DraftRelation
from .offsets import Pieces, align

Identity = tuple[int, int, str]


def choose_answers(drafts: Iterable[Draft], report: Report) -> list[Draft]:
    """Keep each task's last answer, and count the answers that it displaces."""
    chosen: dict[Hashable, Draft] = {}
    for index, draft in enumerate(drafts):
        key = index if draft.task is None else (str(draft.task), str(draft.text))
        rival = chosen.get(key)
        if rival and (rival.looks_unlabelled or draft.looks_unlabelled):
            report.note("left out: empty copies of a text that is there already", draft.where)
            draft = rival if draft.looks_unlabelled else draft
        elif rival:
            verdict = "agree" if _answer(rival) == _answer(draft) else "disagree"
            report.note(f"left out: other answers to a task, which {verdict} with the one used", rival.where)
        chosen[key] = draft
    return list(chosen.values())


def _answer(draft: Draft) -> set[str]:
    places = {span.key: span.pieces for span in draft.spans}
    spans = {str((span.pieces, span.label)) for span in draft.spans}
    return spans | {str((places.get(link.head), places.get(link.tail), link.label)) for link in draft.links}


def to_record(draft: Draft, offset_unit: str | None, report: Report) -> Record:
    _check_types(draft)
    words = _Words(draft.text)
    entities: dict[Identity, Entity] = {}
    identities: dict[Hashable, Identity | None] = {}
    for span, pieces in zip(draft.spans, align(draft, offset_unit, report), strict=True):
        where = span.where or draft.where
        identity = None
        if place := _usable_place(words, pieces, where, report):
            start, end = place
            identity = (start, end, span.label)
            entity = {"start": start, "end": end, "label": span.label, "text": draft.text[start:end], **span.extra}
            if entities.setdefault(identity, cast(Entity, entity)) is not entity:
                report.note("repaired: entities listed twice", where, entity["text"])
        first_named = identities.setdefault(span.key, identity)
        if span.key is not None and first_named and identity and first_named[:2] != identity[:2]:
            raise ValueError(f"{where}: two entities have the id {excerpt(span.key)}; give each its own")

    order = {identity: index for index, identity in enumerate(sorted(entities))}
    relations = _relations(draft, {key: order[found] if found else None for key, found in identities.items()}, report)
    first = {"id": draft.extra["id"]} if "id" in draft.extra else {}
    core = {"text": draft.text, "entities": [entities[identity] for identity in order], "relations": relations}
    return cast(Record, first | core | draft.extra | core)


def _check_types(draft: Draft) -> None:
    if not isinstance(draft.text, str):
        raise ValueError(f"{draft.where}: the text must be a string, not {excerpt(draft.text)}")
    items: list[DraftEntity | DraftRelation] = [*draft.spans, *draft.links]
    for item in items:
        if not isinstance(item.label, str) or not item.label.strip():
            raise ValueError(f"{item.where or draft.where}: a label must be a name, not {excerpt(item.label)}")
        if not isinstance(item.extra.get("score", 0), int | float):
            raise ValueError(f"{draft.where}: a score must be a number, not {excerpt(item.extra['score'])}")
    for span in draft.spans:
        if not isinstance(span.quote, str | None):
            raise ValueError(f"{draft.where}: an entity's text must be a string, not {excerpt(span.quote)}")


class _Words:
    """A text's words, split only if an entity needs them."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def bounds(self) -> tuple[list[int], list[int]]:
        words = split_words(self.text)
        return [start for start, _ in words], [end for _, end in words]

    def is_between_spaces(self, start: int, end: int) -> bool:
        text = self.text
        spaced = text[start - 1 : start] in ("", " ") and text[end : end + 1] in ("", " ")
        return start < end and spaced and text[start].isalnum() and text[end - 1].isalnum()


def _usable_place(words: _Words, pieces: Pieces, where: str, report: Report) -> tuple[int, int] | None:
    text = words.text
    pieces = sorted(pieces)
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(pieces)):
        report.note("left out: discontinuous entities", where, " … ".join(text[start:end] for start, end in pieces))
        return None
    start, end = pieces[0][0], max(end for _, end in pieces)
    if words.is_between_spaces(start, end):
        return start, end

    starts, ends = words.bounds
    first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
    if first > last or start == end:
        report.note("left out: entities that cover no word", where, text[start:end])
        return None
    if start < starts[first] or end > ends[last]:
        report.note("repaired: entities with a space at an edge", where, text[start:end])
        start, end = max(start, starts[first]), min(end, ends[last])
    if (start, end) != (starts[first], ends[last]):
        shown = f"{text[starts[first] : start]}[{text[start:end]}]{text[end : ends[last]]}"
        report.note(
            "kept: entities that start or end inside a word, which are learned only where that is common", where, shown
        )
    return start, end


def _relations(draft: Draft, indices: dict[Hashable, int | None], report: Report) -> list[Relation]:
    relations: dict[tuple[int, int, str], Relation] = {}
    for link in draft.links:
        where = link.where or draft.where
        for key in (link.head, link.tail):
            if key is None or key not in indices:
                raise ValueError(
                    f"{where}: the {excerpt(link.label)} relation points at entity {excerpt(key)}, "
                    "which does not exist; correct or remove the relation"
                )
        head, tail = indices[link.head], indices[link.tail]
        if head is None or tail is None:
            report.note("left out: relations of an entity that was left out", where, link.label)
        elif (head, tail, link.label) in relations:
            report.note("repaired: relations listed twice", where, link.label)
        else:
            relation = {"head": head, "tail": tail, "label": link.label, **link.extra}
            relations[head, tail, link.label] = cast(Relation, relation)
    return list(relations.values())
