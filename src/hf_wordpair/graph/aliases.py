"""A user's table of other names for things."""

from pathlib import Path
from typing import Any

from hf_wordpair.formats import Report
from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import BadRow, InputOptions
from hf_wordpair.formats.files import DEFAULT_ENCODING

_FORM = "A table of aliases has the columns `alias` and `name`, and may have `label`"


def read_aliases(path: str | Path, encoding: str = DEFAULT_ENCODING, report: Report | None = None) -> dict[Any, str]:
    """Return the name for each alias, or for each (label, alias) where a row has a label.

    >>> read_aliases("aliases.csv")
    {'Big Blue': 'IBM', ('Place', 'NYC'): 'New York'}
    """
    aliases: dict[Any, str] = {}
    for row in Inputs([str(path)], InputOptions(text_column="alias", encoding=encoding, report=report or Report())):
        if isinstance(row, BadRow):
            raise ValueError(f"{row.message.partition('; name the one')[0]}. {_FORM}.")
        cells = {column.strip().casefold(): str(cell or "").strip() for column, cell in row.fields.items()}
        if not any(cells.values()):
            continue
        if not cells["text"] or not cells.get("name"):
            raise ValueError(f"{row.where} lacks an alias or a name. {_FORM}.")
        key = (cells["label"], cells["text"]) if cells.get("label") else cells["text"]
        if aliases.setdefault(key, cells["name"]) != cells["name"]:
            raise ValueError(f"{row.where}: {excerpt(cells['text'])} already stands for {excerpt(aliases[key])}.")
    return aliases
