"""PDF: the text layer, with its lines joined into paragraphs again, and the page of each part."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby, pairwise
from statistics import median

import pypdfium2 as pdfium
import regex

from hf_wordpair.formats.files import MAX_CHARACTERS, InputFile
from hf_wordpair.tokenization.line_breaks import find_wraps
from hf_wordpair.tokenization.markdown_marks import BULLET, NUMBER
from hf_wordpair.tokenization.words import UNSPACED

from .pdf_lines import PdfLine, page_lines
from .rows import InputOptions, Row, document_row

_BROKEN_WORD = regex.compile(r"(?<!\p{L})(\p{L}++)([-‐\u00ad])$")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)?")
_UNSPACED = regex.compile(f"[{UNSPACED}，。、]")
# As multiples of the usual: the spacing that ends a paragraph, and the size that marks a heading.
_PARAGRAPH_SPACING, _HEADING_SIZE = 1.2, 1.15
_BLOCK_END = "\n\n"


def read(file: InputFile, identifier: str, options: InputOptions) -> Iterator[Row]:
    try:
        document = pdfium.PdfDocument(file.seekable())
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise ValueError(f"{file.path} is encrypted; save a copy without its password") from None
        raise
    pages, characters = [], 0
    with closing(document):
        for index in range(len(document)):
            with closing(document[index]) as page, closing(page.get_textpage()) as layer:
                if (characters := characters + layer.count_chars()) > MAX_CHARACTERS:
                    raise ValueError(f"{file.path} is too long to be one document; split it")
                pages.append(page_lines(layer, index + 1))
    if not any(pages):
        raise ValueError(f"{file.path} has no text layer, as a scan has none; run it through OCR first")
    if blank := [number for number, lines in enumerate(pages, 1) if not lines]:
        options.report.note("not read: pages with no text layer", str(file.path), blank, count=len(blank))

    parts, length, starts = [], 0, []
    for text, page_number in _flow(pages):
        starts.append((length, page_number))
        parts.append(text)
        length += len(text)
    page_starts = [next(same) for _, same in groupby(starts, key=lambda start: start[1])]
    yield document_row(file, identifier, "".join(parts).rstrip())._replace(pages=page_starts)


def _flow(pages: Sequence[list[PdfLine]]) -> Iterator[tuple[str, int]]:
    """Yield each line with what follows it, and its page. A header or footer waits until the paragraph has ended."""
    margins = _headers_and_footers(pages)
    body = [line for page in pages for line in page if line not in margins]
    words = set(_WORD.findall(" ".join(_BROKEN_WORD.sub("", line.text) for line in body).lower()))
    following = dict(zip(map(id, body), zip(_separators(body), [*body[1:], None], strict=True), strict=True))
    waiting: list[PdfLine] = []
    is_between_blocks = True
    for line in (line for page in pages for line in page):
        if line in margins:
            waiting.append(line)
        else:
            separator, after = following[id(line)]
            is_between_blocks = separator == _BLOCK_END
            yield _joined(line.text, separator, after.text if after else "", words), line.page
        if is_between_blocks:
            yield from ((each.text + _BLOCK_END, each.page) for each in waiting)
            waiting = []


def _headers_and_footers(pages: Sequence[list[PdfLine]]) -> set[PdfLine]:
    def pattern(line: PdfLine) -> tuple[str, int]:
        return regex.sub(r"\d+", "0", line.text), round(line.bottom)

    by_height = (sorted(page, key=lambda line: line.bottom) for page in pages)
    outermost = [line for page in by_height for line in {*page[:3], *page[-3:]}]
    counts = Counter(map(pattern, outermost))
    return {line for line in outermost if counts[pattern(line)] >= (2 if len(pages) < 6 else 3)}


def _separators(lines: Sequence[PdfLine]) -> list[str]:
    """Return what follows each line: a space where the text runs on, and otherwise the end of a block."""
    if not lines:
        return []
    spacings = sorted(step for one, other in pairwise(lines) if (step := _spacing(one, other)) > 0.8)
    usual = spacings[len(spacings) // 4] if spacings else 1
    runs = [[lines[0]]]
    for one, other in pairwise(lines):
        is_other_size = max(one.size, other.size) > _HEADING_SIZE * min(one.size, other.size)
        if is_other_size or one.is_cell or other.is_cell or _spacing(one, other) > _PARAGRAPH_SPACING * usual:
            runs.append([])
        runs[-1].append(other)

    separators = []
    for run in runs:
        letter = max(median((line.right - line.left) / len(line.text) for line in run), 0.1)
        wraps = find_wraps([line.text for line in run], [round((line.right - line.left) / letter) for line in run])
        for runs_on, after in zip(wraps, run[1:], strict=True):
            may_be_an_item = BULLET.match(after.text) or NUMBER.match(after.text)  # the text's own layout will tell
            separators.append("\n" if may_be_an_item else " " if runs_on else _BLOCK_END)
        separators.append(_BLOCK_END)
    return separators


def _spacing(one: PdfLine, other: PdfLine) -> float:
    return (one.bottom - other.bottom) / one.size if one.page == other.page else 0


def _joined(line: str, separator: str, after: str, words: set[str]) -> str:
    """Mend a word that the line's end broke. The hyphen stays in a name or a compound, as in "Zentrix-owned"."""
    if separator != " ":
        return line + separator
    broken, rest = _BROKEN_WORD.search(line), regex.match(r"\p{L}+", after)
    if not broken or not rest:
        is_unspaced = _UNSPACED.match(line[-1]) and _UNSPACED.match(after)
        return line if is_unspaced or regex.search(r"\w-$", line[-2:]) else f"{line} "
    first, second = broken[1].lower(), rest[0].lower()
    is_compound = f"{first}-{second}" in words or (len(first) > 3 and first in words and first + second not in words)
    keeps_hyphen = broken[2] != "\u00ad" and (is_compound or (rest[0][0].isupper() and not broken[1].isupper()))
    return line if keeps_hyphen else line[:-1]
