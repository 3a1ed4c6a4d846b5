"""The one reader of the formats in `shapes`."""

from bisect import insort
from collections.abc import Hashable, Iterator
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
from .lookup import find, paths
from .name_finding import AMBIGUOUS_RELATIONS, nearest_pair
from .shapes import LinkKeys, Shape, SpanKeys
from .tagging import parse_tag

_WHOLE_TEXT = "text|sentence|full_text|content"


def _need(item: Any, field: str) -> Any:
    if (value := find(item, field)) is not None:
        return value
    if isinstance(item, dict):
        raise KeyError(field.partition("|")[0])
    raise TypeError(f"{excerpt(item)} is no span")


def _is_span(item: Any, span: SpanKeys) -> bool:
    offsets = (find(item, field) for field in (span.start, span.end))
    return all(isinstance(each, int | float) or (isinstance(each, str) and each.isdecimal()) for each in offsets)


class ShapedFormat:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        spans = [shape.span] if shape.entities else [end for end in shape.links[0][:2] if isinstance(end, SpanKeys)]
        fields = [shape.text, shape.entities, *(field for span in spans for field in span[:3])]
        first_keys = (paths(field)[0][0] for field in fields if field)
        self.KEYS = tuple(dict.fromkeys(key for key in first_keys if not key.isdecimal()))

    def _text_key(self, row: Fields) -> str | None:
        kinds: Any = {True: list | tuple, False: str, None: list | tuple | str}[self.shape.is_split]
        return next((key for (key,) in paths(self.shape.text) if isinstance(row.get(key), kinds)), None)

    def _entities_key(self, row: Fields) -> str | None:
        lists = [key for (key,) in paths(self.shape.entities) if isinstance(row.get(key), list | tuple | dict)]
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
        takes_any_keys = "|" in shape.text
        if first is None and takes_any_keys:  # relations alone may give the entities
            link = self._link_of(first_item(as_objects(find(row, shape.relations))))
            return key is None and link is not None and isinstance(link.head, SpanKeys)
        if first is None:
            return bool(shape.is_split) and "text" not in row and (key is not None or text_key != "tokens")
        if shape.is_tagged and find(first, "entity_group|word") is None:
            return False
        if not _is_span(first, shape.span) or find(first, shape.span.label) is None:
            return False
        if not shape.is_split or text_key == "tokenized_text" or not isinstance(find(row, _WHOLE_TEXT), str):
            return True
        # The row has its text both whole and split, and its offsets could count either.
        if not takes_any_keys:
            return find(first, "type") is not None or "text" not in row
        start, end, quote = (find(first, field) for field in (shape.span.start, shape.span.end, shape.span.quote))
        return type(start) is type(end) is int and " ".join(map(str, row[text_key][start:end])) == quote

    def _link_of(self, item: Any) -> LinkKeys | None:
        for link in self.shape.links:
            ends = (
                _is_span(item, end) if isinstance(end, SpanKeys) else find(item, end) is not None for end in link[:2]
            )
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
        relations_key = next((name for (name,) in paths(shape.relations) if row.get(name)), "relations")
        if key is None and shape.entities and not ("|" in shape.relations and row.get(relations_key)):
            if find(row, shape.entities) is not None:
                raise TypeError(f"{excerpt(find(row, shape.entities))} is no list of entities")
            report.note(UNLABELLED, where)
            return
        used = [text_key, key or "", relations_key, *shape.unused, *shape.renamed]
        entities = as_objects(row[key]) if key else []
        has_ids = "|" in shape.relations and bool(entities) and all(find(each, "id") is not None for each in entities)
        for index, item in enumerate(entities):
            span = self._span(item, shape.span, draft, tokens, is_typed=True)
            span.key = item["id"] if has_ids else index
            draft.spans += [span] if span.label != "O" else []
        if draft.is_pair:
            link = self._link_of(row) or shape.links[0]
            used += [path[0] for field in (*link.head, *link.tail, link.label) for path in paths(field)]
        items = [row] if draft.is_pair else as_objects(row.get(relations_key)) or []
        self._add_links(items, draft, tokens, has_ids, report)
        draft.spans = _joined_tokens(draft) if shape.is_tagged else draft.spans
        draft.extra = other_keys({new: row.get(old) for old, new in shape.renamed.items()}) | other_keys(row, *used)
        yield draft

    def _span(self, item: Any, fields: SpanKeys, draft: Draft, tokens: Tokens | None, is_typed: bool) -> DraftEntity:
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
            quote = draft.text[start:end] if is_quoted(end) and tokens is None else quote
        span = DraftEntity([(start, end)], label, quote=quote) if tokens is None else tokens.span([(start, end)], label)
        if isinstance(item, dict) and item.get("score") is not None:
            span.extra = {"score": item["score"]}
        return span

    def _add_links(self, items: list[Any], draft: Draft, tokens: Tokens | None, has_ids: bool, report: Report) -> None:
        keys: dict[Hashable, Hashable] = {}
        places: dict[str, list[tuple[int, int]]] = {}
        for span in draft.spans if items else ():
            insort(places.setdefault(draft.text[slice(*span.pieces[0])], []), span.pieces[0])
            keys.setdefault(span.pieces[0], span.key)
            keys.setdefault((span.pieces[0], span.label), span.key)

        def key_of(item: Any, end: SpanKeys | str) -> Hashable:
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
            *names, label = (find(item, field) if isinstance(field, str) else None for field in link)
            if isinstance(item, list) and all(isinstance(each, str) for each in item) and label in places:
                names[1], label = label, names[1]  # a triple has its label in the middle
            if not has_ids and all(isinstance(name, str) and name in places and not name.isdecimal() for name in names):
                heads, tails = (places[str(name)] for name in names)
                if len(heads) * len(tails) > 1:
                    report.note(AMBIGUOUS_RELATIONS, draft.where, tuple(names))
                head, tail = nearest_pair(heads, tails) or (None, None)
                draft.links.append(DraftRelation(keys[head], keys[tail], str(label or _need(item, link.label))))
                continue
            ends = [key_of(item, end) for end in (link.head, link.tail)]
            is_indexed = isinstance(item, dict) and isinstance(link.head, str)
            named = [path[0] for field in link for path in paths(field)] if is_indexed else item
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
