"""Labels from lists of names and from regular expressions."""

from collections.abc import Callable, Iterator
from typing import Any
from unicodedata import normalize

import regex

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.modeling.records import Entity
from hf_wordpair.tokenization.splitting import TextRules
from hf_wordpair.tokenization.words import UNSPACED, split_words

Found = tuple[int, int, str]

# For one expression and each 100,000 characters of a text.
SECONDS_TO_MATCH = 2

_LETTER = rf"(?![{UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}]"
_NOT_INSIDE_A_WORD = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_RULES = TextRules(doubles_bound_stops=False)
_LABEL = ""  # in a branch of the tree, the key of the name that ends there. No word is empty


class Patterns:
    """Finds whole words only. Of two matches that overlap, the longer stands; of two alike, the one added first.

    Names are a tree of words, so a text takes as long with many as with few.
    """

    def __init__(self, ignore_case: bool = False) -> None:
        self.ignore_case = ignore_case
        self.finders: list[Callable[[str], Iterator[Found]]] = []
        self._trees: dict[bool, dict[str, Any]] = {}  # by whether they ignore case
        self._expressions: list[tuple[regex.Pattern[str], str, str]] = []

    def add_name(self, name: str, label: str, ignore_case: bool = False) -> str:
        """Return the name's label, which is that of an earlier copy if there is one."""
        ignore_case |= self.ignore_case
        if not (words := split_words(name)):
            raise ValueError(f"the name {excerpt(name)} has no word")
        branch = self._trees.setdefault(ignore_case, {})
        for start, end in words:
            branch = branch.setdefault(_spelling(name[start:end], ignore_case), {})
        return branch.setdefault(_LABEL, label)

    def add_expression(self, expression: str, label: str) -> None:
        flags = regex.POSIX | (regex.IGNORECASE if self.ignore_case else 0)  # POSIX takes the longest alternative
        try:
            regex.compile(expression)
            whole = regex.compile(f"{_NOT_INSIDE_A_WORD}(?:{expression}){_NOT_INSIDE_A_WORD}", flags)
        except regex.error as error:
            raise ValueError(f"{excerpt(expression)} is not a regular expression: {error}") from None
        self._expressions.append((whole, expression, label))

    def __call__(self, text: str) -> list[Entity]:
        found = [*self.names_in(text), *self._matches_in(text), *(each for find in self.finders for each in find(text))]
        taken, kept = bytearray(len(text)), []
        for start, end, label in sorted(found, key=lambda each: (each[0] - each[1], each[0])):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                kept.append((start, end, label))
        return [
            {"start": start, "end": end, "label": label, "text": text[start:end]} for start, end, label in sorted(kept)
        ]

    def names_in(self, text: str) -> Iterator[Found]:
        """A name may wrap over a line's end, but does not reach from one list item or cell into the next."""
        if not self._trees:
            return
        offsets, words, blocks = _RULES.split(text)
        for ignore_case, tree in self._trees.items():
            spelled = [_spelling(word, ignore_case) for word in words]
            for block in blocks:
                for first in range(block[0].start, block[-1].stop):
                    branch, last = tree, first
                    while last < block[-1].stop and (branch := branch.get(spelled[last], {})):
                        if _LABEL in branch:
                            yield offsets[first][0], offsets[last][1], branch[_LABEL]
                        last += 1

    def _matches_in(self, text: str) -> Iterator[Found]:
        for whole, expression, label in self._expressions:
            try:
                for match in whole.finditer(text, timeout=SECONDS_TO_MATCH * (1 + len(text) / 100_000)):
                    if bare := match[0].strip():
                        start = match.start() + match[0].index(bare)
                        yield start, start + len(bare), label
            except TimeoutError:
                raise ValueError(f"{excerpt(expression)} takes too long on this text; simplify it") from None


def _spelling(word: str, ignore_case: bool) -> str:
    word = word if word.isascii() else normalize("NFC", word).replace("’", "'")
    return word.casefold() if ignore_case else word
