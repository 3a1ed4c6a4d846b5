"""Keep what a model knows of labels that its new training data does not use."""

import logging

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Entity, Record, labels_in

logger = logging.getLogger(__name__)


def note_inherited_labels(config: ExtractionConfig, records: list[Record]) -> None:
    entities, relations = labels_in(records)
    config.inherited_entity_labels = [label for label in config.entity_labels if label not in entities]
    config.inherited_relation_labels = [label for label in config.relation_labels if label not in relations]


def rehearse(records: list[Record], extract: ExtractionPipeline) -> list[Record]:
    """Add the model's own answers for the unused labels. Without them, every text would teach that there are none."""
    config = extract.model.config
    entity_labels, relation_labels = config.inherited_entity_labels, config.inherited_relation_labels
    if not entity_labels and not relation_labels:
        return records
    logger.info("The data has no %s; the model's own answers stand in for those.", entity_labels + relation_labels)

    rehearsed: list[Record] = []
    for record, found in zip(records, extract([record["text"] for record in records]), strict=True):
        gold = record["entities"]
        entities = list(gold)
        places = {(entity["start"], entity["end"], entity["label"]): number for number, entity in enumerate(gold)}
        numbers = []
        for entity in found["entities"]:
            key = entity["start"], entity["end"], entity["label"]
            if entity["label"] in entity_labels and not any(_clashes(entity, other, config.overlap) for other in gold):
                places[key] = len(entities)
                entities.append(entity)
            numbers.append(places.get(key))
        relations = list(record["relations"])
        for relation in found["relations"]:
            head, tail = numbers[relation["head"]], numbers[relation["tail"]]
            if relation["label"] in relation_labels and head is not None and tail is not None:
                relations.append({"head": head, "tail": tail, "label": relation["label"]})
        rehearsed.append({**record, "entities": entities, "relations": relations})
    return rehearsed


def _clashes(guess: Entity, gold: Entity, overlap: str) -> bool:
    if overlap == "none":
        return guess["start"] < gold["end"] and gold["start"] < guess["end"]
    return (guess["start"], guess["end"]) == (gold["start"], gold["end"])
