"""What the commands share for reading labelled data and for naming their output."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.drafting import Purpose
from hf_wordpair.formats.flags import label_map_of, reading_options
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
