"""The steps of a training run, which `hf-wordpair train` and `examples/train.py` put together."""

import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

from transformers import set_seed

from hf_wordpair.checkpoints.contents import checkpoint_files
from hf_wordpair.checkpoints.fingerprint import weights_digest
from hf_wordpair.checkpoints.hardware import use_every_core
from hf_wordpair.checkpoints.loading import quiet_transformers
from hf_wordpair.checkpoints.saving import check_room_for_model
from hf_wordpair.data.inspection import summarize
from hf_wordpair.formats import read_records, read_splits
from hf_wordpair.formats.labelled.label_map import LabelMap, after_remembered
from hf_wordpair.formats.output import OutputFolder
from hf_wordpair.formats.report import file_identity
from hf_wordpair.metrics import format_scores
from hf_wordpair.modeling.records import Record

from .building import UnusedSettingWarning, build, remembered_label_map
from .checks import check_lengths
from .recipes import Recipe
from .resuming import check_resumable, differences
from .saving import save_finished, update_scores
from .trainer import ExtractionTrainer

logger = logging.getLogger(__name__)

Splits = dict[str, list[Record]]


def start(recipe: Recipe) -> Splits:
    """Check the output folder, set up this process, and return the labelled data by split."""
    args, report = recipe.training, recipe.report
    if args.process_index > 0:
        logging.getLogger("hf_wordpair").setLevel(logging.ERROR)
    report.add_inputs(*checkpoint_files(recipe.model.model_name_or_path))
    if args.should_save:
        check_room_for_model(OutputFolder(Path(str(args.output_dir))), recipe.data.overwrite, report.inputs)
    quiet_transformers()
    use_every_core()
    set_seed(args.seed)

    splits = _read_data(recipe)
    report.log()
    if args.do_predict not in (None, "test" in splits):
        raise ValueError("--do_predict follows the data: give a --test_file to have it scored, or leave both out.")
    logger.info("%s", summarize(splits, report))
    return splits


def _read_data(recipe: Recipe) -> Splits:
    """Held-out files are read first, so that a folder of training data that has them too can leave them out."""
    data = recipe.data
    options: dict[str, Any] = {**recipe.reading, "report": recipe.report, "label_map": _label_map(recipe)}
    held_out = {"validation": data.validation_file, "test": data.test_file}
    named = {name: read_records(*files, purpose="gold", **options) for name, files in held_out.items() if files}
    splits = read_splits(data.dataset_name, data.dataset_config_name, **options) if data.dataset_name else {}
    if data.train_file:
        splits["train"] = read_records(*data.train_file, purpose="training", **options)
    if "train" not in splits:
        raise ValueError(f"{data.dataset_name} has no training split, only {', '.join(splits)}.")
    splits |= named
    recipe.report.asked_labels.intersection_update(recipe.reading["label_map"])  # new data may lack a parent's
    for name, records in splits.items():
        check_lengths(records, name)
    return splits


def _label_map(recipe: Recipe) -> LabelMap:
    return after_remembered(recipe.reading["label_map"], remembered_label_map(recipe.model.model_name_or_path))


def make_trainer(recipe: Recipe, splits: Splits) -> ExtractionTrainer:
    with warnings.catch_warnings():
        warnings.simplefilter("error", UnusedSettingWarning)
        model, tokenizer = build(data=splits["train"], label_map=_label_map(recipe), **recipe.model.given())
    trainer = ExtractionTrainer(
        model,
        recipe.training,
        processing_class=tokenizer,
        train_dataset=splits["train"],
        eval_dataset=splits.get("validation"),
    )
    trainer.run_inputs["--model_name_or_path"] = weights_digest(model.encoder)
    return trainer


def finish(trainer: ExtractionTrainer, recipe: Recipe, splits: Splits) -> None:
    """Train, from where a killed run stopped if there is one. Save the model, and only then score, print and upload."""
    with trainer.locked_output():
        if trainer.args.should_save:
            check_room_for_model(trainer.output, recipe.data.overwrite, recipe.report.inputs)
        checkpoint = _prepare_to_resume(trainer, recipe)
        try:
            trainer.train(checkpoint or False)
        finally:
            if trainer.has_trained and trainer.args.should_save:  # even if calibration has failed
                _save(trainer, recipe)
        if trainer.args.should_save:
            trainer.checkpoints.remove(trainer.checkpoints.ours())  # they hold the optimizer's state as pickles
        if "test" in splits:
            trainer.score(splits["test"], "test")
            if trainer.args.should_save:
                update_scores(trainer.output, trainer.summary)
        trainer.accelerator.wait_for_everyone()
    try:
        for name, scores in trainer.summary["scores"].items() if trainer.is_world_process_zero() else ():
            print(f"Scores on the {name} data\n{format_scores(scores)}\n", flush=True)
    finally:
        if trainer.args.push_to_hub:
            trainer.upload(trainer.output.folder)


def _prepare_to_resume(trainer: ExtractionTrainer, recipe: Recipe) -> str | None:
    """Return the checkpoint to resume from, having discarded those of another run if that is allowed."""
    asked = str(trainer.args.resume_from_checkpoint or "")
    choice = asked.lower() if asked.lower() in ("", "true", "false") else "path"  # the flag arrives as text
    checkpoints, run = trainer.checkpoints, trainer.run_identity()
    if choice == "path":
        check_resumable(Path(asked), run)
    if trainer.args.should_save:
        for checkpoint in checkpoints.ours():
            if any(file_identity(path) in recipe.report.inputs for path in checkpoint_files(checkpoint)):
                raise ValueError(f"{checkpoint} is an input, and this run would remove it. Name another folder.")
        for checkpoint in checkpoints.whole() if choice == "true" or not recipe.data.overwrite else ():
            check_resumable(checkpoint, run)
            if choice == "false":
                raise FileExistsError(f"{checkpoint} is of an unfinished run. Resume it, or pass --overwrite.")
        checkpoints.remove([each for each in checkpoints.ours() if choice == "false" or differences(each, run)])
    trainer.accelerator.wait_for_everyone()
    chosen = asked if choice == "path" else checkpoints.latest(run)
    if chosen:
        logger.info("Resuming from %s.", chosen)
    return str(chosen) if chosen else None


def _save(trainer: ExtractionTrainer, recipe: Recipe) -> None:
    finished = trainer.model, trainer.processing_class, trainer.summary
    try:
        save_finished(trainer.output, *finished, recipe.data.overwrite, recipe.report.inputs)
    except (FileExistsError, IsADirectoryError) as error:
        spare = Path(tempfile.mkdtemp(prefix="finished-model-", dir=trainer.output.folder))
        save_finished(OutputFolder(spare), *finished)
        raise FileExistsError(f"A file appeared during training, so the model is saved in {spare}: {error}") from error
    logger.info("Saved the model in %s.", trainer.output.folder)
