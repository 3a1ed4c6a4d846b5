"""The steps of a training run, which `hf-wordpair train` and `examples/train.py` put together."""

import hashlib
import json
import logging
from pathlib import Path

from transformers import set_seed

from hf_wordpair.checkpoints.hardware import use_every_core
from hf_wordpair.checkpoints.loading import quiet_transformers
from hf_wordpair.checkpoints.saving import begin_run, end_run, last_checkpoint, refuse_to_overwrite
from hf_wordpair.data.inspection import summarize
from hf_wordpair.formats import read_records, read_splits
from hf_wordpair.metrics import format_scores
from hf_wordpair.modeling.configuration_extraction import FORMAT_VERSION
from hf_wordpair.modeling.records import Record

from .building import build
from .recipes import Recipe
from .trainer import ExtractionTrainer

logger = logging.getLogger(__name__)

Splits = dict[str, list[Record]]

# A run resumes only if these, the model's settings and the data are what they were.
_SCHEDULE = (
    *("num_train_epochs", "max_steps", "learning_rate", "head_learning_rate", "warmup_steps", "weight_decay"),
    *("per_device_train_batch_size", "gradient_accumulation_steps", "world_size", "lr_scheduler_type", "optim", "seed"),
)


def start(recipe: Recipe) -> Splits:
    """Check the output folder, set up this process, and return the labelled data by split."""
    if recipe.training.process_index > 0:
        logging.getLogger("hf_wordpair").setLevel(logging.ERROR)
    if not recipe.data.overwrite:
        refuse_to_overwrite(Path(str(recipe.training.output_dir)))
    quiet_transformers()
    use_every_core()
    set_seed(recipe.training.seed)

    data = recipe.data
    splits = read_splits(data.dataset_name, data.dataset_config_name, **recipe.reading) if data.dataset_name else {}
    for name, sources in (("train", data.train_file), ("validation", data.validation_file), ("test", data.test_file)):
        if sources:
            splits[name] = read_records(*sources, **recipe.reading)
    if "train" not in splits:
        raise ValueError(f"{data.dataset_name} has no training split, only {', '.join(splits)}.")
    logger.info("%s", summarize(splits))
    return splits


def make_trainer(recipe: Recipe, splits: Splits) -> ExtractionTrainer:
    model, tokenizer = build(data=splits["train"], **recipe.model.given())
    return ExtractionTrainer(
        model,
        recipe.training,
        processing_class=tokenizer,
        train_dataset=splits["train"],
        eval_dataset=splits.get("validation"),
    )


def finish(trainer: ExtractionTrainer, recipe: Recipe, splits: Splits) -> None:
    """Train, from where a killed run stopped if there is one; then score, save and print the scores."""
    args, folder = recipe.training, Path(str(recipe.training.output_dir))
    asked = str(args.resume_from_checkpoint or "")
    if asked.lower() == "false":  # the flag arrives as text
        asked = ""
    if args.should_save and not asked:
        begin_run(folder, _fingerprint(recipe, splits), recipe.data.overwrite)
    trainer.accelerator.wait_for_everyone()
    checkpoint = last_checkpoint(folder) if asked.lower() in ("", "true") else asked
    if checkpoint:
        logger.info("Resuming from %s.", checkpoint)
    trainer.train(checkpoint)
    if "test" in splits:
        trainer.score(splits["test"], "test")
    if trainer.is_world_process_zero():
        for name, scores in trainer.summary["scores"].items():
            print(f"Scores on the {name} data\n{format_scores(scores)}\n")
    # The upload comes last, so that its failure leaves a finished model behind.
    upload, args.push_to_hub = args.push_to_hub, False
    trainer.save_model()
    if args.should_save:
        end_run(folder)
        logger.info("Saved the model in %s.", folder)
    if upload:
        trainer.upload(folder)


def _fingerprint(recipe: Recipe, splits: Splits) -> str:
    schedule = [getattr(recipe.training, name) for name in _SCHEDULE]
    run = [FORMAT_VERSION, recipe.model.given(), schedule, splits["train"], splits.get("validation")]
    return hashlib.sha256(json.dumps(run, default=str).encode()).hexdigest()
