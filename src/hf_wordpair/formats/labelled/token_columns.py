"""What each column holds, in a file with a word a line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from .tagging import holds_several_tags, parse_tag
from .token_rows import WORD_HEADINGS, Cells, RowGroup, heading_key

_GOLD_HEADING = re.compile(r"(gold|true)?(ner?|bio|iob2?|entity)?(tags?|labels?)?|(gold|true|ner|necoarse|nefine).*")
_NOT_GOLD_HEADING = re.compile(r".*(pred|guess|chunk).*|[ux]?pos(tags?)?|lemma|feats|head|deprel|deps")
_DOCUMENT_HEADING = re.compile(r"(doc|document|article|file)(id|idx|no|name|number)?")
_SENTENCE_HEADING = re.compile(r"(sent|sentence|s|text|example)(id|idx|index|no|nr|num|number)|sent|sentence")
_WORDS_FOR_OUTSIDE = ("other", "none", "out", "outside")
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_BARE_LABEL = re.compile(r"[^\W\d][\w\-./&:,;| ]*")
_TAG_IN_MISC = re.compile(r"(?:^|\|)(?:name|ner?|entity|tag|label|bio|iob)=([^|]+)", re.IGNORECASE)


class Columns(NamedTuple):
    width: int
    word: int
    tags: list[int]
    is_bare: bool  # the tags are labels with no B- or I-
    counters: list[int]  # count the words, and start again in each sentence
    ids: list[int]  # name the document or the sentence, the widest first
    misc: int | None  # CoNLL-U's list of attributes
    outside: str = "O"

    def tag(self, row: Cells, column: int) -> str:
        if column != self.misc:
            return "O" if row[column] == self.outside else row[column]
        return found[1] if (found := _TAG_IN_MISC.search(row[column])) else "O"


def find_columns(headings: Cells, blocks: Sequence[RowGroup]) -> Columns:
    every = [row for block in blocks for row in block.rows]
    width = median_high(map(len, every))
    rows = [row for row in every if len(row) == width]
    names = [heading_key(heading) for heading in headings[:width]] + [""] * (width - len(headings))
    word = next((names.index(name) for name in WORD_HEADINGS if name in names), None)
    if word is None and width == 2 and _marked({0: Counter(row[0] for row in set(rows))}, 1):
        word = 1  # the tag comes first
    elif word is None:
        word = next(
            (at for at in range(width - 2) if not _numbers_rows([plain_id(row[at]) for row in rows])), max(width - 2, 0)
        )
    counters, ids = [], {}
    for at, name in enumerate(names):
        is_named = _DOCUMENT_HEADING.fullmatch(name) or _SENTENCE_HEADING.fullmatch(name)
        if at != word and (at < word or is_named or (len(blocks) == 1 and width > 2)):
            cells = [plain_id(row[at]) for row in rows]
            if not is_named and at < word and _counts(cells):
                counters.append(at)
            elif is_named or (_numbers_rows(cells) and at < word and name in ("", "id")) or _names_runs(cells, name):
                ids[at] = not _DOCUMENT_HEADING.fullmatch(name), len(set(cells))

    misc = names.index("misc") if "misc" in names else None
    columns = Columns(width, word, [], False, counters, sorted(ids, key=ids.__getitem__), misc)
    candidates = [
        at
        for at in range(0 if headings or word == width - 1 else word + 1, width)
        if at not in (word, *counters, *ids) and not _NOT_GOLD_HEADING.fullmatch(names[at])
    ]
    if candidates:
        commonest, count = Counter(row[candidates[-1]] for row in rows).most_common(1)[0]
        if commonest.casefold() in _WORDS_FOR_OUTSIDE and 2 * count > len(rows):
            columns = columns._replace(outside=commonest)
    distinct = set(rows)
    cells_of = {at: Counter(columns.tag(row, at) for row in distinct) for at in candidates}
    named = [at for at in candidates if names[at] and _GOLD_HEADING.fullmatch(names[at])]
    if marked := _marked(cells_of, width):
        return columns._replace(tags=[at for at in marked if at in named] or marked)
    for at in named or reversed(candidates):
        is_likely = at in named or (at != misc and (at == width - 1 or "O" in cells_of[at]))
        if is_likely and _is_bare(cells_of[at], needs_outside=at not in named):
            return columns._replace(tags=[at], is_bare=True)
    return columns


def _marked(cells_of: dict[int, Counter[str]], width: int) -> list[int]:
    """Return the columns of tags such as B-ORG. Those with no types mark something else, if others have types."""
    typed: list[int] = []
    untyped: list[int] = []
    for at, cells in cells_of.items():
        tags = {cell: parse_tag(cell) for cell in cells}
        fitting = sum(count for cell, count in cells.items() if tags[cell].mark or holds_several_tags(cell))
        marked, bare = sum(tag.is_marked for tag in tags.values()), sum(not tag.mark for tag in tags.values())
        is_chunks = at < width - 1 and any(tag.is_marked and tag.label in ("NP", "NC") for tag in tags.values())
        if marked and marked >= bare and 2 * fitting > cells.total() and not is_chunks:
            (typed if any(tag.is_typed for tag in tags.values()) else untyped).append(at)
    return typed or untyped


def _is_bare(cells: Counter[str], needs_outside: bool) -> bool:
    outside = [cell for cell in cells if parse_tag(cell).mark == "O"]
    are_names = all(_BARE_LABEL.fullmatch(cell) for cell in cells.keys() - outside)
    return are_names and (not needs_outside or bool(set(outside) - {"_", ""}))


def plain_id(cell: str) -> str:
    """Undo what pandas does to a column of numbers with blanks in it."""
    return "" if cell.casefold() == "nan" else cell.removesuffix(".0")


def _counts(cells: list[str]) -> bool:
    steps = [int(after) - int(before) for before, after in pairwise(filter(str.isdecimal, cells))]
    return all(map(_NUMBER.fullmatch, cells)) and steps.count(1) >= steps.count(0)


def _names_runs(cells: list[str], name: str) -> bool:
    """Tell whether the cells are ids, of which none returns once another has come."""
    distinct = set(cells) - {""}
    are_ids = name.endswith("id") or all(re.search(r"\d", cell) for cell in distinct)
    if not are_ids or not 1 < len(distinct) <= len(cells) / 2 or any(parse_tag(cell).is_typed for cell in distinct):
        return False
    return sum(before != after for before, after in pairwise(filter(None, cells))) < len(distinct)


def _numbers_rows(cells: list[str]) -> bool:
    """Tell whether the cells count the words, or name sentences: with a digit, and one after another."""
    filled = [cell for cell in cells if cell]
    changes = sum(before != after for before, after in pairwise(filled))
    numbered = sum(count for cell, count in Counter(filled).items() if re.search(r"\d", cell))
    return (2 * changes < len(cells) and numbered >= 0.8 * len(filled)) or _counts(cells)
