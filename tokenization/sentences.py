"""Sentence boundaries, found cautiously: a missed one costs little, a false one can cut an entity or a relation."""

from bisect import bisect_left
from collections.abc import Sequence

import regex

_ABBREVIATIONS = (
    "adm al ala approx apr ariz assn aug ave blvd brig bros ca calif capt cf cmdr co col colo conn corp dec dept dr "
    "drs eq eqs esq feb fig figs fla fr ft ga gen gov hon inc jan jr kan ky lt ltd maj md messrs mich minn mr mrs ms "
    "mt nev nos nov oct okla pp pres prof pvt ref refs rep reps resp rev sec sen sens sep sept sgt sp spp sr st ste "
    "subsp supt tenn tex univ va var viz vol vs wis wt"
)
_ENDS_IN_ABBREVIATION = regex.compile(
    rf"(?<![\p{{L}}\p{{N}}'’°])(?:\p{{L}}|No|Ph\.D|(?i:{_ABBREVIATIONS.replace(' ', '|')}))\s?$"
)
_CLOSERS = r"""["'”’»)\]」』]{0,3}"""
_BOUNDARY = regex.compile(
    r"(?P<paragraph>\n[^\S\n]*+\n|[\f\u2029])"
    rf"|[。！？।؟]{_CLOSERS}(?![。！？])"
    # Before a small letter, a stop counts only at the end of a line or set apart, as in pre-split text.
    rf"|(?P<stop>[.!?]){_CLOSERS}(?=\s++[^\p{{Ll}}.,;:!?)\]]|\r?\n|(?<=[^.] \.) \p{{Ll}})"
)
_SPLIT_DECIMAL = regex.compile(r"(?<=\d )\. \d")
_DETACHED_MARK = regex.compile(r"\S [,.;)](?!\S)")
_ATTACHED_COMMA = regex.compile(r"\w,\s")
_ATTACHED_STOP = regex.compile(r"(?<=\w)\.(?!\S)")


def split_sentences(text: str, words: Sequence[tuple[int, int]]) -> list[range]:
    """Return the indices into `words` of each sentence. Every word is in exactly one."""
    cuts = {0, len(words)}
    for match in _BOUNDARY.finditer(text):
        at = match.start()
        if match["stop"] == "." and (_ends_abbreviation(text, at) or _SPLIT_DECIMAL.match(text, at)):
            continue
        cuts.add(bisect_left(words, (match.end(), 0)))
    ordered = sorted(cuts)
    return list(map(range, ordered, ordered[1:]))


def find_bound_stops(text: str) -> list[int]:
    """Return the offsets of the full stops that a pre-split text leaves on a word that is no abbreviation.

    Ordinary text has none. Where all other punctuation is set apart, such a stop is part of its token,
    and so of any entity that ends in that token.
    """
    if _ATTACHED_COMMA.search(text) or not _DETACHED_MARK.search(text):
        return []
    return [match.start() for match in _ATTACHED_STOP.finditer(text) if not _ends_abbreviation(text, match.start())]


def _ends_abbreviation(text: str, stop: int) -> bool:
    return bool(_ENDS_IN_ABBREVIATION.search(text[max(stop - 9, 0) : stop]))
