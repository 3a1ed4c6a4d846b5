"""Write CoNLL columns."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TextIO

from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.words import split_words

from .losses import note_dropped_keys
from .provenance import LABELLER_KEY, is_model_labelled
from .token_rows import DOCUMENT_START


def write(records: Sequence[Record], output: TextIO, report: Report) -> None:
    """Write two tab-separated columns in IOB2."""
    document = None
    for index, record in enumerate(records):
        where, text = report.place_of(record, index), record["text"]
        report.note("lost: relations, which CoNLL cannot hold", where, count=len(record["relations"]))
        note_dropped_keys(record, where, "CoNLL", report, kept=("document", LABELLER_KEY))
        if is_model_labelled(record):
            report.note("lost: that texts are model-labelled, so that they will read back as people's labels", where)
        rows = _tagged_words(record, where, report)
        if not rows:
            report.note("lost: texts with no word, which CoNLL cannot hold", where)
            continue
        if " ".join(word for word, _ in rows) != text:
            report.note("changed: texts whose spacing CoNLL cannot hold", where)
        if record.get("document") != document:
            document = record.get("document")
            output.write(f"{DOCUMENT_START}\tO\n\n")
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
        label = re.sub(r"[^\S ]|^ | $", "_", entity["label"])
        if label != entity["label"]:
            report.note("changed: labels with white space that CoNLL forbids, now an underscore", where, label)
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        cuts |= {start, end}
    return [
        (text[left:right], tags[left])
        for start, end in split_words(text)
        for left, right in pairwise([start, *sorted(cuts.intersection(range(start + 1, end))), end])
    ]
