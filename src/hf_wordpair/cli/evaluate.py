"""`hf-wordpair evaluate`: run a model on the texts of labelled data, and score what it finds."""

import argparse
import logging

from tqdm import tqdm

from hf_wordpair.checkpoints.private import read_trained_texts
from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments, label_map_of, reading_options
from hf_wordpair.formats.labelled.label_map import LabelMap, after_remembered, unapplied
from hf_wordpair.formats.labelled.validation import relabelled
from hf_wordpair.metrics import score
from hf_wordpair.metrics.fairness import doubts, drop_unjudged
from hf_wordpair.modeling.records import Record, keep_asked_labels, keep_labels, labels_in

from .models import add_model_arguments, load_pipeline
from .score import print_scores

logger = logging.getLogger(__name__)


class Candidate:
    """A model to be scored, with its labels named as the gold's are."""

    def __init__(self, name: str) -> None:
        from hf_wordpair.checkpoints.loading import read_config

        self.name, self.remembered = name, read_config(name).get("label_map", {})

    def load(self, args: argparse.Namespace, label_map: LabelMap) -> None:
        self.extract = load_pipeline(args, self.name)
        config = self.extract.model.config
        dropped: LabelMap = {old: None for old, new in self.remembered.items() if new is None}
        self.changes = {**dropped, **unapplied(label_map, self.remembered)}
        self.entity_labels, self.relation_labels, self.symmetric, self.asked = (
            self._renamed(labels or [])
            for labels in (config.entity_labels, config.relation_labels, config.symmetric_relations, args.labels)
        )

    def _renamed(self, labels: list[str]) -> list[str]:
        return [new for label in labels if (new := self.changes.get(label, label))]

    def answer(self, gold: list[Record]) -> list[Record]:
        """Return its records for the gold's texts. With `--labels`, the gold is narrowed alike."""
        config, (entity_labels, relation_labels) = self.extract.model.config, labels_in(gold)
        scored_relations = relation_labels if self.relation_labels else set()
        if unknown := sorted((entity_labels - {*self.entity_labels}) | (scored_relations - {*self.relation_labels})):
            logger.warning("%s was not trained on the labels %s, so those count as missed.", self.name, unknown)
        for record in gold:
            keep_asked_labels(record, self.asked, self.entity_labels, self.relation_labels)
        found = tqdm(self.extract(iter(gold)), total=len(gold), unit="text", leave=False, disable=None)
        predicted = [relabelled(record, self.changes) for record in found]
        inherited = map(self._renamed, (config.inherited_entity_labels, config.inherited_relation_labels))
        drop_unjudged(predicted, gold, *inherited)
        return predicted

    def doubts(self, gold: list[Record]) -> dict[str, int]:
        trained = read_trained_texts(self.name)
        if trained is None:
            logger.info("%s does not list its training texts, so these may be among them.", self.name)
        return doubts(gold, trained, self.name)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair evaluate", description="Score a model on labelled data.")
    add_model_arguments(parser)
    parser.add_argument("gold", metavar="GOLD", nargs="+", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    model, report, changes = Candidate(args.model), Report(), label_map_of(args)
    options = reading_options(args)
    options["label_map"] = after_remembered(changes, model.remembered)
    gold = read_records(*args.gold, **options, purpose="gold", report=report)
    model.load(args, changes)
    config = model.extract.model.config
    own_labels = {*config.entity_labels, *config.relation_labels}
    report.asked_labels &= unapplied(changes, model.remembered).keys() - own_labels
    report.log()
    if not config.relation_labels and labels_in(gold)[1]:
        logger.info("This model finds entities only, so the relations of the labelled data are not scored.")
        gold = [{**record, "relations": []} for record in gold]
    predicted = model.answer(gold)
    scores = score(gold, predicted, model.symmetric)
    if asked_entities := set(model.asked) & set(model.entity_labels):  # the others are there only as relations' ends
        narrowed = [[record.copy() for record in records] for records in (gold, predicted)]
        for record in (*narrowed[0], *narrowed[1]):
            keep_labels(record, asked_entities, ())
        entity_scores = score(narrowed[0], narrowed[1])
        scores |= {part: entity_scores[part] for part in ("entities", "nested_entities")}
        scores["errors"]["entities"] = entity_scores["errors"]["entities"]
    print_scores(scores | model.doubts(gold), args.json, (gold, predicted, model.symmetric))
