"""The steps of a training run, which `hf-wordpair train` and `examples/train.py` put together."""

import copy
import logging
import tempfile
from pathlib import Path
from typing import Any

from transformers import set_seed

from hf_wordpair.checkpoints.contents import checkpoint_files
from hf_wordpair.checkpoints.fingerprint import data_digest, file_digest, weights_digest
from hf_wordpair.checkpoints.saving import check_room_for_model
from hf_wordpair.data.inspection import summarize
from hf_wordpair.formats import read_records, read_splits
from hf_wordpair.formats.output import OutputFolder
from hf_wordpair.formats.report import file_identity
from hf_wordpair.modeling.records import Record

from .arguments import without_evaluation
from .checks import check_lengths
from .folds import plan_folds, probe_out_of_fold
from .recipes import Recipe, build_model, label_map_for
from .results import print_results
from .resuming import check_resumable, differences
from .saving import save_finished, update_scores
from .stages import Stages, set_up_process
from .trainer import ExtractionTrainer
from .unlabelled import check_teachers, learn_from_raw_text, read_unlabelled

logger = logging.getLogger(__name__)

Splits = dict[str, list[Record]]
UNLABELLED = "unlabelled"


def start(recipe: Recipe) -> Splits:
    """Check the output folder, set up this process, and return the data by split."""
    args, report = recipe.training, recipe.report
    if args.process_index > 0:
        logging.getLogger("hf_wordpair").setLevel(logging.ERROR)
    report.add_inputs(*checkpoint_files(recipe.model.model_name_or_path))
    if args.should_save:
        check_room_for_model(OutputFolder(Path(str(args.output_dir))), recipe.data.overwrite, report.inputs)
    set_up_process(args.seed)

    report.add_inputs(*(path for name in recipe.data.teacher for path in checkpoint_files(name)))
    splits = _read_data(recipe)
    labelled = [record for records in splits.values() for record in records]
    raw = {UNLABELLED: read_unlabelled(recipe, splits["train"], labelled)} if recipe.data.unlabelled_file else {}
    report.log()
    if args.do_predict not in (None, "test" in splits):
        raise ValueError("--do_predict follows the data: give a --test_file to have it scored, or leave both out.")
    logger.info("%s", summarize(splits, report))
    return splits | raw


def _read_data(recipe: Recipe) -> Splits:
    """Held-out files are read first, so that a folder of training data that has them too can leave them out."""
    data = recipe.data
    options: dict[str, Any] = {**recipe.reading, "report": recipe.report, "label_map": label_map_for(recipe)}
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


def make_trainer(recipe: Recipe, splits: Splits) -> ExtractionTrainer:
    data, args = recipe.data, recipe.training
    model, tokenizer = build_model(recipe, splits["train"])
    check_teachers(data.teacher, model.config)
    if data.folds and "validation" not in splits:
        without_evaluation(args := copy.copy(args))
    trainer = ExtractionTrainer(
        model, args, processing_class=tokenizer, train_dataset=splits["train"], eval_dataset=splits.get("validation")
    )
    trainer.run_inputs["--model_name_or_path"] = weights_digest(model.encoder)
    teachers = [[name, *map(file_digest, checkpoint_files(name))] for name in data.teacher]
    trainer.run_inputs["raw text or teachers"] = data_digest([splits.get(UNLABELLED), teachers])
    return trainer


def finish(trainer: ExtractionTrainer, recipe: Recipe, splits: Splits) -> None:
    """Train, from where a killed run stopped if there is one. Save the model, and only then score, print and upload."""
    stages = Stages(trainer, recipe, splits["train"])
    with trainer.locked_output():
        if trainer.args.should_save:
            check_room_for_model(trainer.output, recipe.data.overwrite, recipe.report.inputs)
        checkpoint = _prepare_to_resume(trainer, recipe)
        out_of_fold = probe_out_of_fold(stages, plan_folds(stages, recipe.data.folds)) if recipe.data.folds else None
        if UNLABELLED in splits:
            learn_from_raw_text(stages, splits[UNLABELLED])
        set_seed(trainer.args.seed)  # the same, whether those stages ran now or before a kill
        try:
            trainer.train(checkpoint or False, out_of_fold=out_of_fold)
        finally:
            if trainer.has_trained and trainer.args.should_save:  # even if calibration has failed
                _save(trainer, recipe)
        if trainer.args.should_save:
            trainer.checkpoints.remove(trainer.checkpoints.ours())  # they hold the optimizer's state as pickles
            stages.clear()
        if "test" in splits:
            trainer.score(splits["test"], "test")
            if trainer.args.should_save:
                update_scores(trainer.output, trainer.summary)
        trainer.accelerator.wait_for_everyone()
    try:
        if trainer.is_world_process_zero():
            print_results(trainer)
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
    try:
        save_finished(trainer.output, trainer, recipe.data.overwrite, recipe.report.inputs)
    except (FileExistsError, IsADirectoryError) as error:
        spare = Path(tempfile.mkdtemp(prefix="finished-model-", dir=trainer.output.folder))
        save_finished(OutputFolder(spare), trainer)
        raise FileExistsError(f"A file appeared during training, so the model is saved in {spare}: {error}") from error
    logger.info("Saved the model in %s.", trainer.output.folder)
