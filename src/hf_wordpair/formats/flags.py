"""The flags that every command shares for reading."""

import argparse
from typing import Any

from .files import DEFAULT_ENCODING
from .labelled.label_map import parse_label_map
from .labelled.registry import FORMATS
from .labelled.units import OFFSET_UNITS

SOURCE_HELP = "a file, a folder, or dataset:NAME[:CONFIG]:SPLIT"


def add_encoding_argument(group: Any) -> None:
    group.add_argument(
        "--encoding",
        default=DEFAULT_ENCODING,
        help="of text files, such as cp1252 for Excel's CSV on Windows, or utf-16 (default: utf-8)",
    )


def add_label_arguments(group: Any) -> None:
    group.add_argument(
        "--rename", action="append", metavar="OLD=NEW", help="give a label another name; may be repeated, also to merge"
    )
    group.add_argument("--drop", action="append", metavar="LABEL", help="leave out a label; may be repeated")


def label_map_of(args: argparse.Namespace) -> dict[str, str | None]:
    return parse_label_map(args.rename or (), args.drop or ())


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading labelled data")
    group.add_argument(
        "--format", choices=FORMATS, metavar="NAME", help=f"by default, recognised: {', '.join(FORMATS)}"
    )
    add_encoding_argument(group)
    add_label_arguments(group)
    group.add_argument(
        "--tag_column",
        action="append",
        metavar="COLUMN",
        help="the name, or the number from 1, of the column with the gold tags; may be repeated for nested entities",
    )
    group.add_argument(
        "--offset_unit",
        choices=list(OFFSET_UNITS),
        help="what character offsets count, where neither the file nor its words show that",
    )
    group.add_argument(
        "--keep_empty",
        action="store_true",
        help="take brat, doccano and WebAnno texts with no entity as labelled (default: left out)",
    )
    group.add_argument("--confirmed", action="store_true", help="take pre-labels as labels that a person has checked")


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags as keyword arguments for `read_records` and `read_splits`."""
    options = {name: getattr(args, name) for name in ("format", "encoding", "offset_unit", "keep_empty", "confirmed")}
    return options | {"label_map": label_map_of(args), "tag_columns": args.tag_column or ()}
