"""What a reader hands over: a text's labels as the file states them, before any check."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

Fields = dict[str, Any]

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


@dataclass(slots=True)
class DraftEntity:
    pieces: list[tuple[int, int]]  # more than one where the span may be discontinuous
    label: str
    key: Hashable = None  # the name by which links refer to it
    quote: str | None = None  # its text, where the file stores that
    extra: Fields = field(default_factory=dict)
    where: str = ""  # where it has a line of its own


@dataclass(slots=True)
class DraftRelation:
    head: Hashable
    tail: Hashable
    label: str
    extra: Fields = field(default_factory=dict)
    where: str = ""


@dataclass(slots=True)
class Draft:
    where: str
    text: str
    spans: list[DraftEntity]
    links: list[DraftRelation] = field(default_factory=list)
    extra: Fields = field(default_factory=dict)
    task: Hashable = None  # drafts that share a task are rival answers, and the last one wins
    maybe_unlabelled: bool = False  # the tool writes "no entities" and "not looked at" alike
    maybe_utf16: bool = False  # the tool runs in a browser, which counts an emoji twice
    had_byte_order_mark: bool = False

    @property
    def looks_unlabelled(self) -> bool:
        return self.maybe_unlabelled and not self.spans and not self.links


def other_keys(row: Fields, *used: str) -> Fields:
    """Return the keys that pass through to the record."""
    return {
        key: value
        for key, value in row.items()
        if key not in used and (value is not None or key not in ("id", "document", "score"))
    }


def is_labelled(row: Fields, key: str, where: str, report: Report) -> bool:
    """Tell whether the row has its list of labels, be it empty, and count the row if not."""
    if row.get(key) is None:
        report.note(UNLABELLED, where)
    return row.get(key) is not None


def first_item(value: object) -> Any:
    return value[0] if isinstance(value, list | tuple) and value else None


def first_has(value: object, key: str) -> bool:
    """Tell whether the value is a list of objects with this key."""
    item = first_item(value)
    return isinstance(item, dict) and key in item


def whole_number(value: Any) -> int:
    """Return an offset or index. Tables with mixed columns store 3 as 3.0 or "3"."""
    if type(value) is int:
        return value
    if (isinstance(value, float) and value.is_integer()) or (isinstance(value, str) and value.isdecimal()):
        return int(value)
    raise ValueError(f"{excerpt(value)} stands where an offset or index, a whole number, belongs")


def piece(start: Any, end: Any) -> list[tuple[int, int]]:
    return [(whole_number(start), whole_number(end))]


class Tokens:
    """A pre-split text, joined with single spaces unless its tokens are characters."""

    def __init__(self, tokens: Sequence[str], where: str, report: Report, separator: str = " ") -> None:
        if not isinstance(tokens, list | tuple) or not all(isinstance(token, str) for token in tokens):
            raise ValueError(f"the tokens must be a list of strings, not {excerpt(tokens)}")
        escaped = sum(map(_BRACKETS.__contains__, tokens))
        report.note("repaired: brackets spelled as -LRB- and the like", where, count=escaped)
        words = [_BRACKETS.get(token) or token for token in tokens] if escaped else tokens
        self.text, self._gap = separator.join(words), len(separator)
        self._starts = [0, *accumulate(len(word) + self._gap for word in words)]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def span(self, ranges: list[tuple[int, int]], label: str, key: Hashable = None) -> DraftEntity:
        """Return the span over ranges of tokens, end exclusive."""
        for start, end in ranges:
            if not 0 <= start < end <= len(self):
                raise ValueError(
                    f"the {excerpt(label)} entity from token {start} to just before token {end} is empty or lies "
                    f"outside the {len(self)} tokens; check whether the file's end offsets are inclusive"
                )
        pieces = [(self._starts[start], self._starts[end] - self._gap) for start, end in ranges]
        return DraftEntity(pieces, label, key, quote=" ".join(self.text[start:end] for start, end in pieces))
