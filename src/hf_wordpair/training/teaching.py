"""From raw text and some trained models to what a student learns from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from hf_wordpair.metrics.keys import EntityKey, RelationKey, entity_keys, relation_keys
from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Entity, Record, keep_labels
from hf_wordpair.modeling.table_heads import LIKELY

# Less likely answers are taught as none.
LEAST_CHANCE = 0.1
# An entity is taught as none up to the first chance, and as certain from the second. Calibration overrates the many
# unlikely spans, and a student gains by being surer than its teacher.
ENTITY_RAMP = 0.25, 0.7


def teach(teachers: Sequence[ExtractionPipeline], texts: Iterable[str], student: ExtractionConfig) -> list[Record]:
    """Return a record for each text, for `ExtractionTrainer.learn_from`.

    An entity's score is the teachers' mean chance, sharpened. A relation's is its chance if both its ends are right.

    >>> teach([hf_wordpair.load("my-model")], ["Mara Voss runs Norvia Labs."], student.config)
    """
    texts = list(texts)
    for teacher in teachers:
        check_teacher(teacher.model.config.to_dict(), student, "A teacher")
    chances: list[defaultdict[EntityKey, float]] = [defaultdict(float) for _ in texts]
    for teacher in teachers:
        with _rivals_kept(teacher.model.config):
            for totals, record in zip(chances, teacher(texts, threshold=2 * LEAST_CHANCE), strict=True):
                for key, entity in entity_keys(record).items():
                    totals[key] += entity["score"] / len(teachers)
    records: list[Record] = [
        {"text": text, "entities": list(_entities(totals)), "relations": []}
        for text, totals in zip(texts, chances, strict=True)
    ]
    for record in records:
        keep_labels(record, student.entity_labels, ())
    if student.relation_labels:
        _add_relations(records, teachers, student)
    return records


def check_teacher(teacher: Mapping[str, Any], student: ExtractionConfig, name: str) -> None:
    for part in ("entity_labels", "relation_labels"):
        if unknown := sorted(set(getattr(student, part)) - set(teacher.get(part, ()))):
            raise ValueError(f"{name} lacks the labels {unknown}, and would teach that the raw text has none of them.")


@contextmanager
def _rivals_kept(config: ExtractionConfig) -> Iterator[None]:
    """A second-best label or edge is a part of what a teacher knows."""
    before = config.overlap, config.multi_label
    config.overlap, config.multi_label = "any", True
    try:
        yield
    finally:
        config.overlap, config.multi_label = before


def _entities(chances: Mapping[EntityKey, float]) -> Iterator[Entity]:
    low, high = ENTITY_RAMP
    for (start, end, label), chance in sorted(chances.items()):
        if (target := round((chance - low) / (high - low), 3)) > 0:
            yield {"start": start, "end": end, "label": label, "score": min(target, 1.0)}


def _add_relations(records: list[Record], teachers: Sequence[ExtractionPipeline], student: ExtractionConfig) -> None:
    """All teachers judge the same pairs."""
    likely = [{**each, "entities": [one for one in each["entities"] if one["score"] >= LIKELY]} for each in records]
    chances: list[defaultdict[RelationKey, float]] = [defaultdict(float) for _ in records]
    for teacher in teachers:
        for totals, record in zip(chances, teacher(likely, given_entities=True, threshold=LEAST_CHANCE), strict=True):
            for key, relation in relation_keys(record, student.symmetric_relations).items():
                totals[key] += relation["score"] / len(teachers)
    for record, totals in zip(records, chances, strict=True):
        numbers = {key: number for number, key in enumerate(entity_keys(record))}
        record["relations"] = [
            {"head": numbers[head], "tail": numbers[tail], "label": label, "score": round(chance, 3)}
            for (head, tail, label), chance in sorted(totals.items())
            if chance > LEAST_CHANCE and label in student.relation_labels
        ]
