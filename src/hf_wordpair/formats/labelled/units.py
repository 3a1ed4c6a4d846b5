"""What a tool's offsets count, and how to tell from the text where a file does not store each span's words."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

import regex

from hf_wordpair.tokenization.words import split_words

from .draft import Draft

Counting = dict[int, int]  # an offset as the file counts it -> the offset in code points

_GRAPHEME = regex.compile(r"\X")
# doccano's splitter is older than the rule that keeps an Indic conjunct whole.
_WITHIN_A_CONJUNCT = regex.compile(r"(?<=[\p{M}\u200d])(?=\p{InCB=Consonant})")


def _grapheme_widths(text: str) -> list[int]:
    widths = [1] * len(text)
    for cluster in _GRAPHEME.finditer(text):
        if len(cluster[0]) > 1:
            parts = _WITHIN_A_CONJUNCT.split(cluster[0])
            widths[slice(*cluster.span())] = [width for part in parts for width in [0] * (len(part) - 1) + [1]]
    return widths


# For each unit, how far each code point moves the offset.
OFFSET_UNITS: dict[str, Callable[[str], list[int]]] = {
    "codepoints": lambda text: [1] * len(text),
    "utf16": lambda text: [1 + (character > "\uffff") for character in text],
    "utf8": lambda text: [len(character.encode(errors="surrogatepass")) for character in text],
    "graphemes": _grapheme_widths,
}


def counting(text: str, unit: str, line_end: int | None = None, first: int = 0) -> Counting:
    widths = OFFSET_UNITS[unit](text)
    if line_end is not None:
        for index, character in enumerate(text):
            if character == "\n":
                widths[index] = line_end - (text[index - 1 : index] == "\r")
    # Backwards, so that an offset that two positions share names the earlier one.
    return dict(zip(reversed([*accumulate(widths, initial=first)]), range(len(text), -1, -1), strict=True))


def settle_units(drafts: Sequence[Draft], asked: str | None) -> None:
    """Leave one unit to each draft of one file: the one asked for, or that in which most edges fall between words."""
    misses = [{} if asked else _misses(draft) for draft in drafts]
    totals: Counter[str] = Counter()
    for each in misses:
        totals.update({unit: count for unit, (count, _) in each.items()})
    for draft, each in zip(drafts, misses, strict=True):
        if not each:
            draft.units = (asked or draft.units[0],)
        elif len(draft.units) == 1:
            if each["utf16"][0] < each["codepoints"][0]:
                raise _undecided(draft, "seem to count UTF-16 units, in which an emoji counts twice", list(each))
        else:
            best = [unit for unit in each if totals[unit] == min(map(totals.__getitem__, each))]
            if "graphemes" not in best:  # labels that a script imported can lie beside those of a browser
                best = [unit for unit in each if unit != "graphemes" and not each[unit][0] and each[best[0]][0]] or best
            if len({each[unit][1] for unit in best}) > 1:
                raise _undecided(draft, "may count UTF-16 units or graphemes, and the words do not show which", best)
            draft.units = (best[0],)


def _misses(draft: Draft) -> dict[str, tuple[int, tuple[int, ...]]]:
    """Return for each unit how badly the edges fit, and where they fall. Return nothing if the unit is no question."""
    text, is_plain = draft.text, draft.units == ("codepoints",)
    edges = [edge for span in draft.spans if span.quote is None for edge in span.pieces[0]]
    if not edges or not isinstance(text, str) or (text.isascii() and "\r" not in text):
        return {}
    if "graphemes" not in draft.units and max(text) <= "\uffff":
        return {}
    places = {}
    for unit in ("codepoints", "utf16") if is_plain else draft.units:
        counted = counting(text, unit)
        places[unit] = tuple(counted.get(edge, -1) for edge in edges)
    if len(set(places.values())) == 1:
        return {}
    words = split_words(text)
    bounds = {start for start, _ in words}, {end for _, end in words}

    def miss(index: int, place: int) -> int:
        is_beside_a_space = any(map(str.isspace, text[max(place - 1, 0) : place + 1]))
        return 4 if place < 0 else 0 if place in bounds[index % 2] else 1 if is_beside_a_space else 2

    return {unit: (sum(map(miss, range(len(edges)), found, strict=True)), found) for unit, found in places.items()}


def _undecided(draft: Draft, doubt: str, units: list[str]) -> ValueError:
    choices = " or ".join(f"--offset_unit {unit}" for unit in sorted(units, reverse=True))
    return ValueError(f"{draft.where}: the offsets {doubt}; say what they count with {choices}")
