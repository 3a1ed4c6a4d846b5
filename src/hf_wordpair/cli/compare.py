"""`hf-wordpair compare`: two models, or two files of predictions, on the same labelled data."""

import argparse
import json
from pathlib import Path

from hf_wordpair.checkpoints.contents import holds_checkpoint
from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments, label_map_of, reading_options
from hf_wordpair.formats.labelled.label_map import LabelMap, after_remembered
from hf_wordpair.metrics import compare
from hf_wordpair.metrics.fairness import doubts
from hf_wordpair.metrics.formatting import format_comparison
from hf_wordpair.metrics.pairing import find_counterparts

from .evaluate import Candidate
from .models import add_extraction_arguments
from .reading import read_predictions
from .score import add_symmetric_argument, check_symmetric


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair compare", description="Tell whether B is better than A, and what it fixed and broke."
    )
    parser.add_argument("gold", metavar="GOLD", help=f"the labelled data: {SOURCE_HELP}")
    parser.add_argument("first", metavar="A", help="a model, or its predictions")
    parser.add_argument("second", metavar="B", help="another")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    add_symmetric_argument(parser)
    add_extraction_arguments(parser)
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    names, report = (args.first, args.second), Report()
    models = {name: Candidate(name) for name in names if _is_model(name)}
    remembered: LabelMap = {old: new for model in models.values() for old, new in model.remembered.items()}
    options = reading_options(args)
    options["label_map"] = label_map = after_remembered(label_map_of(args), remembered)
    gold = read_records(args.gold, **options, purpose="gold", report=report)
    report.asked_labels &= label_map_of(args).keys()
    files = {name: read_predictions([name], args, report) for name in names if name not in models}
    report.log()
    check_symmetric(args.symmetric_relations, gold)

    symmetric, answers, seen = set(args.symmetric_relations), [], {}
    has_relations = True
    for side, name in zip(("first", "second"), names, strict=True):
        if model := models.get(name):
            model.load(args, label_map)
            answers.append(model.answer(gold))
            symmetric.update(model.symmetric)
            has_relations &= bool(model.relation_labels)
            seen[side] = model.doubts(gold)
        else:
            answers.append(find_counterparts(gold, files[name], name))
    comparison = compare(gold, answers[0], answers[1], symmetric)
    if not has_relations:
        del comparison["relations_strict"]
    comparison |= {"doubts": seen or {"both": doubts(gold, None)}}
    print(json.dumps(comparison, indent=2) if args.json else format_comparison(comparison, names))


def _is_model(name: str) -> bool:
    path = Path(name)
    if path.exists() or name.startswith("dataset:"):
        return holds_checkpoint(path)
    return name.count("/") == 1 and path.suffix.lower() not in (".json", ".jsonl")  # on the Hub
