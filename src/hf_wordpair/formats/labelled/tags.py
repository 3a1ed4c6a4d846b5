"""`tokens` with one tag each in `ner_tags`, as token classification datasets have them."""

import re
from collections.abc import Iterator, Sequence

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftEntity, Fields, Tokens, first_item, other_keys

TAG = re.compile(r"O|(?P<prefix>[BIMELSU])(?:-(?P<label>.+))?")
UNTYPED_LABEL = "Entity"

_TAG_KEYS = ("ner_tags", "tags", "labels")


def recognises(row: Fields) -> bool:
    tagged = "ner_tags" in row or ("text" not in row and _tag_key(row) is not None)
    return tagged and "tokens" in row and "entities" not in row


def _tag_key(row: Fields) -> str | None:
    return next((key for key in _TAG_KEYS if row.get(key) is not None), None)


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    tokens = Tokens(row["tokens"], where, report)
    key = _tag_key(row)
    if key is None or first_item(row[key]) == -1:  # a benchmark hides its test labels as -1
        report.note(UNLABELLED, where)
        return
    if not isinstance(row[key], list) or len(row[key]) != len(tokens):
        raise ValueError(f"`{key}` must be a list with one tag for each of the {len(tokens)} tokens")
    yield Draft(where, tokens.text, tagged_spans(tokens, row[key]), extra=other_keys(row, "tokens", key))


def tagged_spans(tokens: Tokens, tags: Sequence[str]) -> list[DraftEntity]:
    return [tokens.span([(start, end)], label) for start, end, label in tagged_runs(tags)]


def tagged_runs(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """Decode IOB1, IOB2, BILOU, BIOES and BMES alike. A bare label, as in `PER PER O`, counts as inside."""
    runs: list[tuple[int, int, str]] = []
    open_label = None
    for index, tag in enumerate(tags):
        if tag == "O":
            open_label = None
            continue
        if not isinstance(tag, str) or tag.isdecimal():
            raise ValueError(
                f"the tag {excerpt(tag)} has no name; write tags such as B-ORG, "
                "or cast the dataset's column to a list of ClassLabel"
            )
        match = TAG.fullmatch(tag)
        prefix, label = (match["prefix"], match["label"] or UNTYPED_LABEL) if match else ("I", tag)
        start = runs.pop()[0] if prefix in "IMEL" and label == open_label else index
        runs.append((start, index + 1, label))
        open_label = label if prefix in "BIM" else None
    return runs
