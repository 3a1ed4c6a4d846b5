"""`hf-wordpair evaluate`: run a model on the texts of labelled data, and score what it finds."""

import argparse
import logging

from tqdm import tqdm

from hf_wordpair.metrics import score
from hf_wordpair.modeling.records import keep_labels, labels_in, select_labels

from .models import add_model_arguments, load_pipeline
from .reading import SOURCE_HELP, add_reading_arguments, read_input
from .score import print_scores

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair evaluate", description="Score a model on labelled data.")
    add_model_arguments(parser)
    parser.add_argument("gold", metavar="GOLD", nargs="+", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    gold = read_input(args.gold, args)
    extract = load_pipeline(args)
    config = extract.model.config
    entity_labels, relation_labels = labels_in(gold)
    if relation_labels and not config.relation_labels:
        logger.info("This model finds entities only, so the relations of the labelled data are not scored.")
        relation_labels = set()
    if unknown := sorted((entity_labels - {*config.entity_labels}) | (relation_labels - {*config.relation_labels})):
        logger.warning("The model was not trained on the labels %s, so those count as missed.", unknown)
    for record in gold:
        keep_labels(
            record,
            select_labels(args.labels, config.entity_labels) or entity_labels,
            select_labels(args.labels, config.relation_labels) or relation_labels,
        )
    predicted = tqdm(extract(iter(gold)), total=len(gold), unit="text", leave=False, disable=None)
    print_scores(score(gold, predicted, config.symmetric_relations), args.json)
