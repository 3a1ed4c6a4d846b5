"""A value in a JSON row, under whichever of several names the row has it."""

from functools import cache
from typing import Any


@cache
def paths(field: str) -> list[list[str]]:
    return [path.split(".") for path in field.split("|") if path]


def find(item: Any, field: str) -> Any:
    """Return the value of the first of a field's keys that the item has, or None."""
    for path in paths(field):
        value = item
        for step in path:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list | tuple) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                value = None
                break
        if value is not None:
            return value
    return None
