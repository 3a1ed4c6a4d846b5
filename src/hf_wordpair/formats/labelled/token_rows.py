"""A file with a word a line, cut into cells: CoNLL and CoNLL-U, or a table that a spreadsheet saved."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from hf_wordpair.formats.cells import DELIMITER_HINT
from hf_wordpair.formats.files import BYTE_ORDER_MARK, lines_of

from .tagging import holds_several_tags, parse_tag

Cells = tuple[str, ...]

DOCUMENT_START = "-DOCSTART-"
WORD_HEADINGS = ("form", "word", "words", "token", "tokens", "char", "character", "text")

_SETTING = re.compile(r"#\s*(?P<name>[\w.:]+(?: id)?)\s*=\s(?P<value>.*)")
_NEW_DOCUMENT = re.compile(r"#\s*(\w+:)?(newdoc|doc|begin document|document)(_id)?\b|<doc\b", re.IGNORECASE)
_MARKED_TAG = re.compile(r"""[\s,;"][BIbi][-_]\w|\w[-_][BI][\s,;"]""")
_TAG_HEADING = re.compile(r"tags?|labels?|ner|entity|class|type")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_CONLL_U = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")


@dataclass(slots=True)
class RowGroup:
    """The rows between two blank lines, and what the comments before them say."""

    document: int  # 0 before the first mark of one
    settings: dict[str, list[str]]
    rows: list[Cells] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def read_blocks(text: str, place: str = "") -> tuple[Cells, list[RowGroup]]:
    """Return the headings, if there are any, and the rows."""
    headings: Cells = ()
    blocks: list[RowGroup] = []
    block, is_first, last_mark = RowGroup(0, {}), True, ""
    has_marks = bool(_MARKED_TAG.search(text))
    for number, row in _rows(text, place):
        line = row[0] if row else ""
        if not row or line == DOCUMENT_START:
            if block.rows:
                blocks.append(block)
                block = RowGroup(block.document, {})
            block.document += bool(row)
        elif line.startswith(("#", "<doc")) and _is_comment(row, bool(block.rows), has_marks):
            line = " ".join(row).strip()
            if _NEW_DOCUMENT.match(line):
                if block.rows:
                    blocks.append(block)
                    block = RowGroup(block.document, {})
                block.document += line != last_mark or "=" not in line  # some files name it before each sentence
                last_mark = line
            if setting := _SETTING.match(line):
                block.settings.setdefault(setting["name"], []).append(setting["value"])
            if declared := block.settings.pop("global.columns", None):
                headings = tuple(declared[0].lower().split())
        elif is_first and not headings and _is_heading(row, has_marks):
            headings = row
        elif row != headings:  # which files that were joined repeat
            block.rows.append(row)
            block.lines.append(number)
            is_first = False
    blocks += [block] if block.rows else []
    if not headings and blocks and _is_conll_u(blocks[0].rows[0]):
        headings = _CONLL_U
    return headings, blocks


def _is_conll_u(row: Cells) -> bool:
    return len(row) == len(_CONLL_U) and bool(re.fullmatch(r"1(-\d+)?", row[0]) and re.fullmatch(r"\d+|_", row[6]))


def _is_tag(cell: str) -> bool:
    return cell in ("O", "o") or parse_tag(cell).is_typed


def _is_comment(row: Cells, within_sentence: bool, has_marks: bool) -> bool:
    """Tell a comment from a word, which may be a hashtag."""
    line = " ".join(row)
    if _SETTING.match(line) and not (len(row) == 3 and row[1] == "=" and _is_tag(row[2])):
        return True
    if any(map(_is_tag, row[1:])) or (len(row) == 2 and row[1] and parse_tag(row[1]).mark):
        return False
    has_bare_label = not has_marks and len(row) > 1 and bool(re.fullmatch(r"#\w+", row[0]))
    return bool(_NEW_DOCUMENT.match(line)) or not (within_sentence or has_bare_label or _names_words(row[:4]))


def _names_words(row: Cells) -> bool:
    return any(heading_key(cell) in WORD_HEADINGS for cell in row) and any(map(_names_tags, row))


def _names_tags(cell: str) -> bool:
    return bool(_TAG_HEADING.search(cell.casefold()))


def _is_heading(row: Cells, has_marks: bool) -> bool:
    """Among tags such as B-ORG, a first row with none is of headings, in whatever language."""
    if len(row) < 2 or row[0].isdecimal() or any(map(_is_tag, row)):
        return False
    is_tagged = any(cell and parse_tag(cell).mark for cell in row[1:]) and row[0] != ""
    return _names_words(row) or (has_marks and not is_tagged and not any(map(holds_several_tags, row)))


def _rows(text: str, place: str) -> Iterator[tuple[int, Cells]]:
    text = text.replace(f"\n{BYTE_ORDER_MARK}", "\n")
    lines = lines_of(DELIMITER_HINT.sub("", text))
    if delimiter := _csv_delimiter(lines):
        yield from _csv_rows("\n".join(lines), delimiter, place)
        return
    cells = cache(_cells)  # most lines occur many times
    if '"' in text and _has_quoted_cells({cell for line in set(lines) if '"' in line for cell in cells(line)}, lines):
        cells = cache(_unquoted_cells)
    yield from enumerate(map(cells, lines), 1)


def _csv_delimiter(lines: list[str]) -> str | None:
    first = [line for line in lines[:200] if line.strip() and not line.startswith("#")]
    for delimiter in ",;":
        if first and sum(delimiter in line and "\t" not in line for line in first) > 0.9 * len(first):
            is_spaced = 2 * sum(
                " " in line and _is_tag(line.split()[-1]) and f"{delimiter} " not in line for line in first
            ) > len(first)
            return None if is_spaced else delimiter
    return None


def _csv_rows(text: str, delimiter: str, place: str) -> Iterator[tuple[int, Cells]]:
    reader, number = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), 1
    try:
        for row in reader:
            if any("\n" in cell.strip() for cell in row):
                raise csv.Error("a word runs over several lines")
            yield number, tuple(cell.strip() or cell for cell in row) if _is_filled(row) else ()
            number = reader.line_num + 1
    except csv.Error as error:
        if place:  # without one, this is the cut-off start of a file
            remedy = 'write the word " as """"'
            raise ValueError(f"{place}, line {number}: the quotes do not pair up ({error}); {remedy}") from None


def _is_filled(row: list[str]) -> bool:
    """pandas numbers blank rows too."""
    return any(map(str.strip, row[1:] if len(row) > 2 and row[0].isdecimal() else row))


def _cells(line: str) -> Cells:
    if not line.strip():
        return ()
    if "\t" in line:  # a space is a word where text is given a character a line
        return tuple(cell.strip(" ") or cell[:1] for cell in line.rstrip(" \t").split("\t"))
    if " -X- _ " in line:  # Label Studio's export, whose labels may have spaces
        word, _, tag = line.partition(" -X- _ ")
        return word, "-X-", "_", tag.strip()
    cells = tuple(re.findall("[^ ]+", line))
    return (" ", *cells) if line.startswith("  ") and len(cells) == 1 else cells


def _has_quoted_cells(cells: set[str], lines: list[str]) -> bool:
    """A spreadsheet quotes each cell that has a quote or a comma. In CoNLL a quote is a word like any other."""
    quoted = [cell for cell in cells if '"' in cell]
    is_needed = any('"' in cell[1:-1] or "," in cell or ";" in cell for cell in quoted)
    return all(map(_QUOTED.fullmatch, quoted)) and (is_needed or all('"' in line for line in lines if line.strip()))


def _unquoted_cells(line: str) -> Cells:
    cells = tuple(cell[1:-1].replace('""', '"') if cell.startswith('"') else cell for cell in _cells(line))
    return cells if any(cells) else ()
