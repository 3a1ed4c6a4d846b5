"""`hf-wordpair audit`: which labels are probably wrong."""

import argparse
import logging
import tempfile
from collections.abc import Collection

from hf_wordpair.formats import Report, write_records
from hf_wordpair.formats.characters import printable
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.formats.output import check_replaceable, is_stream
from hf_wordpair.formats.writing import check_output_name
from hf_wordpair.labelling.auditing import audit, describe, with_fixes
from hf_wordpair.metrics.pairing import find_counterparts
from hf_wordpair.modeling.records import Record

from .reading import add_output_arguments, at_least_one, read_input, read_predictions
from .score import add_symmetric_argument, check_symmetric

logger = logging.getLogger(__name__)

FINDINGS_SHOWN = 20
LEAST_SCORE = 0.7


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair audit",
        description="Rank the labels that are probably wrong, and print their texts with the proposed fixes.",
        epilog="Flags of `train`, such as --model_name_or_path, set how the folds are trained.",
        allow_abbrev=False,
    )
    parser.add_argument("gold", metavar="GOLD", nargs="+", help=SOURCE_HELP)
    parser.add_argument(
        "--predictions", help="the private-predictions.jsonl of `train --folds`; then nothing is trained"
    )
    parser.add_argument("--folds", default="5", help="how many models to train (default: 5)")
    parser.add_argument("--count", type=at_least_one, help=f"how many findings (default: all over {LEAST_SCORE})")
    add_symmetric_argument(parser)
    add_output_arguments(parser, "the JSON Lines file to write")
    add_reading_arguments(parser)
    args, training = parser.parse_known_args(argv)
    if training and args.predictions:
        parser.error(f"with --predictions nothing is trained, so leave out {' '.join(training)}")

    check_output_name(args.output, "records")
    report, symmetric = Report(), args.symmetric_relations
    gold = read_input(args.gold, args, report, "gold")
    predicted = read_predictions([args.predictions], args, report) if args.predictions else None
    report.log()
    check_symmetric(symmetric, gold)
    if not is_stream(args.output):
        check_replaceable(args.output, args.overwrite, report.inputs)
    if predicted is None:
        gold, predicted = _out_of_fold(gold, [*training, "--folds", args.folds], symmetric)
    else:
        gold = _answered(gold, predicted)
        predicted = find_counterparts(gold, predicted, args.predictions)

    findings = audit(gold, predicted, symmetric)
    findings = findings[: args.count] if args.count else [each for each in findings if each.score > LEAST_SCORE]
    write_records(with_fixes(gold, findings, symmetric), args.output, overwrite=args.overwrite, report=report)
    for finding in findings[:FINDINGS_SHOWN]:
        line = "{score:.2f}  id {id}: {kind}: {proposed}" + (", not {labelled}" if finding.gold else "")
        logger.info("%s", printable(line.format(**describe(finding, gold[finding.number]))))
    logger.info("%s finding(s) in %s texts. Nothing was changed.", f"{len(findings):,}", f"{len(gold):,}")


def _answered(gold: list[Record], predicted: list[Record]) -> list[Record]:
    """Folds leave out suggested texts, and answer a long document in parts."""
    texts = {record["text"] for record in predicted}
    answered = [record for record in gold if record["text"] in texts]
    if not answered:
        raise ValueError("--predictions answers none of these texts. Leave it out, and `audit` makes its own.")
    if len(answered) < len(gold):
        logger.warning(
            "%d of the %d texts have no prediction, and are not audited.", len(gold) - len(answered), len(gold)
        )
    return answered


def _out_of_fold(gold: list[Record], flags: list[str], symmetric: Collection[str]) -> tuple[list[Record], list[Record]]:
    from hf_wordpair.training.folds import answer_out_of_fold
    from hf_wordpair.training.recipes import parse_recipe

    with tempfile.TemporaryDirectory() as scratch:
        flags += ["--symmetric_relations", *symmetric] if symmetric else []
        return answer_out_of_fold(parse_recipe([*flags, "--train_file", "-", "--output_dir", scratch]), gold)
