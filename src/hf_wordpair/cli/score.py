"""`hf-wordpair score`: compare a file of predictions with labelled data."""

import argparse
import json
import logging
from collections.abc import Collection, Iterable, Sequence

from hf_wordpair.formats import Report
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.metrics import Scores, format_scores, score
from hf_wordpair.metrics.examples import confusions
from hf_wordpair.metrics.fairness import doubts
from hf_wordpair.metrics.formatting import format_confusions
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
    scored = gold, find_counterparts(gold, predicted, args.predicted), args.symmetric_relations
    print_scores(score(*scored) | doubts(gold, None), args.json, scored)


def print_scores(scores: Scores, as_json: bool, scored: tuple[list[Record], list[Record], Collection[str]]) -> None:
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print(f"{format_scores(scores)}\n\n{format_confusions(confusions(*scored))}".rstrip())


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
