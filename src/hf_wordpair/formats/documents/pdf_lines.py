"""The lines of a PDF's page. PDFium's own are only a guess, so they are checked against where the letters stand."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import regex

# PDFium puts one of these for a hyphen at the end of a line, and leaves out the line end.
_HYPHENS = "\x02\ufffe"
_GUESSED_LINE = regex.compile(rf"[^\s{_HYPHENS}](?:[^\r\n{_HYPHENS}]*[^\s{_HYPHENS}])?[{_HYPHENS}]?")
_UNBROKEN = regex.compile(r"\S+")
_SPELLINGS = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", **dict.fromkeys(_HYPHENS, "-")})
# As shares of a line's height.
_SPACE, _WIDE_LETTER, _CELL_GAP, _SAME_LINE = 0.12, 0.5, 1.5, 0.5


class PdfLine(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    bottom: float
    size: float
    is_cell: bool = False

    def is_level_with(self, other: PdfLine) -> bool:
        return abs(self.bottom - other.bottom) < _SAME_LINE * max(self.size, other.size)


def page_lines(layer: Any, page: int) -> list[PdfLine]:
    """Return the lines in the order in which the page draws them. One with wide gaps is divided into cells."""
    lines: list[PdfLine] = []
    for piece, follows_space in _pieces(layer, page):
        if not lines or not piece.is_level_with(last := lines[-1]):
            lines.append(piece)
        elif (gap := max(piece.left - last.right, last.left - piece.right) / max(last.size, piece.size)) > _CELL_GAP:
            lines[-1:] = last._replace(is_cell=True), piece._replace(is_cell=True)
        else:
            longer = max(
                last, piece, key=lambda each: len(each.text)
            )  # a bullet or a footnote's number has its own size
            text = last.text + " " * (follows_space or gap > _SPACE) + piece.text
            edges = min(last.left, piece.left), max(last.right, piece.right)
            lines[-1] = PdfLine(text, page, *edges, longer.bottom, longer.size, last.is_cell)
    return lines


def _pieces(layer: Any, page: int) -> Iterator[tuple[PdfLine, bool]]:
    """Yield PDFium's lines, or the words of those that look wrong, since placing every word would be slow."""
    # It counts UTF-16 units, so pairs stay apart until the places are found.
    text = regex.sub(r"[\U00010000-\U0010ffff]", _as_pair, layer.get_text_range())
    count = layer.count_chars()

    def letter(index: int) -> PdfLine:
        at = index if count == len(text) else pdfium.raw.FPDFText_GetCharIndexFromTextIndex(layer, index)
        left, bottom, right, top = layer.get_charbox(min(max(at, 0), count - 1), loose=True)
        return PdfLine("", page, left, right, bottom, max(top - bottom, 1))

    def piece(start: int, end: int) -> tuple[PdfLine, bool]:
        """Also tell whether its two ends are alike, and as far apart as its letters need."""
        first, last = letter(start), letter(end - 1)
        spelled = text[start:end].encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SPELLINGS)
        left, right = min(first.left, last.left), max(first.right, last.right)
        is_even = first.is_level_with(last) and abs(first.size - last.size) < 0.1 * first.size
        is_plain = is_even and right - left < _WIDE_LETTER * first.size * len(spelled)
        return PdfLine(spelled, page, left, right, first.bottom, first.size), is_plain

    for line in _GUESSED_LINE.finditer(text):
        whole, is_plain = piece(*line.span())
        if is_plain:
            yield whole, False
            continue
        for word in _UNBROKEN.finditer(text, *line.span()):
            yield piece(*word.span())[0], word.start() > line.start()


def _as_pair(match: regex.Match[str]) -> str:
    code = ord(match[0]) - 0x10000
    return chr(0xD800 + (code >> 10)) + chr(0xDC00 + (code & 0x3FF))
