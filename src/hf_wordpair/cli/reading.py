"""The flags that every command shares for reading labelled data and for writing a result."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hf_wordpair.formats import FORMATS, open_output, read_records
from hf_wordpair.formats.labelled.offsets import OFFSET_UNITS
from hf_wordpair.modeling.records import Record

__all__ = [
    "SOURCE_HELP",
    "add_output_arguments",
    "add_reading_arguments",
    "open_output",
    "read_input",
    "reading_options",
]

SOURCE_HELP = "a file, a folder, or dataset:NAME[:CONFIG]:SPLIT"


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading labelled data")
    group.add_argument("--format", choices=FORMATS, help="the format of the data (default: recognised from the data)")
    group.add_argument(
        "--offset_unit",
        choices=list(OFFSET_UNITS),
        help="what character offsets count, where the file does not store each span's text (default: codepoints)",
    )
    group.add_argument(
        "--keep_empty",
        action="store_true",
        help="take brat and doccano texts with no entity as labelled (default: left out, as perhaps unlabelled)",
    )


def reading_options(args: Any) -> dict[str, Any]:
    """Return the flags as keyword arguments for `read_records` and `read_splits`."""
    return {"format": args.format, "offset_unit": args.offset_unit, "keep_empty": args.keep_empty}


def read_input(sources: str | Path | Iterable[str | Path], args: Any) -> list[Record]:
    return read_records(*([sources] if isinstance(sources, str | Path) else sources), **reading_options(args))


def add_output_arguments(parser: argparse.ArgumentParser, help: str = "the file to write") -> None:
    """Add the flags for `with open_output(args.output, args.overwrite) as output`."""
    parser.add_argument("--output", type=Path, help=f"{help} (default: standard output)")
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
