"""Who labelled a record, and how its text was chosen."""

from collections.abc import Mapping
from typing import Any

# Set while the labels are a model's or a pattern's, and nobody has confirmed them.
LABELLER_KEY = "model_labelled"
# Set on a text that `suggest` chose for being hard.
SUGGESTED_KEY = "suggested"


def is_model_labelled(record: Mapping[str, Any]) -> bool:
    """Only a model gives scores."""
    return bool(record.get(LABELLER_KEY)) or any("score" in entity for entity in record["entities"])


def is_suggested(record: Mapping[str, Any]) -> bool:
    return bool(record.get(SUGGESTED_KEY))
