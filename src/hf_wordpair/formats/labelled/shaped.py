"""The one reader of the formats in `shapes`."""

from collections.abc import Iterator
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftEntity, Fields, Tokens, as_objects, first_item, other_keys
from .lookup import find, paths
from .shaped_items import ItemReader, fitting_link, is_span
from .shapes import Shape, SpanKeys
from .tagging import parse_tag

_WHOLE_TEXT = "text|sentence|full_text|content"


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
        spans = (key for key in lists if is_span(first_item(as_objects(row[key])), self.shape.span))
        return next(spans, next((key for key in lists if not as_objects(row[key])), lists[0] if lists else None))

    def recognises(self, row: Fields) -> bool:
        shape, text_key = self.shape, self._text_key(row)
        if text_key is None:
            return False
        if not shape.entities:
            return fitting_link(row, shape) is not None
        key = self._entities_key(row)
        first = first_item(as_objects(row[key])) if key else None
        if first is None and shape.takes_any_keys:  # relations alone may give the entities
            link = fitting_link(first_item(as_objects(find(row, shape.relations))), shape)
            return key is None and link is not None and isinstance(link.head, SpanKeys)
        if first is None:
            return bool(shape.is_split) and "text" not in row and (key is not None or text_key != "tokens")
        if shape.is_tagged and find(first, "entity_group|word") is None:
            return False
        if not is_span(first, shape.span) or find(first, shape.span.label) is None:
            return False
        if not shape.is_split or text_key == "tokenized_text" or not isinstance(find(row, _WHOLE_TEXT), str):
            return True
        # The row has its text both whole and split, and its offsets could count either.
        if not shape.takes_any_keys:
            return find(first, "type") is not None or "text" not in row
        start, end, quote = (find(first, field) for field in (shape.span.start, shape.span.end, shape.span.quote))
        return type(start) is type(end) is int and " ".join(map(str, row[text_key][start:end])) == quote

    def parse(self, row: Fields, where: str, report: Report) -> Iterator[Draft]:
        shape = self.shape
        text_key = self._text_key(row) or shape.text.partition("|")[0]
        is_split = shape.is_split or (shape.is_split is None and not isinstance(row[text_key], str))
        tokens = Tokens(row[text_key], where, report) if is_split else None
        draft = Draft(where, row[text_key] if tokens is None else tokens.text, [], is_pair=not shape.entities)
        key = self._entities_key(row)
        relations_key = next((name for (name,) in paths(shape.relations) if row.get(name)), "relations")
        if key is None and shape.entities and not (shape.takes_any_keys and row.get(relations_key)):
            if find(row, shape.entities) is not None:
                raise TypeError(f"{excerpt(find(row, shape.entities))} is no list of entities")
            report.note(UNLABELLED, where)
            return
        used = [text_key, key or "", relations_key, *shape.unused, *shape.renamed]
        if draft.is_pair:
            link = fitting_link(row, shape) or shape.links[0]
            used += [path[0] for field in (*link.head, *link.tail, link.label) for path in paths(field)]
        items = ItemReader(shape, draft, tokens, report)
        items.add_entities(as_objects(row[key]) if key else [])
        items.add_relations([row] if draft.is_pair else as_objects(row.get(relations_key)) or [])
        draft.spans = _joined_tokens(draft) if shape.is_tagged else draft.spans
        draft.extra = other_keys({new: row.get(old) for old, new in shape.renamed.items()}) | other_keys(row, *used)
        yield draft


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
