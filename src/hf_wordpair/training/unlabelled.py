"""The raw text of a run, and the teachers that label it."""

import heapq
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hf_wordpair.checkpoints.loading import load, read_config
from hf_wordpair.checkpoints.private import read_trained_texts
from hf_wordpair.data.known_texts import KnownTexts, digest, text_key
from hf_wordpair.data.passages import cut_record, short_edges
from hf_wordpair.formats.documents.inputs import Inputs, usable_rows
from hf_wordpair.formats.documents.rows import InputOptions
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Record, start_record

from .recipes import Recipe
from .stages import Stages
from .teaching import check_teacher, teach

logger = logging.getLogger(__name__)

PASSAGE_CHARACTERS = 600
# Less raw text than this is always used whole.
LEAST_CHARACTERS = 50_000


def read_unlabelled(recipe: Recipe, train: Sequence[Record], labelled: Iterable[Record]) -> list[Record]:
    """Return a sample of the raw text in passages, with no copy, and with no sentence of any labelled text."""
    data, known = recipe.data, KnownTexts(labelled)
    options = InputOptions(text_column=data.text_column, encoding=recipe.reading["encoding"], report=recipe.report)
    room = max(data.unlabelled_ratio * sum(len(record["text"]) for record in train), LEAST_CHARACTERS)
    sample: list[tuple[int, str]] = []  # a heap of the passages whose digests are greatest
    draws: set[int] = set()
    read = size = 0
    for passage in _passages(Inputs(data.unlabelled_file, options)):
        text, draw = passage["text"], int(digest(text_key(passage)), 16)
        read += len(text)
        if draw in draws or (size >= room and draw < sample[0][0]) or known.touches(passage):
            continue
        heapq.heappush(sample, (draw, text))
        draws.add(draw)
        size += len(text)
        while size - len(sample[0][1]) >= room:
            draw, text = heapq.heappop(sample)
            draws.remove(draw)
            size -= len(text)
    if not sample:
        raise ValueError(f"{', '.join(data.unlabelled_file)}: there is no text beside the labelled ones to learn from.")
    more = " Raise --unlabelled_ratio to use more." if size >= room else ""
    logger.info("Of %s characters of raw text, %s are used.%s", f"{read:,}", f"{size:,}", more)
    return [start_record(text) for _, text in sorted(sample)]


def _passages(inputs: Inputs) -> Iterator[Record]:
    for row in usable_rows(inputs):
        record = start_record(row.fields["text"])
        passages = cut_record(record, short_edges(record, PASSAGE_CHARACTERS))
        yield from (passage for passage in passages if passage["text"].strip())


def is_trained(name: str) -> bool:
    return "entity_labels" in read_config(name)


def check_teachers(names: Sequence[str], student: Any) -> None:
    for name in filter(is_trained, names):
        check_teacher(read_config(name), student, name)


def learn_from_raw_text(stages: Stages, raw: Sequence[Record]) -> None:
    """Give the trainer the teachers' answers, and as its baseline a model of the labels alone."""
    trainer, names = stages.trainer, stages.recipe.data.teacher
    own_teacher: list[ExtractionPipeline] = []

    def from_labels_alone() -> list[Record]:
        side = stages.train(trainer.gold, trainer.fair)
        own_teacher.append(side.pipeline())
        return side.gold_and_found(trainer.fair)[1]

    def teacher(number: int, name: str) -> ExtractionPipeline:
        if is_trained(name):
            return load(name, device=trainer.model.device)
        logger.info("Training the teacher %s.", name)
        return stages.train(trainer.gold, trainer.fair, name, seed_shift=number).pipeline()

    def taught() -> tuple[list[Record], list[Record]]:
        baseline = from_labels_alone() if trainer.fair or not names else []
        teachers = [teacher(number, name) for number, name in enumerate(names, 1)] or own_teacher
        return baseline, teach(teachers, [record["text"] for record in raw], trainer.model.config)

    baseline, records = stages.once("First, a model of the labels alone, and the teachers' answers", taught)
    for name in names:
        if seen := sum(map((read_trained_texts(name) or KnownTexts()).__contains__, trainer.fair)):
            message = "%s trained on %d of the %d held-out texts, which may flatter its student a little."
            logger.warning(message, name, seen, len(trainer.fair))
            trainer.summary["teacher_saw_held_out"] = True
    trainer.baseline = ("labels alone", baseline) if baseline else None
    trainer.learn_from(records)
