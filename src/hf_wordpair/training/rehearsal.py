"""Keep what a model knows of labels that its new training data does not use."""

import logging

from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Entity, Record

logger = logging.getLogger(__name__)


def rehearse(records: list[Record], used: tuple[set[str], set[str]], extract: ExtractionPipeline) -> list[Record]:
    """Add the model's own answers for the unused labels. Without them, every text would teach that there are none."""
    config = extract.model.config
    used_entities, used_relations = used
    entity_labels = [label for label in config.entity_labels if label not in used_entities]
    relation_labels = [label for label in config.relation_labels if label not in used_relations]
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
