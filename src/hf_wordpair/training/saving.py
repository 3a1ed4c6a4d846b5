"""A finished model's files: weights, tokenizer, code, scores and card."""

import json
import shutil
from pathlib import Path
from typing import Any

from torch import nn

from hf_wordpair.checkpoints.contents import CARD_NAME, SUMMARY_NAME
from hf_wordpair.checkpoints.private import write_private
from hf_wordpair.checkpoints.saving import replacing_model
from hf_wordpair.formats.output import InputFiles, OutputFolder
from hf_wordpair.publishing.files import card_for, endpoint_files


def save_finished(output: OutputFolder, trainer: Any, overwrite: bool = True, inputs: InputFiles = ()) -> None:
    with replacing_model(output, overwrite, inputs) as staging:
        trainer.model.save_pretrained(staging)
        trainer.processing_class.save_pretrained(staging)
        write_private(staging, trainer.listed_texts(), *trainer.held_out)
        _write_scores(staging, staging, trainer.summary)
        for name, content in endpoint_files().items():
            (staging / name).write_bytes(content)


def update_scores(output: OutputFolder, summary: dict[str, Any]) -> None:
    """Rewrite the summary and the card of a model that has just been saved."""
    with output.replacing(overwrite=True) as staging:
        _write_scores(staging, output.folder, summary)


def _write_scores(staging: Path, model_folder: Path, summary: dict[str, Any]) -> None:
    (staging / SUMMARY_NAME).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    (staging / CARD_NAME).write_bytes(card_for(model_folder, summary))


def check_disk_space(folder: Path, model: nn.Module) -> None:
    needed, disk = sum(weight.nbytes for weight in model.parameters()), shutil.disk_usage(folder)
    if disk.total and disk.free < needed:  # some mounted buckets state no size
        raise OSError(
            f"The disk of {folder} is full: it has {disk.free / 1e6:,.0f} MB free, and the model alone takes "
            f"{needed / 1e6:,.0f} MB. Make room, or name another folder."
        )
