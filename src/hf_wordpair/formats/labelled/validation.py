"""Turn drafts into records: the checks and repairs that every format shares."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Entity, Record, Relation
from hf_wordpair.tokenization.words import split_words

from . import records
from .draft import UNTYPED_LABEL, Draft, DraftEntity, DraftRelation
from .label_map import LabelMap, is_negative
from .offsets import Pieces, align

Identity = tuple[int, int, str]


def relabelled(record: Record, label_map: LabelMap) -> Record:
    """Return a model's record as it would be read from a file, with these labels changed."""
    (draft,) = records.parse(dict(record), "the answer", Report())
    return cast(Record, {**record, **to_record(draft, label_map, Report())})


def to_record(draft: Draft, label_map: LabelMap, report: Report) -> Record:
    check_types(draft)
    words = _Words(draft.text)
    entities: dict[Identity, Entity] = {}
    identities: dict[Hashable, Identity | None] = {}
    for span, pieces in zip(draft.spans, align(draft, report), strict=True):
        where = span.where or draft.where
        identity, label = None, _mapped(span.label, label_map, where, report)
        if label and (place := _usable_place(words, pieces, where, report)):
            start, end = place
            identity = (start, end, label)
            if label == UNTYPED_LABEL:
                report.note(f"kept: entities with no type, as {label!r}, so a model will not tell kinds apart", where)
            entity = {"start": start, "end": end, "label": label, "text": draft.text[start:end], **span.extra}
            if not _add(entities, identity, entity):
                report.note("repaired: entities listed twice", where, entity["text"])
        first_named = identities[span.key] = identities.get(span.key) or identity
        if span.key is not None and first_named and identity and first_named[:2] != identity[:2]:
            raise ValueError(f"{where}: two entities have the id {excerpt(span.key)}; give each its own")

    order = {identity: index for index, identity in enumerate(sorted(entities))}
    indices = {key: order[found] if found else None for key, found in identities.items()}
    relations = _relations(draft, indices, label_map, report)
    first = {"id": draft.extra["id"]} if "id" in draft.extra else {}
    core = {"text": draft.text, "entities": [entities[identity] for identity in order], "relations": relations}
    return cast(Record, first | core | draft.extra | core)


def _add(items: dict[Any, Any], identity: Hashable, item: Mapping[str, Any]) -> bool:
    """Tell whether the item is new. Of two that are the same, the surer one stays."""
    first = items.setdefault(identity, item)
    if item.get("score", 0) > first.get("score", 0):
        items[identity] = item
    return first is item


def _mapped(label: str, label_map: LabelMap, where: str, report: Report) -> str | None:
    if label not in label_map:
        return label
    new = label_map[label]
    report.note(f"renamed: {label!r} to {new!r}" if new else f"dropped: {label!r}", where)
    report.matched_labels.add(label)
    return new


def check_types(draft: Draft) -> None:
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


def _relations(
    draft: Draft, indices: dict[Hashable, int | None], label_map: LabelMap, report: Report
) -> list[Relation]:
    relations: dict[tuple[int, int, str], Relation] = {}
    for link in draft.links:
        where = link.where or draft.where
        for key in (link.head, link.tail):
            if key is None or key not in indices:
                raise ValueError(
                    f"{where}: the {excerpt(link.label)} relation points at entity {excerpt(key)}, "
                    "which does not exist; correct or remove the relation"
                )
        head, tail, label = indices[link.head], indices[link.tail], _mapped(link.label, label_map, where, report)
        if label is None:
            continue
        if is_negative(label, draft.is_pair):
            report.note("kept as negatives: pairs labelled as having no relation", where, label)
        elif head is None or tail is None:
            report.note("left out: relations of an entity that was left out", where, link.label)
        elif not _add(relations, (head, tail, label), {"head": head, "tail": tail, "label": label, **link.extra}):
            report.note("repaired: relations listed twice", where, link.label)
    return list(relations.values())
