"""Labels that the user renames or drops, and those that say that there is no relation."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from hf_wordpair.formats.characters import excerpt

# A label's new name, or None to drop it. Each label is looked up once, so two can swap.
LabelMap = Mapping[str, str | None]

_NEGATIVES = {"norelation", "norel", "nonrelation", "notrelated", "unrelated", "nolabel", "na", "none", "null", "nil"}
# Only where each row must give its pair some label do these mean that there is none.
_NEGATIVES_OF_A_PAIR = {"other", "others", "false", "o", "0", "no", "not"}


@lru_cache(maxsize=4096)
def is_negative(label: str, of_a_pair: bool = False) -> bool:
    plain = re.sub(r"[\W_]", "", label.casefold())
    return plain in _NEGATIVES or (of_a_pair and plain in _NEGATIVES_OF_A_PAIR)


def parse_label_map(renames: Iterable[str], drops: Iterable[str]) -> dict[str, str | None]:
    """
    >>> parse_label_map(["PER=Person"], ["MISC"])
    {'PER': 'Person', 'MISC': None}
    """
    changes: list[tuple[str, str | None]] = []
    for rename in renames:
        old, _, new = rename.partition("=")
        if not old.strip() or not new.strip():
            raise ValueError(f"--rename takes OLD=NEW, not {excerpt(rename)}")
        changes.append((old, new.strip()))
    label_map: dict[str, str | None] = {}
    for old, changed in [*changes, *((label, None) for label in drops)]:
        if label_map.setdefault(old, changed) != changed:
            raise ValueError(f"--rename and --drop say two different things of the label {excerpt(old)}")
    # Whoever drops the name that others are merged into means them too.
    return {old: None if new in label_map and label_map[new] is None else new for old, new in label_map.items()}


def unapplied(asked: LabelMap, remembered: LabelMap) -> dict[str, str | None]:
    """Return what is asked beyond a checkpoint's own changes, which a user may well repeat."""
    return {old: new for old, new in asked.items() if (old, new) not in remembered.items()}


def after_remembered(asked: LabelMap, remembered: LabelMap) -> dict[str, str | None]:
    """Return the map that makes a checkpoint's own changes, and then those that are asked for."""
    further = unapplied(asked, remembered)
    return {old: new and further.get(new, new) for old, new in remembered.items()} | further
