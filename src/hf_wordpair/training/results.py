"""What a finished run prints."""

import logging
import shlex

from hf_wordpair.formats.folders import HELD_OUT_NAME, PREDICTIONS_NAME
from hf_wordpair.metrics import compare, format_scores
from hf_wordpair.metrics.examples import confusions
from hf_wordpair.metrics.formatting import format_comparison, format_confusions

from .trainer import ExtractionTrainer

logger = logging.getLogger(__name__)


def print_results(trainer: ExtractionTrainer) -> None:
    symmetric, (gold, found) = trainer.model.config.symmetric_relations, trainer.held_out
    sections = [f"Scores on the {name} data\n{format_scores(each)}" for name, each in trainer.summary["scores"].items()]
    sections.append(format_confusions(confusions(gold, found, symmetric), "Commonest errors on the held-out texts"))
    if trainer.baseline and "out-of-fold" not in trainer.summary["scores"]:
        name, earlier = trainer.baseline
        comparison = format_comparison(compare(gold, earlier, found, symmetric), (name, "now"), with_changes=False)
        sections.append(f"The gain on the validation data\n{comparison}")
    for section in filter(None, sections):
        print(f"{section}\n", flush=True)
    if gold:
        predictions, held_out = (str(trainer.output.folder / name) for name in (PREDICTIONS_NAME, HELD_OUT_NAME))
        command = ["hf-wordpair", "show", predictions, "--gold", held_out, "--output", "errors.html"]
        command += ["--symmetric_relations", *symmetric] if symmetric else []
        logger.info("To see every error: %s", shlex.join(command))
