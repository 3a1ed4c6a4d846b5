"""Relations in a file with a word a line: in a comment before the sentence, or in its last two columns."""

import ast
import re
from collections.abc import Iterator, Sequence

from hf_wordpair.formats.report import Report

from .draft import DraftEntity, DraftRelation
from .token_rows import RowGroup

_LISTS_OF_HEADS = re.compile(r"\[('[^']*'(, ?)?)+\] \[(\d+(, ?)?)+\]")
_RELATION_COMMENT = re.compile(r"(\d+);(\d+);(\d+);(\d+);(.+)")


def has_columns_of_relations(blocks: Sequence[RowGroup]) -> bool:
    return all(_LISTS_OF_HEADS.fullmatch(" ".join(row[-2:])) for block in blocks for row in block.rows)


def relations_of(
    sentence: RowGroup, spans: list[DraftEntity], in_columns: bool, where: str, report: Report
) -> Iterator[DraftRelation]:
    keys = {span.key[1]: span.key for span in reversed(spans) if isinstance(span.key, tuple)}
    for head, tail, label in _stated(sentence, in_columns, where):
        if head in keys and tail in keys:
            yield DraftRelation(keys[head], keys[tail], label)
        else:
            report.note("left out: relations with an end that is not an entity", where, label)


def _stated(sentence: RowGroup, in_columns: bool, where: str) -> Iterator[tuple[int, int, str]]:
    """Yield the last word of each end, from `['works_for'] [4]` on the head's line or `# relations = 1;2;4;5;label`."""
    for index, row in enumerate(sentence.rows if in_columns else ()):
        labels, tails = map(ast.literal_eval, row[-2:])
        if len(labels) != len(tails):
            raise ValueError(f"{where}: the relations {labels} need as many words to point at, not {tails}")
        yield from ((index, tail, label) for label, tail in zip(labels, tails, strict=True) if label != "N")
    for listed in "|".join(sentence.settings.get("relations", ())).split("|"):
        if match := _RELATION_COMMENT.fullmatch(listed.strip()):
            yield int(match[2]) - 1, int(match[4]) - 1, match[5]
        elif listed.strip():
            yield -1, -1, listed
