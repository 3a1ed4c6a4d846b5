"""What a reader hands over: a text's labels as the file states them, before any check."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import regex

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report
from hf_wordpair.tokenization.words import UNSPACED

Fields = dict[str, Any]

UNTYPED_LABEL = "Entity"

_UNSPACED = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]")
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
    task: Hashable = None  # drafts that share a task and a text are rival answers
    version: str = ""  # when the task last changed; the latest rival wins, and then the last
    is_withdrawn: bool = False  # a version of a task that has no answer, and so cancels earlier ones
    is_pair: bool = False  # judges one pair of entities, and other drafts of this text may judge others
    fault: str = ""  # why the task is of no use, which is an error only where it is common
    may_be_stale: bool = False  # the tool lets a text change after it is labelled
    maybe_unlabelled: bool = False  # the tool writes "no entities" and "not looked at" alike
    units: tuple[str, ...] = ("codepoints",)  # what the tool's offsets may count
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
    item = first_item(as_objects(value))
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


def as_objects(value: Any) -> Any:
    """`datasets` stores a `Sequence` of objects as an object of lists."""
    columns = list(value.values()) if isinstance(value, dict) else []
    if columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, values, strict=True)) for values in zip(*columns, strict=True)]
    return value


def are_characters(tokens: Sequence[str]) -> bool:
    """Tell whether text is given a character a token. A number or a Latin word is at times kept whole."""
    longer = [token for token in tokens if len(token) > 1]
    if 2 * len(longer) > len(tokens):
        return False
    if " " in tokens and len(longer) <= 0.1 * len(tokens):
        return True
    unspaced = len(_UNSPACED.findall("".join(tokens)))
    is_segmented = sum(not token.isascii() for token in longer) > 0.05 * len(tokens)
    return not is_segmented and (3 * unspaced > len(tokens) or bool(unspaced and not longer))


class Tokens:
    """A pre-split text, joined with single spaces unless its tokens are characters or are said to be `unspaced`."""

    def __init__(
        self,
        tokens: Sequence[str],
        where: str,
        report: Report,
        by_character: bool | None = None,
        unspaced: Sequence[bool] = (),
    ) -> None:
        if not isinstance(tokens, list | tuple) or not all(isinstance(token, str) for token in tokens):
            raise ValueError(f"the tokens must be a list of strings, not {excerpt(tokens)}")
        escaped = sum(map(_BRACKETS.__contains__, tokens))
        report.note("repaired: brackets spelled as -LRB- and the like", where, count=escaped)
        self._words = words = [_BRACKETS.get(token) or token for token in tokens] if escaped else tokens
        if are_characters(words) if by_character is None else by_character:
            unspaced = [not _are_latin_words(*pair) for pair in pairwise([*words, ""])]
        if any(unspaced):
            spaced = [word if joined else f"{word} " for word, joined in zip(words, unspaced, strict=True)]
            self._starts = [0, *accumulate(map(len, spaced))]
            self.text = "".join([*spaced[:-1], words[-1]])
        else:
            self.text, self._starts = " ".join(words), [0, *accumulate(len(word) + 1 for word in words)]

    def __len__(self) -> int:
        return len(self._words)

    def between(self, start: int, end: int) -> str:
        return " ".join(self._words[start:end])

    def span(self, ranges: list[tuple[int, int]], label: str, key: Hashable = None) -> DraftEntity:
        """Return the span over ranges of tokens, end exclusive."""
        for start, end in ranges:
            if not 0 <= start < end <= len(self):
                raise ValueError(
                    f"the {excerpt(label)} entity from token {start} to just before token {end} is empty or lies "
                    f"outside the {len(self)} tokens; check whether the file's ends are inclusive, or count characters"
                )
        pieces = [(self._starts[start], self._starts[end - 1] + len(self._words[end - 1])) for start, end in ranges]
        return DraftEntity(pieces, label, key, quote=" ".join(self.text[start:end] for start, end in pieces))


def _are_latin_words(first: str, second: str) -> bool:
    return len(first) > 1 and len(second) > 1 and (first + second).isascii() and first.isalpha() and second.isalpha()
