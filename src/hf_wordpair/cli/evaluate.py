"""`hf-wordpair evaluate`: run a model on the texts of labelled data, and score what it finds."""

import argparse
import logging

from tqdm import tqdm

from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments, label_map_of, reading_options
from hf_wordpair.formats.labelled.label_map import after_remembered, unapplied
from hf_wordpair.formats.labelled.validation import relabelled
from hf_wordpair.metrics import score
from hf_wordpair.modeling.records import keep_asked_labels, keep_labels, labels_in

from .models import add_model_arguments, load_pipeline
from .score import print_scores

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair evaluate", description="Score a model on labelled data.")
    add_model_arguments(parser)
    parser.add_argument("gold", metavar="GOLD", nargs="+", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    from hf_wordpair.checkpoints.loading import read_config

    report, changes = Report(), label_map_of(args)
    remembered = read_config(args.model).get("label_map", {})
    options = reading_options(args)
    options["label_map"] = after_remembered(changes, remembered)
    gold = read_records(*args.gold, **options, purpose="gold", report=report)
    extract = load_pipeline(args)
    config = extract.model.config
    for_found = {old: None for old, new in remembered.items() if new is None} | unapplied(changes, remembered)
    known_entities, known_relations = (
        [new for label in labels if (new := for_found.get(label, label))]
        for labels in (config.entity_labels, config.relation_labels)
    )
    report.asked_labels &= unapplied(changes, remembered).keys() - {*config.entity_labels, *config.relation_labels}
    report.log()
    entity_labels, relation_labels = labels_in(gold)
    if relation_labels and not config.relation_labels:
        logger.info("This model finds entities only, so the relations of the labelled data are not scored.")
        relation_labels = set()
    if unknown := sorted((entity_labels - {*known_entities}) | (relation_labels - {*known_relations})):
        logger.warning("The model was not trained on the labels %s, so those count as missed.", unknown)
    asked = [new for label in args.labels or () if (new := for_found.get(label, label))]
    for record in gold:
        keep_labels(record, entity_labels, relation_labels)
        keep_asked_labels(record, asked, known_entities, known_relations)
    found = tqdm(extract(iter(gold)), total=len(gold), unit="text", leave=False, disable=None)
    predicted = [relabelled(record, for_found) for record in found]
    scores = score(gold, predicted, [for_found.get(label) or label for label in config.symmetric_relations])
    if asked_entities := set(asked) & set(known_entities):  # the others are there only as relations' ends
        for record in (*gold, *predicted):
            keep_labels(record, asked_entities, ())
        narrowed = score(gold, predicted)
        scores |= {part: narrowed[part] for part in ("entities", "nested_entities")}
        scores["errors"]["entities"] = narrowed["errors"]["entities"]
    print_scores(scores, args.json)
