"""`hf-wordpair score`: compare a file of predictions with labelled data."""

import argparse
import json
import logging
from collections.abc import Collection, Iterable, Sequence

from hf_wordpair.formats import Report
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.metrics import Scores, format_scores, score
from hf_wordpair.metrics.pairing import find_counterparts
from hf_wordpair.modeling.records import Record, labels_in

from .reading import read_input, read_predictions

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair score",
        description="Score predictions against labelled data. Records are paired by their text, in any order.",
    )
    parser.add_argument("gold", metavar="GOLD", help=f"the labelled data: {SOURCE_HELP}")
    parser.add_argument("predicted", metavar="PREDICTED", help="the predictions, as `extract` writes them")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    add_symmetric_argument(parser)
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    report = Report()
    gold, predicted = read_input([args.gold], args, report, "gold"), read_predictions([args.predicted], args, report)
    report.log()
    check_symmetric(args.symmetric_relations, gold + predicted)
    if _has_confidence(gold) and not _has_confidence(predicted):
        logger.warning("%s has scores and %s has none. Are they swapped? GOLD comes first.", args.gold, args.predicted)
    print_scores(score(gold, find_counterparts(gold, predicted, args.predicted), args.symmetric_relations), args.json)


def print_scores(scores: Scores, as_json: bool) -> None:
    print(json.dumps(scores, indent=2) if as_json else format_scores(scores))


def add_symmetric_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--symmetric_relations", nargs="+", default=[], metavar="LABEL", help="relations that have no direction"
    )


def check_symmetric(symmetric: Collection[str], records: Sequence[Record]) -> None:
    """Refuse a misspelt label, which would change the result unnoticed."""
    _, labels = labels_in(records)
    if unknown := sorted(set(symmetric) - labels):
        raise ValueError(f"--symmetric_relations names {unknown}, but the data's relations are {sorted(labels)}")


def _has_confidence(records: Iterable[Record]) -> bool:
    return any("score" in entity for record in records for entity in record["entities"])
