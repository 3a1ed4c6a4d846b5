"""What of gold and of a model's answers is scored. Training, `evaluate` and `compare` all ask here."""

import logging
from collections.abc import Container, Sequence

from hf_wordpair.formats.labelled.provenance import is_model_labelled
from hf_wordpair.modeling.records import Record, keep_labels, labels_in

logger = logging.getLogger(__name__)


def drop_unjudged(predicted: Sequence[Record], gold: Sequence[Record], *unused: Sequence[str]) -> None:
    """Remove answers with an entity or relation label that neither the model's latest data nor the gold uses."""
    judged = [
        found - (set(inherited) - used)
        for found, inherited, used in zip(labels_in(predicted), unused, labels_in(gold), strict=True)
    ]
    for record in predicted if any(unused) else ():
        keep_labels(record, *judged)


def doubts(gold: Sequence[Record], trained: Container[Record] | None, model: str = "The model") -> dict[str, int]:
    """Count and report the gold texts that flatter a score. What there is none of is left out."""
    counts = {
        "seen_texts": sum(record in trained for record in gold) if trained is not None else 0,
        "model_labelled_texts": sum(map(is_model_labelled, gold)),
    }
    if counts["seen_texts"]:
        message = "%s, or its parent, trained on %d of these %d texts. Its scores on them say nothing of new texts."
        logger.warning(message, model, counts["seen_texts"], len(gold))
    if counts["model_labelled_texts"]:
        message = (
            "%d of these %d texts are model-labelled. Scores on them show agreement with that model, not accuracy."
        )
        logger.warning(message, counts["model_labelled_texts"], len(gold))
    return {name: count for name, count in counts.items() if count}
