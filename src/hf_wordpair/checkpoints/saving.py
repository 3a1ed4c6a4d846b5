"""The output folder: what may be replaced, what can be resumed, and a finished model that appears whole."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.publishing import write_card_and_handler
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .contents import OPTIONAL_NAMES, SUMMARY_NAME, checkpoint_names

_RUN_NAME = "unfinished_run.txt"
_STAGING_NAME = ".saving"


def refuse_to_overwrite(folder: Path) -> None:
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. Name a folder for the model.")
    was_killed_while_saving = (folder / _RUN_NAME).exists() and not (folder / "config.json").exists()
    if not was_killed_while_saving and (taken := [name for name in checkpoint_names() if (folder / name).exists()]):
        raise FileExistsError(f"{folder} already holds {taken[0]}. Name another folder, or pass --overwrite.")


def last_checkpoint(folder: Path) -> str | None:
    """Return the latest checkpoint that was saved whole. The trainer's state is the last file written."""
    for checkpoint in reversed(_checkpoints(folder)):
        try:
            json.loads((checkpoint / "trainer_state.json").read_bytes())
        except (OSError, ValueError):
            continue
        return str(checkpoint)
    return None


def begin_run(folder: Path, fingerprint: str, overwrite: bool) -> None:
    """Leave in the folder only checkpoints from which this run, told apart by its fingerprint, can resume."""
    marker = folder / _RUN_NAME
    if not (marker.exists() and marker.read_text() == fingerprint):
        if last_checkpoint(folder) and not overwrite:
            raise FileExistsError(
                f"{folder} holds an unfinished run with other data or settings. Repeat its command to resume it, "
                "name another folder, or pass --overwrite."
            )
        end_run(folder)
    folder.mkdir(parents=True, exist_ok=True)
    marker.write_text(fingerprint)


def end_run(folder: Path) -> None:
    """Remove the checkpoints, which hold the optimizer's state as pickles."""
    for checkpoint in _checkpoints(folder):
        shutil.rmtree(checkpoint)
    (folder / _RUN_NAME).unlink(missing_ok=True)


def save_finished(
    folder: Path, model: ExtractionModel, tokenizer: ExtractionTokenizer, summary: dict[str, Any]
) -> None:
    with staged(folder) as staging:
        model.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        (staging / SUMMARY_NAME).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        write_card_and_handler(staging)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a place to write a model, then move it in with the config last, so that a model that opens is whole."""
    staging = folder / _STAGING_NAME
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    yield staging
    for name in ("config.json", *OPTIONAL_NAMES):
        (folder / name).unlink(missing_ok=True)
    for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
        path.replace(folder / path.name)
    staging.rmdir()


def _checkpoints(folder: Path) -> list[Path]:
    steps = {path: path.name.removeprefix("checkpoint-") for path in folder.glob("checkpoint-*")}
    return sorted((path for path in steps if steps[path].isdigit()), key=lambda path: int(steps[path]))
