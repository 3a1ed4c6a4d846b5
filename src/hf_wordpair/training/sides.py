"""Which texts a run trains on, and which it may validate on."""

import logging
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from itertools import filterfalse, starmap
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from hf_wordpair.checkpoints.contents import SUMMARY_NAME, read_summary
from hf_wordpair.checkpoints.private import read_held_out, read_trained_texts
from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.formats.labelled.provenance import is_model_labelled, is_suggested
from hf_wordpair.metrics import Scores
from hf_wordpair.modeling.records import Record
from hf_wordpair.splits import Folds, Test, TooFewTextsError, cut_folds, hold_out

logger = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.1
# A parent that scores this much more on some data than on its own validation data has trained on it.
TELLING_GAIN = 0.05
# Where it recorded no score, this much in all.
TELLING_F1 = 0.9
_RECORDS_TO_TELL_BY = 300


class History:
    """What a model has trained on. One from the Hub, or of formats 1 to 3, brings no list of that."""

    def __init__(self, model: Any) -> None:
        self.parent = model.name_or_path
        listed = getattr(model, "trained_texts", None) or (self.parent and read_trained_texts(self.parent))
        self.is_whole = bool(listed) or not self.parent
        self.is_trained = bool(listed or self.parent)
        self.trained: KnownTexts = listed or KnownTexts()
        self.held_out = read_held_out(self.parent) if self.parent else KnownTexts()

    def infer(self, records: Sequence[Record], score: Callable[[Sequence[Record]], Scores]) -> None:
        """Where there is no list, take the records as seen if the model knows them too well."""
        if self.is_whole:
            return
        recorded = {}
        with suppress(OSError):
            recorded = read_summary(Path(str(cached_file(self.parent, SUMMARY_NAME))).parent).get("scores", {})
        scores = score(records[:: len(records) // _RECORDS_TO_TELL_BY + 1])
        usual = _mean_f1(recorded["validation"]) + TELLING_GAIN if "validation" in recorded else TELLING_F1
        if _mean_f1(scores) > min(usual, 1 - TELLING_GAIN):
            message = "%s does not list its training texts, and knows this data so well that it counts as seen."
            self.trained = KnownTexts(records)
        else:
            message = "%s does not list its training texts. It does no better on this data than on new texts."
        logger.info(message, self.parent)
        self.is_whole = True

    def must_train(self, records: Sequence[Record]) -> Test:
        """Return what tells the texts that would give no fair score: seen before, or no person's labels."""
        has_peoples_labels = any(record["entities"] and not is_model_labelled(record) for record in records)
        return lambda record: (has_peoples_labels and is_model_labelled(record)) or record in self.trained


def _mean_f1(scores: Scores) -> float:
    parts = [scores[part]["micro"] for part in ("entities", "relations_strict")]
    return sum(part["f1"] for part in parts if part["gold"]) / max(sum(bool(part["gold"]) for part in parts), 1)


def _without_suggested(records: list[Record], history: History) -> tuple[list[Record], list[Record], Test]:
    """Return the texts to draw from, the suggested ones, and what tells those of the first that must be trained on.

    Suggested texts are too hard to be scored. They have no part in the draw, so each round is scored on the same texts.
    """
    suggested = list(filter(is_suggested, records))
    must_train, known = history.must_train(records), KnownTexts(suggested)

    def is_taken(record: Record) -> bool:
        # Scraps without labels, such as "Fig. 2.", recur in any document, and flatter no score.
        return must_train(record) or (bool(record["entities"]) and record in known)

    return list(filterfalse(is_suggested, records)), suggested, is_taken


def _with_seen_moved(train: list[Record], validation: list[Record]) -> tuple[list[Record], list[Record]]:
    """The draw keeps copies together, but a text may also be made of others' sentences, as a reply that quotes is."""
    trained = KnownTexts(train)
    seen: list[Record] = []
    unseen: list[Record] = []
    for record in validation:
        (seen if record in trained else unseen).append(record)
    if not any(record["entities"] for record in unseen):
        raise TooFewTextsError("the texts repeat each other's sentences, so none gives a fair score; label others")
    return train + seen, unseen


def hold_out_validation(records: list[Record], history: History, seed: int) -> tuple[list[Record], list[Record]]:
    """Return training and validation records. If nothing can be spared, all are trained on."""
    others, suggested, must_train = _without_suggested(records, history)
    try:
        sides = hold_out(others, HELD_OUT_SHARE, seed, must_train, history.held_out.__contains__)
        train, validation = _with_seen_moved(*sides)
    except TooFewTextsError:
        logger.warning(
            "Nothing can be held out, so this run gives no validation score. Texts cannot be if the model has trained "
            "on them, if `suggest` chose them, if a part of their document is model-labelled, or if they hold most of "
            "a label. Label more, or pass --validation_file."
        )
        return records, []
    counts = [sum(len(record["entities"]) for record in side) for side in (validation, records)]
    logger.info(
        "No validation data was given: %d texts are held out, with %d of %d entities.", len(validation), *counts
    )
    return train + suggested, validation


def fair_folds(records: list[Record], history: History, count: int, seed: int) -> Folds:
    """Each fold also trains on the suggested texts, but for those of the documents that it is scored on."""
    others, suggested, must_train = _without_suggested(records, history)
    folds = []
    for train, validation in starmap(_with_seen_moved, cut_folds(others, count, seed, must_train)):
        held = KnownTexts().with_held_documents(validation, train)
        folds.append(([*train, *filterfalse(held.holds_document_of, suggested)], validation))
    return folds


def fair_validation(validation: list[Record], trained: Container[Record]) -> list[Record]:
    """Return the given validation data, less what is trained on, and less a model's labels beside people's."""
    unseen = [record for record in validation if record not in trained]
    fair = [record for record in unseen if not is_model_labelled(record)] or unseen
    for count, reason in (
        (len(validation) - len(unseen), "the model, or its parent, trains on them"),
        (len(unseen) - len(fair), "they are model-labelled"),
    ):
        if count:
            logger.warning("%d of the %d validation texts are not scored: %s.", count, len(validation), reason)
    return fair if any(record["entities"] for record in fair) else []
