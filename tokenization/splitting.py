"""From a text to its words, sentences and blocks. Training, extraction and `check` all split through here."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from .layout import Block, split_blocks
from .sentences import find_bound_stops, sentence_ends
from .words import split_words

# So many characters on one side of an edge inside a word stand for it: enough for an ending, too few for a name.
AFFIX_CHARACTERS = 3


class SplitText(NamedTuple):
    """For each word, its offsets in the untouched text and its spelling; for each block, its sentences' words."""

    offsets: list[tuple[int, int]]
    words: list[str]
    blocks: list[list[range]]


@dataclass(frozen=True)
class TextRules:
    """What the training data showed about its texts. The defaults are those of formats 1 to 3, which saved none.

    Args:
        hides_markdown: whether Markdown's marks and link targets are kept from the encoder.
        doubles_bound_stops: whether a full stop that pre-split text leaves on a word is read as two, so that the
            model can tell that it belongs to an entity there. CoNLL04 has both `Kosovo.` and `Pemex .`.
        suffixes, prefixes: what follows an entity's end, or precedes its start, inside a word. See `affixes_at`.
    """

    hides_markdown: bool = True
    doubles_bound_stops: bool = True
    suffixes: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()

    @property
    def splits_words(self) -> bool:
        return bool(self.suffixes or self.prefixes)

    @cached_property
    def _affixes(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.prefixes), frozenset(self.suffixes)

    def inner_edges(self, word: str) -> list[int]:
        """Return the places in a word that look like those where an entity of the training data started or ended."""
        if not self.splits_words:
            return []
        prefixes, suffixes = self._affixes
        sides = ((at, *affixes_at(word, at)) for at in range(1, len(word)))
        return [at for at, before, after in sides if before in prefixes or after in suffixes]

    def split(self, text: str) -> SplitText:
        result = SplitText([], [], [])
        for block in split_blocks(text, self.hides_markdown):
            if spans := split_words(block.text):
                self._add(block, spans, result)
        return result

    def _add(self, block: Block, spans: list[tuple[int, int]], result: SplitText) -> None:
        text, first = block.text, len(result.words)
        cuts = sorted({0, len(spans), *(bisect_left(spans, (end, 0)) for end in sentence_ends(text))})
        result.blocks.append([range(first + start, first + stop) for start, stop in pairwise(cuts)])
        result.words.extend([text[start:end] for start, end in spans])
        result.offsets.extend(block.origins_of(spans))
        for sentence in result.blocks[-1] if self.doubles_bound_stops else ():
            start, end = spans[sentence[0] - first][0], spans[sentence[-1] - first][1]
            for stop in find_bound_stops(text[start:end]):
                result.words[first + bisect_left(spans, (start + stop, 0))] = ".."


def affixes_at(word: str, at: int) -> tuple[str, str]:
    """Return the few characters before and after a place in a word. Fewer than usual means that the word ends there.

    >>> affixes_at("Oslossa", 4), affixes_at("Oslon", 4)
    (('slo', 'ssa'), ('slo', 'n'))
    """
    return word[max(at - AFFIX_CHARACTERS, 0) : at], word[at : at + AFFIX_CHARACTERS]
