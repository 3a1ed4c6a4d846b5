"""Who labelled a record, and how its text was chosen."""

import hashlib
from collections.abc import Mapping
from typing import Any

from hf_wordpair.formats.report import Report

# What made the labels, for as long as no person has confirmed them.
LABELLER_KEY = "model_labelled"
# A digest of the labels as they went to a tool that does not say whether anyone has looked at them.
PRELABELS_KEY = "prelabels"
# On a task, that of its least sure answer.
LOWEST_SCORE_KEY = "lowest_score"
# Set on a text that `suggest` chose for being hard.
SUGGESTED_KEY = "suggested"


def is_model_labelled(record: Mapping[str, Any]) -> bool:
    """Only a model gives scores."""
    return bool(record.get(LABELLER_KEY)) or any("score" in entity for entity in record["entities"])


def is_suggested(record: Mapping[str, Any]) -> bool:
    return bool(record.get(SUGGESTED_KEY))


def labels_digest(record: Mapping[str, Any]) -> str:
    entities = [(entity["start"], entity["end"], entity["label"]) for entity in record["entities"]]
    relations = {
        (entities[each["head"]][:2], entities[each["tail"]][:2], each["label"]) for each in record["relations"]
    }
    # The letter keeps a spreadsheet from taking it for a number.
    return "d" + hashlib.blake2b(ascii([sorted(entities), sorted(relations)]).encode(), digest_size=6).hexdigest()


def settle_prelabels(record: Any, as_stated: Mapping[str, Any], where: str, report: Report) -> None:
    """Labels that come back changed are a person's. `as_stated` is the record before any label was renamed."""
    if record.pop(PRELABELS_KEY) == labels_digest(as_stated):
        record.setdefault(LABELLER_KEY, "model")
        report.note(
            "kept: pre-labels that came back unchanged, as model-labelled (if checked, pass --confirmed)", where
        )
    else:
        record.pop(LABELLER_KEY, None)


def confirm(record: Any) -> None:
    record.pop(LABELLER_KEY, None)
    for item in (*record["entities"], *record["relations"]):
        item.pop("score", None)
