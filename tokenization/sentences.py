"""Sentence boundaries, found cautiously: a missed one costs little, a false one can cut an entity or a relation."""

from collections.abc import Iterator

import regex

_ABBREVIATIONS = (
    "adm al ala approx apr ariz assn aug ave blvd brig bros ca calif capt cf cmdr co col colo conn corp dec dept dr "
    "drs eq eqs esq feb fig figs fla fr ft ga gen gov hon inc jan jr kan ky lt ltd maj md messrs mich minn mr mrs ms "
    "mt nev nos nov oct okla pp pres prof pvt ref refs rep reps resp rev sec sen sens sep sept sgt sp spp sr st ste "
    "subsp supt tenn tex univ va var viz vol vs wis wt"
)
_ENDS_IN_ABBREVIATION = regex.compile(
    rf"(?<![\p{{L}}\p{{N}}'’°])(?:[\p{{Lu}}\p{{Ll}}]|No|Ph\.D|(?i:{_ABBREVIATIONS.replace(' ', '|')}))\s?$"
)
_CLOSERS = r"""["'”’»)\]」』]{0,3}"""
_BOUNDARY = regex.compile(
    rf"[。！？।؟]{_CLOSERS}(?![。！？])"
    # Before a small letter, a stop counts only where it is set apart, as in pre-split text.
    rf"|(?P<stop>[.!?]){_CLOSERS}(?: ;(?= [^\p{{Ll}}]))?(?=\s++[^\p{{Ll}}.,;:!?)\]]|\s*+$|(?<=[^.] \.) \p{{Ll}})"
)
# After an abbreviation, one of these shows that its stop also ends the sentence.
_OPENERS = (
    "A After Although An And As At Before But By During For He Her His However If In It Its Meanwhile On She Since "
    "That The Their There These They This Those We When While"
)
OPENS_SENTENCE = regex.compile(rf"""\s*+(?:["“]|` ?` ?)?(?:{_OPENERS.replace(" ", "|")})(?=,|'s| \w| ,| 's)""")
_SPLIT_DECIMAL = regex.compile(r"(?<=\d )\. \d")
_DETACHED_MARK = regex.compile(r"(?:\S [,.)]|\. ;)(?!\S)")  # French sets every semicolon apart
_ATTACHED_COMMA = regex.compile(r"\w,\s")
_ATTACHED_STOP = regex.compile(r"(?<=\w)\.(?!\S)")


def sentence_ends(text: str) -> Iterator[int]:
    """Yield the offset after each mark that ends a sentence, in a text without line breaks."""
    for match in _BOUNDARY.finditer(text):
        at = match.start()
        is_doubtful = match["stop"] == "." and (_ends_abbreviation(text, at) or _SPLIT_DECIMAL.match(text, at))
        if not is_doubtful or OPENS_SENTENCE.match(text, match.end()):
            yield match.end()


def find_bound_stops(sentence: str) -> list[int]:
    """Return the offsets of the full stops that a pre-split sentence leaves on a word that is no abbreviation.

    Where all other punctuation is set apart, such a stop is part of its token, and so of any entity that ends there.
    """
    if _ATTACHED_COMMA.search(sentence) or not _DETACHED_MARK.search(sentence):
        return []
    stops = (match.start() for match in _ATTACHED_STOP.finditer(sentence))
    return [stop for stop in stops if not _ends_abbreviation(sentence, stop)]


def _ends_abbreviation(text: str, stop: int) -> bool:
    return bool(_ENDS_IN_ABBREVIATION.search(text[max(stop - 9, 0) : stop]))
