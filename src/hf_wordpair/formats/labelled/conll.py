"""CoNLL columns: a word and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import median_high
from typing import NamedTuple, TextIO

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import InputFile, lines_of
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.words import split_words

from .draft import Draft, Tokens
from .losses import note_dropped_keys, record_name, respelled
from .tags import TAG, tagged_spans

_DOCUMENT_START = "-DOCSTART-"
_COMMENT = re.compile(r"#\s+[\w.]+\s*=\s")
_HEADINGS = ("word", "words", "token", "tokens")
SUFFIXES = (".conll", ".iob", ".iob2", ".bio")


Cells = tuple[str, ...]


class _Sentence(NamedTuple):
    document: int  # 0 before the first -DOCSTART-
    line: int
    rows: list[Cells]


def recognises(head: str, expect_labels: bool) -> bool:
    """Look for a column of single words and, on lines of one width, a column of tags.

    Prose has "B-cell" and "O" in it, so unless labels are expected, nearly every line must fit, and both kinds of
    tag must occur.
    """
    rows = [row for sentence in _sentences(head) for row in sentence.rows]
    if not rows:
        return False
    width = median_high(map(len, rows))
    regular = [row for row in rows if len(row) == width]
    for column in range(1, width):
        tagged = [row for row in regular if TAG.fullmatch(row[column])]
        one_word = [row for row in tagged if " " not in row[0].strip() + row[column - 1].strip()]
        has_outside, has_label = any(row[column] == "O" for row in tagged), any("-" in row[column] for row in tagged)
        is_sure = has_outside and has_label
        if is_sure and len(one_word) >= (0.5 if expect_labels else 0.9) * len(rows):
            return True
        is_likely = (has_outside or has_label) and (width == 2 or len(tagged) > 1)
        if expect_labels and is_likely and column == width - 1 and 2 * len(one_word) > len(rows):
            return True
    return False


def _has_sure_tag(row: Cells) -> bool:
    return any(cell == "O" or ("-" in cell and TAG.fullmatch(cell)) for cell in row[1:])


def _sentences(text: str) -> Iterator[_Sentence]:
    document = 0
    rows: list[Cells] = []
    cells = cache(_cells)  # most lines occur many times
    for number, line in enumerate([*lines_of(text), ""], 1):
        row = cells(line)
        if not row or row[0] == _DOCUMENT_START:
            if rows:
                yield _Sentence(document, number - len(rows), rows)
            document, rows = document + bool(row), []
        elif rows or not _is_preamble(line, row, number):
            rows.append(row)


def _cells(line: str) -> Cells:
    if not line.strip():
        return ()
    if line[0].isspace() and line[1] == "\t":  # a space, in text that is given a character a line
        return (line[0], *_cells(line[2:]))
    line = line.rstrip(" \t")
    return tuple(cell.strip(" ") for cell in line.split("\t")) if "\t" in line else tuple(re.findall("[^ ]+", line))


def _is_preamble(line: str, row: Cells, number: int) -> bool:
    """Tell a comment or a row of headings from a sentence's first word, which may be a hashtag."""
    if not line.startswith("#") and not (number == 1 and row[0].lower() in _HEADINGS):
        return False
    tagged = _has_sure_tag(row) or (len(row) == 2 and TAG.fullmatch(row[1]))
    return bool(_COMMENT.match(line)) or not tagged


def parse(file: InputFile, report: Report) -> Iterator[Draft]:
    path, sentences = file.path, list(_sentences(file.text()))
    if not sentences:
        return
    word_column, tag_columns = _columns(path, sentences)
    if len(tag_columns) > 1:
        report.note("kept: further columns of entity tags, read as nested entities", str(path))
    separator = "" if _has_a_character_a_line(sentences, word_column) else " "
    if not separator:
        report.note("kept: text given a character a line, rebuilt with no spaces added", str(path))
    for document, line, rows in sentences:
        where = f"{path}, line {line}"
        tokens = Tokens([row[word_column] for row in rows], where, report, separator)
        spans = [span for column in tag_columns for span in tagged_spans(tokens, [row[column] for row in rows])]
        yield Draft(where, tokens.text, spans, extra={"document": f"{path.stem}:{document}"} if document else {})


def _has_a_character_a_line(sentences: list[_Sentence], column: int) -> bool:
    """Such files keep a number or a Latin word whole at times. Single Latin letters alone are no sign of one."""
    words = [row[column] for sentence in sentences for row in sentence.rows]
    single = [word for word in words if len(word) == 1]
    is_written_so = " " in single or 2 * sum(not word.isascii() for word in single) > len(words)
    return is_written_so and len(single) >= 0.9 * len(words)


def _columns(path: Path, sentences: list[_Sentence]) -> tuple[int, list[int]]:
    """Return the column of the words and those of the entity tags, having checked every line against them."""
    rows = Counter(row for sentence in sentences for row in sentence.rows)
    width = median_high(map(len, rows.elements()))
    numbered = width > 2 and all(sentence.rows[0][0] in ("0", "1") for sentence in sentences)
    word_column = int(numbered and all(row[0].isdecimal() for row in rows))
    tag_columns = []
    for column in range(word_column + 1, width):
        cells = [row[column] for row in rows if len(row) == width]
        is_chunks = column < width - 1 and not {"B-NP", "I-NP"}.isdisjoint(cells)
        if not is_chunks and 2 * sum(bool(TAG.fullmatch(cell)) for cell in cells) > len(cells):
            tag_columns.append(column)
    for row in rows:
        if len(row) != width or not tag_columns or not all(TAG.fullmatch(row[column]) for column in tag_columns):
            line = next(sentence.line + sentence.rows.index(row) for sentence in sentences if row in sentence.rows)
            raise ValueError(
                f"{path}, line {line}: expected {max(width, 2)} columns, with a word and a tag such as O or B-ORG, "
                f"but found {excerpt(list(row))}; correct or remove the line"
            )
    return word_column, tag_columns


def write(records: Sequence[Record], output: TextIO, report: Report) -> None:
    """Write two tab-separated columns in IOB2."""
    document = None
    for index, record in enumerate(records):
        where, text = record_name(record, index), record["text"]
        report.note("lost: relations, which CoNLL cannot hold", where, count=len(record["relations"]))
        note_dropped_keys(record, where, "CoNLL", report, kept=("document",))
        rows = _tagged_words(record, where, report)
        if not rows:
            report.note("lost: texts with no word, which CoNLL cannot hold", where)
            continue
        if " ".join(word for word, _ in rows) != text:
            report.note("changed: texts whose spacing CoNLL cannot hold", where)
        if record.get("document") != document:
            document = record.get("document")
            output.write(f"{_DOCUMENT_START}\tO\n\n")
        output.write("".join(f"{word}\t{tag}\n" for word, tag in rows) + "\n")


def _tagged_words(record: Record, where: str, report: Report) -> list[tuple[str, str]]:
    text = record["text"]
    tags = ["O"] * len(text)  # for each character, the tag of a word that starts there
    cuts = set()
    for entity in sorted(record["entities"], key=lambda entity: entity["start"] - entity["end"]):
        start, end = entity["start"], entity["end"]
        # Longer entities came first, so one that overlaps this covers one of its ends.
        if tags[start] != "O" or tags[end - 1] != "O":
            report.note("lost: entities that overlap a longer one, which CoNLL cannot hold", where, text[start:end])
            continue
        label = respelled(entity["label"], r"[^\S ]|^ | $", where, report)
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        cuts |= {start, end}
    return [
        (text[left:right], tags[left])
        for start, end in split_words(text)
        for left, right in pairwise([start, *sorted(cuts.intersection(range(start + 1, end))), end])
    ]
