"""A word and its tag on each line: CoNLL, CoNLL-U, and token tables in CSV or TSV."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import InputFile
from hf_wordpair.formats.report import Report

from .draft import Draft, Tokens, are_characters
from .tagging import parse_tag, tag_fault, tagged_runs, tagged_spans
from .token_columns import Columns, find_columns, plain_id
from .token_relations import has_columns_of_relations, relations_of
from .token_rows import Cells, RowGroup, heading_key, read_blocks

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".conllu", ".conllup")

_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # CoNLL-U's contractions, whose words follow, and its empty nodes
_MARKS_ON_EVERY_WORD = {
    re.compile(r"^[a-z]{2,3}(-[a-z]+)*:(?=.)"): "a language's code before them",
    re.compile(r"(?<=^.)\d+$"): "one character and its place in a word",
}


def recognises(head: str, expect_labels: bool, is_csv: bool) -> bool:
    """Look for a column of single words and, on lines of one width, a column of tags.

    Prose has "B-cell" and "O" in it, so unless labels are expected, nearly every line must fit, and both kinds of
    tag must occur.
    """
    headings, blocks = read_blocks(head)
    if not blocks:
        return False
    rows, columns = [row for block in blocks for row in block.rows], find_columns(headings, blocks)
    for column in columns.tags:
        tags = [
            parse_tag(columns.tag(row, column))
            for row in rows
            if len(row) == columns.width and " " not in row[columns.word].strip()
        ]
        outside, typed = sum(tag.mark == "O" for tag in tags), sum(tag.is_typed for tag in tags)
        fitting = len(tags) if columns.is_bare else sum(bool(tag.mark) for tag in tags)
        if (columns.is_bare or (is_csv and not (typed and outside))) and not _is_running_text(blocks, columns):
            continue
        if not expect_labels:
            is_sure = (typed and outside) or (len(rows) > 4 and 3 * sum(row[-1] == "O" for row in rows) > len(rows))
            if is_sure and fitting >= 0.9 * len(rows):
                return True
        elif 2 * fitting > len(rows) and (outside or typed) and (columns.width == 2 or fitting > 1):
            is_placed = bool(headings) or column == columns.width - 1
            if (outside and typed) or (5 * outside > len(rows) if columns.is_bare else is_placed):
                return True
    return False


def _is_running_text(blocks: list[RowGroup], columns: Columns) -> bool:
    """Any table of names can have a column with some O, 0 or - in it. Text has small words, stops or sentences."""
    rows = [row for block in blocks for row in block.rows if len(row) == columns.width]
    tags = [columns.tag(row, columns.tags[0]) for row in rows]
    words = [row[columns.word] for row, tag in zip(rows, tags, strict=True) if parse_tag(tag).mark == "O"]
    if {"O", "o"}.intersection(tags):
        return len(words) == len(rows) or not all(map(str.istitle, words))
    return len(blocks) > 1 or bool(columns.ids) or any(len(word) == 1 and not word.isalnum() for word in words)


def parse(file: InputFile, report: Report, tag_columns: Sequence[str] = ()) -> Iterator[Draft]:
    path = file.path
    headings, blocks = read_blocks(file.text(), str(path))
    if not blocks:
        return
    columns = find_columns(headings, blocks)
    if tag_columns:
        columns = columns._replace(tags=[_named(name, headings, columns, path) for name in tag_columns], is_bare=True)
    _check_rows(path, blocks, columns)
    sentences = list(_sentences(blocks, columns))
    if len(columns.tags) > 1 and not tag_columns:
        columns = _without_rivals(path, sentences, columns, report)
    has_heads = has_columns_of_relations(blocks)
    if not has_heads and not tag_columns:
        _note_unused(path, headings, blocks, columns, report)
    plain = _plain_words({row[columns.word] for sentence in sentences for row in sentence.rows}, path, report)
    by_character = are_characters([plain[row[columns.word]] for sentence in sentences for row in sentence.rows])
    if by_character:
        report.note("kept: text given a character a line, rebuilt with no spaces added", str(path))
    for sentence in sentences:
        where, rows = f"{path}, line {sentence.lines[0]}", sentence.rows
        unspaced = ["SpaceAfter=No" in row[-1] or "NoSpaceAfter" in row[-1] for row in rows]
        tokens = Tokens([plain[row[columns.word]] for row in rows], where, report, by_character, unspaced)
        spans = [span for at in columns.tags for span in tagged_spans(tokens, [columns.tag(row, at) for row in rows])]
        links = list(relations_of(sentence, spans, has_heads, where, report))
        extra = {"document": f"{path.stem}:{sentence.document}"} if sentence.document else {}
        yield Draft(where, tokens.text, spans, links, extra)


def _plain_words(words: set[str], path: Path, report: Report) -> dict[str, str]:
    for mark, what in _MARKS_ON_EVERY_WORD.items():
        is_code = all(word.isascii() and word[-1:].isdecimal() for word in words)  # such as w1 or 12
        if len(words) > 2 and not is_code and all(map(mark.search, words)):
            report.note(f"repaired: words that all have {what}", str(path))
            return {word: mark.sub("", word) for word in words}
    return {word: word for word in words}


def _named(name: str, headings: Cells, columns: Columns, path: Path) -> int:
    names = [heading_key(heading) for heading in headings]
    column = names.index(heading_key(name)) if heading_key(name) in names else int(name) - 1 if name.isdecimal() else -1
    if column == columns.word or not 0 <= column < columns.width:
        choices = f" or one of {excerpt(list(headings), 120)}" if headings else ""
        raise ValueError(f"{path}: --tag_column {name} names no tags; give a number up to {columns.width}{choices}")
    return column


def _check_rows(path: Path, blocks: list[RowGroup], columns: Columns) -> None:
    if columns.misc is not None and not columns.tags:
        raise ValueError(f"{path}: this CoNLL-U has no entity tags, in a column or as name=B-ORG under MISC")
    checked = set()
    for block in blocks:
        for line, row in zip(block.lines, block.rows, strict=True):
            if row in checked or _is_not_a_word(row, columns):
                continue
            checked.add(row)
            tags = [columns.tag(row, column) for column in columns.tags] if _is_whole(row, columns) else []
            if fault := next(filter(None, map(tag_fault, tags)), None):
                raise ValueError(f"{path}, line {line}: {fault}")
            if not tags or not all(tag and (columns.is_bare or parse_tag(tag).mark) for tag in tags):
                raise ValueError(
                    f"{path}, line {line}: expected {max(columns.width, 2)} columns, with a word and a tag such as O "
                    f"or B-ORG, but found {excerpt(list(row))}; correct or remove the line"
                )


def _is_whole(row: Cells, columns: Columns) -> bool:
    """Cells may be missing or extra after those that are read, unless a tag among them shows that the row has slid."""
    used = max(columns.word, *columns.tags, *columns.ids, *columns.counters, 0)
    has_slid = columns.is_bare or any(cell == "O" or parse_tag(cell).is_typed for cell in row[columns.width :])
    return len(row) == columns.width or (len(row) > used and not has_slid)


def _is_not_a_word(row: Cells, columns: Columns) -> bool:
    return columns.misc is not None and bool(_NOT_A_WORD.fullmatch(row[0]))


def _sentences(blocks: list[RowGroup], columns: Columns) -> Iterator[RowGroup]:
    """Cut also where an id changes or the count of words starts again. A blank id repeats the one above it."""
    if not columns.ids and not columns.counters:
        yield from blocks
        return
    pieces: list[tuple[RowGroup, tuple[str, ...]]] = []
    ids = ("",) * len(columns.ids)
    counts: list[int] = []
    # Where ids alone part some sentences, a blank line within one is a stray.
    are_ids_enough = any(
        row[at] not in ("", block.rows[0][at]) for at in columns.ids for block in blocks for row in block.rows
    )
    for block in blocks:
        is_new = not (are_ids_enough and pieces)
        for line, row in zip(block.lines, block.rows, strict=True):
            if _is_not_a_word(row, columns):
                continue
            last_ids, last_counts = ids, counts
            ids = tuple(plain_id(row[at]) or last for at, last in zip(columns.ids, ids, strict=True))
            counts = [int(count) for at in columns.counters if (count := plain_id(row[at])).isdecimal()]
            if is_new or ids != last_ids or any(map(int.__le__, counts, last_counts, strict=False)):
                pieces.append((replace(block, rows=[], lines=[]), ids))
            pieces[-1][0].rows.append(row)
            pieces[-1][0].lines.append(line)
            is_new = False
    widest = [ids[:1] for _, ids in pieces]
    is_marked = any(block.document for block in blocks)
    names_documents = columns.ids and not is_marked and any(before == after for before, after in pairwise(widest))
    numbers: dict[tuple[str, ...], int] = {}
    for (sentence, _), name in zip(pieces, widest, strict=True):
        sentence.document = numbers.setdefault(name, len(numbers) + 1) if names_documents else sentence.document
        yield sentence


def _without_rivals(path: Path, sentences: list[RowGroup], columns: Columns, report: Report) -> Columns:
    """A column of nested entities is sparse or has other labels. One of predictions mostly repeats the gold."""
    rows = [row for sentence in sentences for row in sentence.rows]
    runs = {
        column: {
            (sentence.lines[start], sentence.lines[end - 1], label)
            for sentence in sentences
            for start, end, label in tagged_runs([columns.tag(row, column) for row in sentence.rows])
        }
        for column in columns.tags
    }
    kept = list(columns.tags)
    for first, second in combinations(columns.tags, 2):
        fewer, more = sorted((runs[first], runs[second]), key=len)
        labels = [(parse_tag(columns.tag(row, first)).label, parse_tag(columns.tag(row, second)).label) for row in rows]
        same = sum(one == other != "" for one, other in labels)
        tagged = min(sum(bool(pair[side]) for pair in labels) for side in (0, 1))
        if fewer == more:
            kept = [column for column in kept if column != second]
        elif 2 * len(fewer & more) > len(fewer) or (2 * len(fewer) >= len(more) and 4 * same >= tagged):
            raise ValueError(
                f"{path}, line {min(fewer ^ more)[0]}: the tags in columns {first + 1} and {second + 1} disagree, as "
                f"gold and predictions do; name the gold, as in --tag_column {first + 1}, or both if they are nested"
            )
    if len(kept) > 1:
        report.note("kept: further columns of entity tags, as nested entities (--tag_column picks one)", str(path))
    return columns._replace(tags=kept)


def _note_unused(path: Path, headings: Cells, blocks: list[RowGroup], columns: Columns, report: Report) -> None:
    rows = {row for block in blocks for row in block.rows if len(row) == columns.width}
    for column in range(max(columns.word, *columns.tags) + 1, columns.width):
        cells = {row[column] for row in rows} - {"SpaceAfter=No"}
        if column not in (columns.misc, *columns.ids) and any(parse_tag(cell).mark != "O" for cell in cells):
            name = headings[column] if column < len(headings) else column + 1
            report.note("not used: columns after the tags, which may hold relations or predictions", str(path), name)
