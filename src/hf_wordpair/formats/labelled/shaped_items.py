"""The entities and relations of one row, in a format that `shapes` describes."""

from bisect import insort
from collections.abc import Hashable, Sequence
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report

from .draft import UNTYPED_LABEL, Draft, DraftEntity, DraftRelation, Tokens, other_keys, whole_number
from .lookup import find, paths
from .name_finding import AMBIGUOUS_RELATIONS, Place, nearest_pair
from .shapes import LinkKeys, Shape, SpanKeys


def is_span(item: Any, keys: SpanKeys) -> bool:
    offsets = (find(item, field) for field in (keys.start, keys.end))
    return all(isinstance(each, int | float) or (isinstance(each, str) and each.isdecimal()) for each in offsets)


def fitting_link(item: Any, shape: Shape) -> LinkKeys | None:
    def has(end: SpanKeys | str) -> bool:
        return is_span(item, end) if isinstance(end, SpanKeys) else find(item, end) is not None

    return next((link for link in shape.links if has(link.head) and has(link.tail)), None)


def _need(item: Any, field: str) -> Any:
    if (value := find(item, field)) is not None:
        return value
    if isinstance(item, dict):
        raise KeyError(field.partition("|")[0])
    raise TypeError(f"{excerpt(item)} is no span")


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


class ItemReader:
    """Fills a draft with its entities, and then with its relations."""

    def __init__(self, shape: Shape, draft: Draft, tokens: Tokens | None, report: Report) -> None:
        self.shape, self.draft, self.tokens, self.report = shape, draft, tokens, report
        self._has_ids = False
        self._keys: dict[Hashable, Hashable] = {}  # by place, and by place and label
        self._places: dict[str, list[Place]] = {}  # by words

    def add_entities(self, items: Sequence[Any]) -> None:
        has_ids = bool(items) and all(find(item, "id") is not None for item in items)
        self._has_ids = self.shape.takes_any_keys and has_ids
        for index, item in enumerate(items):
            span = self._span(item, self.shape.span, _need(item, self.shape.span.label))
            span.key = item["id"] if self._has_ids else index
            if span.label != "O":
                self.draft.spans.append(span)

    def add_relations(self, items: Sequence[Any]) -> None:
        for span in self.draft.spans if items else ():
            insort(self._places.setdefault(self.draft.text[slice(*span.pieces[0])], []), span.pieces[0])
            self._keys.setdefault(span.pieces[0], span.key)
            self._keys.setdefault((span.pieces[0], span.label), span.key)
        for item in items:
            link = fitting_link(item, self.shape) or self.shape.links[-1]
            self.draft.links.append(self._between_names(item, link) or self._between_keys(item, link))

    def _span(self, item: Any, keys: SpanKeys, label: str) -> DraftEntity:
        start, stated = (whole_number(_need(item, field)) for field in (keys.start, keys.end))
        ends = (stated + 1, stated) if self.shape.is_inclusive else (stated, stated + 1)
        quote = find(item, keys.quote)
        quote = " ".join(quote) if isinstance(quote, list) else quote
        quote = quote if isinstance(quote, str) and quote != label else None
        quoted_end = quote and next((end for end in ends if _squeezed(self._at(start, end)) == _squeezed(quote)), None)
        pieces = [(start, quoted_end or ends[0])]
        if self.tokens is None:
            span = DraftEntity(pieces, label, quote=self._at(*pieces[0]) if quoted_end else quote)
        else:
            span = self.tokens.span(pieces, label)
        span.extra = other_keys({"score": find(item, "score")})
        return span

    def _at(self, start: int, end: int) -> str:
        return self.draft.text[start:end] if self.tokens is None else self.tokens.between(start, end)

    def _between_names(self, item: Any, link: LinkKeys) -> DraftRelation | None:
        head, tail, label = (find(item, field) if isinstance(field, str) else None for field in link)
        if isinstance(item, list) and isinstance(label, str) and label in self._places:
            tail, label = label, tail  # a triple has its label in the middle
        if self._has_ids or not (isinstance(head, str) and isinstance(tail, str)) or (head + tail).isdecimal():
            return None
        heads, tails = self._places.get(head, ()), self._places.get(tail, ())
        if len(heads) * len(tails) > 1:
            self.report.note(AMBIGUOUS_RELATIONS, self.draft.where, (head, tail))
        pair = nearest_pair(heads, tails)
        return pair and DraftRelation(self._keys[pair[0]], self._keys[pair[1]], label or _need(item, link.label))

    def _between_keys(self, item: Any, link: LinkKeys) -> DraftRelation:
        relation = DraftRelation(self._key(item, link.head), self._key(item, link.tail), _need(item, link.label))
        if isinstance(item, dict) and isinstance(link.head, str):
            relation.extra = other_keys(item, *(path[0] for field in link for path in paths(field)))
        return relation

    def _key(self, item: Any, end: SpanKeys | str) -> Hashable:
        """An end that is a span of its own becomes an entity, unless there is one at its place."""
        if isinstance(end, str):
            return _need(item, end) if self._has_ids else whole_number(_need(item, end))
        span = self._span(item, end, find(item, end.label) or UNTYPED_LABEL)
        span.key = span.pieces[0], span.label
        if span.key not in self._keys and span.pieces[0] not in self._keys:
            self._keys[span.key] = span.key
            self.draft.spans.append(span)
        return self._keys.get(span.key, self._keys.get(span.pieces[0]))
