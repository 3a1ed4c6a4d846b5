"""The one reader of the formats in `shapes`."""

from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import (
    UNTYPED_LABEL,
    Draft,
    DraftEntity,
    DraftRelation,
    Fields,
    Tokens,
    as_objects,
    first_item,
    other_keys,
    whole_number,
)
from .shapes import Link, Shape, Span
from .tagging import parse_tag


@cache
def _paths(field: str) -> list[list[str]]:
    return [path.split(".") for path in field.split("|") if path]


def find(item: Any, field: str) -> Any:
    """Return the value of the first of a field's keys that the item has, or None."""
    for path in _paths(field):
        value = item
        for step in path:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list | tuple) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                value = None
                break
        if value is not None:
            return value
    return None


def _need(item: Any, field: str) -> Any:
    if (value := find(item, field)) is not None:
        return value
    if isinstance(item, dict):
        raise KeyError(field.partition("|")[0])
    raise TypeError(f"{excerpt(item)} is no span")


def _is_span(item: Any, span: Span) -> bool:
    offsets = (find(item, field) for field in (span.start, span.end))
    return all(isinstance(each, int | float) or (isinstance(each, str) and each.isdecimal()) for each in offsets)


class ShapedFormat:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        spans = [shape.span] if shape.entities else [end for end in shape.links[0][:2] if isinstance(end, Span)]
        fields = [shape.text, shape.entities, *(field for span in spans for field in span[:3])]
        first_keys = (_paths(field)[0][0] for field in fields if field)
        self.KEYS = tuple(dict.fromkeys(key for key in first_keys if not key.isdecimal()))

    def _text_key(self, row: Fields) -> str | None:
        kinds: Any = {True: list | tuple, False: str, None: list | tuple | str}[self.shape.is_split]
        return next((key for (key,) in _paths(self.shape.text) if isinstance(row.get(key), kinds)), None)

    def _entities_key(self, row: Fields) -> str | None:
        lists = [key for (key,) in _paths(self.shape.entities) if isinstance(row.get(key), list | tuple | dict)]
        spans = (key for key in lists if _is_span(first_item(as_objects(row[key])), self.shape.span))
        return next(spans, next((key for key in lists if not as_objects(row[key])), lists[0] if lists else None))

    def recognises(self, row: Fields) -> bool:
        shape, text_key = self.shape, self._text_key(row)
        if text_key is None:
            return False
        if not shape.entities:
            return self._link_of(row) is not None
        key = self._entities_key(row)
        first = first_item(as_objects(row[key])) if key else None
        if shape.is_split and "text" not in row and first is None:  # these keys say enough
            return key is not None or text_key != "tokens"
        if shape.is_tagged and find(first, "entity_group|word") is None:
            return False
        if shape.is_split and "text" in row and text_key == "tokens" and find(first, "type") is None:
            return False
        return _is_span(first, shape.span) and find(first, shape.span.label) is not None

    def _link_of(self, item: Any) -> Link | None:
        for link in self.shape.links:
            ends = (_is_span(item, end) if isinstance(end, Span) else find(item, end) is not None for end in link[:2])
            if all(ends):
                return link
        return None

    def parse(self, row: Fields, where: str, report: Report) -> Iterator[Draft]:
        shape = self.shape
        text_key = self._text_key(row) or shape.text.partition("|")[0]
        is_split = shape.is_split or (shape.is_split is None and not isinstance(row[text_key], str))
        tokens = Tokens(row[text_key], where, report) if is_split else None
        draft = Draft(where, row[text_key] if tokens is None else tokens.text, [], is_pair=not shape.entities)
        key = self._entities_key(row)
        if key is None and shape.entities:
            if find(row, shape.entities) is not None:
                raise TypeError(f"{excerpt(find(row, shape.entities))} is no list of entities")
            report.note(UNLABELLED, where)
            return
        used = [text_key, key or "", "relations", *shape.unused, *shape.renamed]
        entities = as_objects(row[key]) if key else []
        has_ids = shape.is_split is None and bool(entities) and all(find(each, "id") is not None for each in entities)
        for index, item in enumerate(entities):
            span = self._span(item, shape.span, draft, tokens, is_typed=True)
            span.key = item["id"] if has_ids else index
            draft.spans += [span] if span.label != "O" else []
        if draft.is_pair:
            link = self._link_of(row) or shape.links[0]
            used += [path[0] for field in (*link.head, *link.tail, link.label) for path in _paths(field)]
        self._add_links([row] if draft.is_pair else as_objects(row.get("relations")) or [], draft, tokens, has_ids)
        draft.spans = _joined_tokens(draft) if shape.is_tagged else draft.spans
        draft.extra = other_keys({new: row.get(old) for old, new in shape.renamed.items()}) | other_keys(row, *used)
        yield draft

    def _span(self, item: Any, fields: Span, draft: Draft, tokens: Tokens | None, is_typed: bool) -> DraftEntity:
        start, stated = (whole_number(_need(item, field)) for field in (fields.start, fields.end))
        label = _need(item, fields.label) if is_typed else find(item, fields.label) or UNTYPED_LABEL
        quote = find(item, fields.quote)
        quote = " ".join(quote) if isinstance(quote, list) else quote
        quote = quote if isinstance(quote, str) and quote != label else None
        end, other_end = (stated + 1, stated) if self.shape.is_inclusive else (stated, stated + 1)
        if quote is not None:

            def is_quoted(stop: int) -> bool:
                found = draft.text[start:stop] if tokens is None else tokens.between(start, stop)
                return "".join(found.split()).casefold() == "".join(quote.split()).casefold()

            end = other_end if not is_quoted(end) and is_quoted(other_end) else end
        span = DraftEntity([(start, end)], label, quote=quote) if tokens is None else tokens.span([(start, end)], label)
        if isinstance(item, dict) and item.get("score") is not None:
            span.extra = {"score": item["score"]}
        return span

    def _add_links(self, items: list[Any], draft: Draft, tokens: Tokens | None, has_ids: bool) -> None:
        keys: dict[Hashable, Hashable] = {}
        for span in draft.spans if items else ():
            keys.setdefault(span.pieces[0], span.key)
            keys.setdefault((span.pieces[0], span.label), span.key)

        def key_of(item: Any, end: Span | str) -> Hashable:
            if isinstance(end, str):
                return _need(item, end) if has_ids else whole_number(_need(item, end))
            span = self._span(item, end, draft, tokens, is_typed=False)
            span.key = span.pieces[0], span.label
            if span.key not in keys and span.pieces[0] not in keys:
                keys[span.key] = span.key
                draft.spans.append(span)
            return keys.get(span.key, keys.get(span.pieces[0]))

        for item in items:
            if not self.shape.links:
                raise ValueError("this format has no `relations`")
            link = self._link_of(item) or self.shape.links[-1]
            ends = [key_of(item, end) for end in (link.head, link.tail)]
            is_indexed = isinstance(item, dict) and isinstance(link.head, str)
            named = [path[0] for field in link for path in _paths(field)] if is_indexed else item
            extra = other_keys(item, *named) if is_indexed else {}
            draft.links.append(DraftRelation(ends[0], ends[1], _need(item, link.label), extra))


def _joined_tokens(draft: Draft) -> list[DraftEntity]:
    """Join an entity's tokens, and its pieces of one word whatever their tags. It is as sure as the least of them."""
    spans: list[DraftEntity] = []
    for span in draft.spans:
        mark, span.label = parse_tag(span.label) if isinstance(span.label, str) else ("", span.label)
        (start, end), last = span.pieces[0], spans[-1] if spans else None
        gap = draft.text[last.pieces[0][1] : start] if last else ""
        is_within_word = not gap and draft.text[start - 1 : start + 1].isalnum() and draft.text[start].isascii()
        if last and last.label == span.label and mark and not gap.strip() and (mark in "IMEL" or is_within_word):
            last.pieces = [(last.pieces[0][0], end)]
            last.extra = min(last.extra, span.extra, key=lambda extra: extra.get("score", 1))
        elif mark != "O":
            spans.append(span)
    return spans
