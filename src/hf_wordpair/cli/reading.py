"""What the commands share for reading labelled data and texts, and for naming their output."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hf_wordpair.formats import FORMATS, Report, read_records
from hf_wordpair.formats.documents.inputs import PLAIN_FORMATS
from hf_wordpair.formats.documents.rows import InputOptions
from hf_wordpair.formats.drafting import Purpose
from hf_wordpair.formats.flags import add_encoding_argument, label_map_of, reading_options
from hf_wordpair.modeling.records import Record


def read_input(
    sources: Iterable[str], args: argparse.Namespace, report: Report, purpose: Purpose = "any"
) -> list[Record]:
    return read_records(*sources, **reading_options(args), purpose=purpose, report=report)


def read_predictions(sources: Iterable[str], args: argparse.Namespace, report: Report) -> list[Record]:
    """Of the reading flags, only those that change labels apply here. Finding nothing is a prediction."""
    return read_records(*sources, keep_empty=True, label_map=label_map_of(args), purpose="predictions", report=report)


def add_output_arguments(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--output", type=Path, help=f"{help} (default: standard output)")
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")


def add_text_arguments(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("reading")
    group.add_argument("--lines", action="store_true", help="plain text has one text a line (default: one document)")
    group.add_argument("--text_column", default="text", metavar="NAME", help="the column or key that holds the text")
    group.add_argument("--format", choices=[*PLAIN_FORMATS, *FORMATS], help="by default, recognised from each input")
    add_encoding_argument(group)
    return group


def text_options(args: argparse.Namespace) -> InputOptions:
    return InputOptions(args.format, args.lines, args.text_column, encoding=args.encoding)


def at_least_one(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


def a_score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a score from 0 to 1, not {text!r}")
