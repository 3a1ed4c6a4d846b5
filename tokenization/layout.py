"""From a text as it is laid out to its blocks: headings, paragraphs, list items and table cells, each on one line."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple
from unicodedata import normalize

import regex

from .line_breaks import find_wraps
from .markdown_marks import BULLET, CLOSING_HASHES, FRONT_MATTER, HEADING, NO_TEXT, NUMBER, QUOTE, inline_marks

Stretch = tuple[int, int]

# A list goes on if its next marker comes within so many lines.
_NEARBY_LINES = 12

_LINE = regex.compile(r"(?P<line>[^\r\n\f\v\x85\u2028\u2029]*+)(?:\r*+\n|[\r\v\x85\u2028]|(?P<page>[\f\u2029])|\Z)")
_HAS_LAYOUT = regex.compile(r"[\r\n\f\v\x85\u2028\u2029]|^\s*+[^\w\s\"(`']")
_CELL_EDGE = regex.compile(r"(?<!\\)[|│║]|\t|<br ?/?>")
_WIDE_GAP = regex.compile(r"(?<=\S) {3,}+(?=\S)")


class Block(NamedTuple):
    """Text as the model reads it. From each of its `starts` on, it is a copy of the original from one of `origins`."""

    text: str
    starts: list[int]
    origins: list[int]

    def origin(self, start: int, end: int) -> Stretch:
        first, last = bisect_right(self.starts, start) - 1, bisect_right(self.starts, end - 1) - 1
        return start - self.starts[first] + self.origins[first], end - self.starts[last] + self.origins[last]

    def origins_of(self, spans: list[Stretch]) -> list[Stretch]:
        if len(self.origins) > 1:
            return [self.origin(*span) for span in spans]
        shift = self.origins[0]
        return [(start + shift, end + shift) for start, end in spans] if shift else spans

    def without(self, marks: Sequence[Stretch]) -> "Block":
        if not marks:
            return self
        kept: list[Stretch] = []
        for start, end in zip(
            [0, *(end for _, end in marks)], [*(start for start, _ in marks), len(self.text)], strict=True
        ):
            inner = self.starts[bisect_right(self.starts, start) : bisect_right(self.starts, end - 1)]
            kept += zip([start, *inner], [*inner, end], strict=True) if start < end else []
        starts = [0, *accumulate(end - start for start, end in kept)][:-1]
        return Block(
            "".join(self.text[slice(*each)] for each in kept), starts, [self.origin(*each)[0] for each in kept]
        )


@dataclass(slots=True)
class _Line:
    """`start` and `end` enclose its text, and `margin` is where the line itself starts."""

    margin: int
    start: int
    end: int
    quotes: int = 0
    marker: str = ""  # heading, bullet or number


def split_blocks(text: str, hides_markdown: bool = True) -> list[Block]:
    """Return the blocks in order. Wrapped lines are joined by a space, so that the width of a text changes nothing."""
    if _HAS_LAYOUT.search(text):
        blocks = [
            _join(text, stretches) for run in _runs_of_lines(text, hides_markdown) for stretches in _group(text, run)
        ]
    else:
        blocks = [Block(text, [0], [0])]
    return [block.without(list(inline_marks(block.text))) for block in blocks] if hides_markdown else blocks


def _join(text: str, stretches: Sequence[Stretch]) -> Block:
    starts = [0, *accumulate(end - start + 1 for start, end in stretches[:-1])]
    return Block(" ".join(text[start:end] for start, end in stretches), starts, [start for start, _ in stretches])


def _runs_of_lines(text: str, hides_markdown: bool) -> Iterator[list[_Line]]:
    """Yield the lines between blank ones, with their markers found."""
    front_matter = FRONT_MATTER.match(text) if hides_markdown else None
    lines: list[_Line] = []
    for match in _LINE.finditer(text, front_matter.end() if front_matter else 0):
        lines.append(_trimmed(text, _Line(match.start(), *match.span("line"))))
        if match["page"]:
            lines.append(_Line(match.end(), match.end(), match.end()))
    _find_quotes(text, lines)
    for line in lines:
        if hides_markdown and NO_TEXT.fullmatch(text, line.start, line.end):
            line.end = line.start
    _find_markers(text, lines, hides_markdown)
    for (has_text, _), run in groupby(lines, lambda line: (line.start < line.end, line.quotes)):
        if has_text:
            yield list(run)


def _trimmed(text: str, line: _Line) -> _Line:
    content = text[line.start : line.end]
    line.end -= len(content) - len(content.rstrip())
    line.start = min(line.start + len(content) - len(content.lstrip()), line.end)
    return line


def _may_start_something(text: str, lines: Sequence[_Line], at: int, endings: str = ":：") -> bool:
    """Wrapping can bring "> 0.05" or "- and so on" to the start of a line, but only in the middle of a sentence."""
    if at == 0 or (before := lines[at - 1]).start == before.end or before.marker == "heading":
        return True
    is_short = before.end - before.margin < 0.6 * (lines[at].end - lines[at].margin)
    return is_short or text[before.end - 1] in endings or before.quotes != lines[at].quotes


def _find_quotes(text: str, lines: Sequence[_Line]) -> None:
    marks = [QUOTE.match(text, line.start, line.end) for line in lines]
    for at, (line, mark) in enumerate(zip(lines, marks, strict=True)):
        if mark and (any(marks[max(at - 1, 0) : at] + marks[at + 1 : at + 2]) or _may_start_something(text, lines, at)):
            line.quotes, line.start = mark[0].count(">"), mark.end()
            _trimmed(text, line)


def _find_markers(text: str, lines: Sequence[_Line], hides_markdown: bool) -> None:
    patterns = {"heading": HEADING, "bullet": BULLET, "number": NUMBER}
    found = [
        next(
            ((kind, mark) for kind, each in patterns.items() if (mark := each.match(text, line.start, line.end))), None
        )
        for line in lines
    ]
    for at, (line, marker) in enumerate(zip(lines, found, strict=True)):
        if marker is None:
            continue
        kind, mark = marker
        first, after = max(at - _NEARBY_LINES, 0), lines[min(at + 1, len(lines) - 1)]
        kinds = [other and other[0] for other in found[first : at + _NEARBY_LINES + 1]]
        goes_on = any(other.marker == kind for other in lines[first:at])
        is_followed = (
            kinds[at - first + 1 : at - first + 2] == [kind] or after.start - after.margin > line.start - line.margin
        )
        starts = is_followed or _may_start_something(text, lines, at, ".!?:：。")
        # A lone number is more likely part of the text, as in "1. FC Köln".
        if kind == "heading" or goes_on or (starts and (kind == "bullet" or kinds.count(kind) > 1)):
            line.marker = kind
            if hides_markdown:
                closing = CLOSING_HASHES.search(text, mark.end(), line.end) if kind == "heading" else None
                line.start, line.end = mark.end(), closing.start() if closing else line.end


def _group(text: str, lines: Sequence[_Line]) -> Iterator[list[Stretch]]:
    """Yield each block of a run of lines, as the stretches of the original that make it up."""
    cells = _cells(text, lines)
    contents = [text[line.start : line.end] for line in lines]
    widths = [len(normalize("NFC", text[line.margin : line.end])) for line in lines]
    wraps = find_wraps(contents, widths) if lines[1:] else []
    block: list[Stretch] = []
    for at, line in enumerate(lines):
        runs_on = at and wraps[at - 1] and not (line.marker or cells[at] or lines[at - 1].marker == "heading")
        if block and not runs_on:
            yield block
            block = []
        if cells[at]:
            yield from ([cell] for cell in cells[at])
        else:
            block.append((line.start, line.end))
    if block:
        yield block


def _cells(text: str, lines: Sequence[_Line]) -> list[list[Stretch]]:
    """Return the cells of each line that is a row of a table: one that is divided as a neighbour is, or is boxed."""
    edges = [[mark.span() for mark in _CELL_EDGE.finditer(text, line.start, line.end)] for line in lines]
    gaps = [
        {mark.end() - line.margin: mark.span() for mark in _WIDE_GAP.finditer(text, line.start, line.end)}
        for line in lines
    ]
    rows = []
    for at, line in enumerate(lines):
        others = [other for other in (at - 1, at + 1) if 0 <= other < len(lines)]
        is_boxed = len(edges[at]) > 1 and (edges[at][0][0], edges[at][-1][1]) == (line.start, line.end)
        dividers = edges[at] if is_boxed or any(edges[other] for other in others) else []
        if not dividers and any(gaps[other] and gaps[other].keys() == gaps[at].keys() for other in others):
            dividers = list(gaps[at].values())
        starts, ends = [line.start, *(end for _, end in dividers)], [*(start for start, _ in dividers), line.end]
        rows.append(list(zip(starts, ends, strict=True)) if dividers else [])
    return rows
