"""`hf-wordpair evaluate`: run a model on the texts of labelled data, and score what it finds."""

import argparse
import logging

from tqdm import tqdm

from hf_wordpair.formats import Report
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.metrics import score
from hf_wordpair.modeling.records import keep_asked_labels, keep_labels, labels_in

from .models import add_model_arguments, load_pipeline
from .reading import read_input
from .score import print_scores

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair evaluate", description="Score a model on labelled data.")
    add_model_arguments(parser)
    parser.add_argument("gold", metavar="GOLD", nargs="+", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    report = Report()
    gold = read_input(args.gold, args, report, "gold")
    report.log()
    extract = load_pipeline(args)
    config = extract.model.config
    entity_labels, relation_labels = labels_in(gold)
    if relation_labels and not config.relation_labels:
        logger.info("This model finds entities only, so the relations of the labelled data are not scored.")
        relation_labels = set()
    if unknown := sorted((entity_labels - {*config.entity_labels}) | (relation_labels - {*config.relation_labels})):
        logger.warning("The model was not trained on the labels %s, so those count as missed.", unknown)
    asked = args.labels or ()
    for record in gold:
        keep_labels(record, entity_labels, relation_labels)
        keep_asked_labels(record, asked, config.entity_labels, config.relation_labels)
    predicted = list(tqdm(extract(iter(gold)), total=len(gold), unit="text", leave=False, disable=None))
    scores = score(gold, predicted, config.symmetric_relations)
    if asked_entities := set(asked) & set(config.entity_labels):  # the others are there only as relations' ends
        for record in (*gold, *predicted):
            keep_labels(record, asked_entities, ())
        narrowed = score(gold, predicted)
        scores |= {part: narrowed[part] for part in ("entities", "nested_entities")}
        scores["errors"]["entities"] = narrowed["errors"]["entities"]
    print_scores(scores, args.json)
