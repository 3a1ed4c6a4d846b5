"""The word splitter that training and extraction share."""

import regex

# A longer run is cut, so that a text with no spaces still falls into windows.
MAX_WORD_CHARACTERS = 64

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_JOINER = r"[\u00ad\u200c\u200d]"
_WORD = regex.compile(
    rf"[a-zA-Z0-9]{{1,{MAX_WORD_CHARACTERS}}}+(?![^\x00-\x7f])"  # the commonest case of the next, twice as fast
    rf"|{_LETTER}(?:{_LETTER}|\p{{M}}|{_JOINER}(?={_LETTER})){{0,{MAX_WORD_CHARACTERS - 1}}}"
    r"|[^\s\p{Cc}\p{Cf}\p{Cs}]\p{M}{0,8}",
    regex.VERSION1,
)


def split_words(text: str) -> list[tuple[int, int]]:
    """Return each word's offsets. A word is a run of letters and digits, or any other visible character.

    >>> split_words("Norvia, Oslo")
    [(0, 6), (6, 7), (8, 12)]
    """
    return [match.span() for match in _WORD.finditer(text, concurrent=False)]
