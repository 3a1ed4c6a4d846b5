"""The flags that every command shares for reading."""

import argparse
from typing import Any

from .files import DEFAULT_ENCODING
from .labelled.offsets import OFFSET_UNITS
from .labelled.registry import FORMATS

SOURCE_HELP = "a file, a folder, or dataset:NAME[:CONFIG]:SPLIT"


def add_encoding_argument(group: Any) -> None:
    group.add_argument(
        "--encoding",
        default=DEFAULT_ENCODING,
        help="of text files, such as cp1252 for Excel's CSV on Windows, or utf-16 (default: utf-8)",
    )


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading labelled data")
    group.add_argument("--format", choices=FORMATS, help="the format of the data (default: recognised from the data)")
    add_encoding_argument(group)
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


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags as keyword arguments for `read_records` and `read_splits`."""
    return {name: getattr(args, name) for name in ("format", "encoding", "offset_unit", "keep_empty")}
