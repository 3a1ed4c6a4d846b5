"""Tags such as B-ORG in all their spellings, and the entities that a run of them marks."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hf_wordpair.formats.characters import excerpt

from .draft import UNTYPED_LABEL, DraftEntity, Tokens

_OUTSIDE = ("O", "o", "0", "-", "_", "")
_MARKED = (
    re.compile(r"(?P<mark>[BIMELSU])"),
    re.compile(r"(?!e[-_]mail)(?P<mark>[BIMELSU])[-_:](?P<label>.+)", re.IGNORECASE),
    re.compile(r"(?P<label>.+)[-_:](?P<mark>[BIMELSUbi])"),
)
_BETWEEN_TAGS = re.compile(r"\s*[,;|+#/\s]\s*")


class Tag(NamedTuple):
    mark: str  # B, I, M, E, L, S or U; O for outside; empty for a bare label
    label: str = ""

    @property
    def is_marked(self) -> bool:
        return self.mark not in ("O", "")

    @property
    def is_typed(self) -> bool:
        return self.is_marked and self.label != UNTYPED_LABEL


@lru_cache(maxsize=4096)
def parse_tag(cell: str) -> Tag:
    """
    >>> [parse_tag(cell) for cell in ("b_PER", "PER-I", "PER", "-")]
    [Tag(mark='B', label='PER'), Tag(mark='I', label='PER'), Tag(mark='', label='PER'), Tag(mark='O', label='')]
    """
    cell = cell.strip()
    if cell in _OUTSIDE:
        return Tag("O")
    for spelling in _MARKED:
        if match := spelling.fullmatch(cell):
            label = match.groupdict().get("label", UNTYPED_LABEL)
            return Tag("O") if label == "O" else Tag(match["mark"].upper(), label)
    return Tag("", cell)


@lru_cache(maxsize=4096)
def holds_several_tags(cell: str) -> bool:
    parts = _BETWEEN_TAGS.split(cell.strip())
    are_tags = all(part == "O" or parse_tag(part).is_typed for part in parts)
    return len(parts) > 1 and (are_tags or (not parse_tag(cell).mark and bool(re.search(r"\w[,;|]\w", cell))))


def tag_fault(tag: object) -> str | None:
    if isinstance(tag, list) or (isinstance(tag, str) and holds_several_tags(tag)):
        return (
            f"one cell holds several tags, {excerpt(tag)}; give each level of nesting a column of its own, "
            "or use a format with offsets"
        )
    if not isinstance(tag, str) or (tag.isdecimal() and tag != "0"):
        return (
            f"the tag {excerpt(tag)} has no name; write tags such as B-ORG, "
            "or cast the dataset's column to a list of ClassLabel"
        )
    return None


def tagged_runs(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """Decode IOB1, IOB2, BILOU, BIOES and BMES alike. A bare label, as in `PER PER O`, counts as inside."""
    runs: list[tuple[int, int, str]] = []
    open_label = None
    for index, tag in enumerate(tags):
        if tag == "O":
            open_label = None
            continue
        if fault := tag_fault(tag):
            raise ValueError(fault)
        mark, label = parse_tag(tag)
        if mark != "O":
            start = runs.pop()[0] if mark in "IMEL" and label == open_label else index
            runs.append((start, index + 1, label))
        open_label = label if mark in "BIM" else None
    return runs


def tagged_spans(tokens: Tokens, tags: Sequence[str]) -> list[DraftEntity]:
    """Each span's key is its first and last token."""
    return [tokens.span([(start, end)], label, (start, end - 1)) for start, end, label in tagged_runs(tags)]
