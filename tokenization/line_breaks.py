"""Tell a line that was only wrapped from one that ends something: a heading, a name, a sentence without a stop.

Wrapping leaves a line too full for the next word. So does a list of names of like length, so the lines around must also
read as running prose. Only lines nearby count.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from .sentences import OPENS_SENTENCE, sentence_ends
from .words import UNSPACED

# So many lines on either side count, or if they are narrow, as many as hold so many characters.
_NEARBY_LINES, _NEARBY_CHARACTERS, _MOST_NEARBY_LINES = 6, 400, 24
# Letters differ in width on a page, and people who wrap by hand do not count.
_FULL_SHARE, _FULL_SHARE_IN_PROSE = 0.87, 0.7
_SURE_EVIDENCE = 3
# Below this width, names and list items look as full as wrapped lines do.
_LEAST_PROSE_WIDTH = 24

_LEADING_WORDS = (
    "a an and as at between but by for from in into its of on or than that the their to which with "
    "de del della der des di die do du el en et la le les los och og und van von y"
)
_ENDS_OPEN = regex.compile(rf"(?:(?<!\S)(?:{_LEADING_WORDS.replace(' ', '|')}|[(\[&])|\w[-‐/])$")
_STARTS_SMALL = regex.compile(r"""["'“‘(\[]?(?!\S*(?:@|://)|www\.)\p{Ll}(?!\p{Lu})|[,.;:)\]%，。、]""")
_STARTS_LARGE = regex.compile(r"\W*[\p{Lu}\p{N}]")
_FIRST_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]*")
_MAY_WRAP = regex.compile(rf"[\s{UNSPACED}]")
_FIELD = regex.compile(r"\p{Lu}[\w-]*(?: [\w-]+){0,2}:\s")


class _Break(NamedTuple):
    """What the two lines at one break show."""

    reach: int  # the first line's width, had it taken the next word
    follows_stop: bool
    is_open: bool  # the first line ends in a word such as "the"
    follows_comma: bool
    precedes_small: bool  # the second line starts with a small letter, or with closing punctuation
    precedes_capital: bool
    precedes_opener: bool  # such as "The" or "She"
    has_inner_stop: bool
    precedes_stop: bool  # a sentence ends somewhere in the second line
    width_after: int
    parts_fields: bool  # both lines are like "Name: value"


def find_wraps(lines: Sequence[str], widths: Sequence[int]) -> list[bool]:
    """Return, for each break between lines that are not blank, whether the text runs on across it.

    Args:
        lines: without indents, markers and outer spaces.
        widths: the lengths of the lines as they are written.
    """
    lines = [line.rstrip(" '\"") or line for line in lines]  # pre-split text sets closing quotes apart from the stop
    stops = [list(sentence_ends(line)) for line in lines]
    breaks = [
        _Break(
            reach=widths[at] + 1 + len(_FIRST_WORD.match(after)[0]),  # type: ignore[index]
            follows_stop=stops[at][-1:] == [len(before)],
            is_open=bool(_ENDS_OPEN.search(before[-10:])),
            follows_comma=before.endswith((",", "，", "、")),
            precedes_small=bool(_STARTS_SMALL.match(after)),
            precedes_capital=after[0].isupper(),
            precedes_opener=bool(OPENS_SENTENCE.match(after)),
            width_after=widths[at + 1],
            has_inner_stop=any(stop < len(before) for stop in stops[at]),
            precedes_stop=bool(stops[at + 1]),
            parts_fields=bool(_FIELD.match(before) and _FIELD.match(after)),
        )
        for at, (before, after) in enumerate(pairwise(lines))
    ]
    # One long word, or a link, overruns any width.
    margins = [
        width if _MAY_WRAP.search(line) and "://" not in line else 0 for line, width in zip(lines, widths, strict=True)
    ]

    wraps: list[bool] = []
    began_large = False
    for at, each in enumerate(breaks):
        if not at or not wraps[-1] or breaks[at - 1].follows_stop:
            began_large = False
        began_large = began_large or each.has_inner_stop or bool(_STARTS_LARGE.match(lines[at]))
        width = max(margins[max(at - _NEARBY_LINES, 0) : at + _NEARBY_LINES + 2])
        count = min(max(_NEARBY_CHARACTERS // (width + 1), _NEARBY_LINES), _MOST_NEARBY_LINES)
        first, last = max(at - count, 0), at + count + 1
        width = max(margins[first : last + 1])
        if each.parts_fields:
            wraps.append(False)
        elif not each.follows_stop and _leaves_a_sentence_open(breaks[at:last], lines[at], began_large):
            wraps.append(True)
        else:
            evidence = _evidence_of_prose(breaks[first:last], width) - _SURE_EVIDENCE * each.precedes_opener
            is_sure = evidence >= _SURE_EVIDENCE and not each.follows_stop
            wraps.append(evidence > 0 and each.reach > (_FULL_SHARE_IN_PROSE if is_sure else _FULL_SHARE) * width)
    return wraps


def _leaves_a_sentence_open(onwards: Sequence[_Break], line: str, began_large: bool) -> bool:
    """Whatever the widths, the words can show that a sentence goes on, as where each clause has a line."""
    if onwards[0].is_open or (onwards[0].follows_comma and line.count(" ") >= 4):
        return True
    if not (began_large and onwards[0].precedes_small):
        return False
    for each in onwards:
        if not (each.precedes_small or each.is_open or each.follows_comma):
            break
        if each.precedes_stop:
            return True
    return False


def _evidence_of_prose(nearby: Sequence[_Break], width: int) -> float:
    """Weigh the breaks that fall within sentences against those that someone chose."""
    is_no_list = width >= _LEAST_PROSE_WIDTH or any(each.has_inner_stop or each.precedes_stop for each in nearby)
    evidence = 0.0
    for each in nearby:
        is_within = each.is_open or (is_no_list and (each.precedes_small or each.follows_comma))
        if each.follows_stop:
            evidence -= 0.25
        elif is_within and each.reach > _FULL_SHARE_IN_PROSE * width:
            evidence += 2
        elif each.reach <= _FULL_SHARE * width:
            evidence -= 1
        else:
            is_last_of_a_paragraph = each.precedes_stop and each.width_after < _FULL_SHARE_IN_PROSE * width
            evidence += each.has_inner_stop + is_last_of_a_paragraph + 0.4 * each.precedes_stop
            evidence -= 0.3 * each.precedes_capital
    return evidence
