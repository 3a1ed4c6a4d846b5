"""Cut words into the parts at whose edges an entity may start or end, for languages that attach things to names."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tokenizers import Encoding, Tokenizer

_WORD_START_MARKS = "▁Ġ"


class WordPart(NamedTuple):
    start: int
    end: int
    pieces: list[int]


def cut_word(word: str, encoding: Encoding, edges: Sequence[int], encoder: Tokenizer) -> list[WordPart]:
    """Cut a word at the given edges, and wherever the encoder does: that finds the ones that training never saw.

    The `encoding` is of the word after a space. Its tokens are kept, except for one that an edge falls inside.
    """
    parts = []
    for start, end, pieces in _tokens_by_characters(word, encoding):
        if inside := [edge for edge in edges if start < edge < end]:
            cuts = pairwise([start, *inside, end])
            parts += [WordPart(*cut, _encode_part(word[slice(*cut)], cut[0] > 0, encoder)) for cut in cuts]
        else:
            parts.append(WordPart(start, end, pieces))
    return parts


def _tokens_by_characters(word: str, encoding: Encoding) -> list[WordPart]:
    """Tokens that share a character, as bytes do, stay together. So do a letter and its accents."""
    starts: list[int] = [0]
    groups: list[list[int]] = [[]]
    reached = 0
    for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
        at = start - 1
        if 0 < reached <= at < len(word) and not unicodedata.category(word[at]).startswith("M"):
            starts.append(at)
            groups.append([])
        groups[-1].append(piece)
        reached = max(reached, end - 1)
    return list(map(WordPart, starts, [*starts[1:], len(word)], groups))


def _encode_part(part: str, continues: bool, encoder: Tokenizer) -> list[int]:
    encoding = encoder.encode(f" {part}", add_special_tokens=False)
    if not continues or not encoding.ids:
        return encoding.ids
    # Vocabularies mark either the token that starts a word, or those that go on.
    first = encoding.tokens[0]
    inner = (getattr(encoder.model, "continuing_subword_prefix", None) or "") + first.lstrip(_WORD_START_MARKS)
    if not inner:
        return encoding.ids[1:]
    inner_id = encoder.token_to_id(inner)
    return encoding.ids if inner_id is None else [inner_id, *encoding.ids[1:]]
