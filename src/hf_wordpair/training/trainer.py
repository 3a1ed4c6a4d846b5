"""One `Trainer` for both models."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from transformers import EarlyStoppingCallback, PrinterCallback, ProgressCallback, TrainingArguments

from hf_wordpair.checkpoints.fingerprint import data_digest, describe_model
from hf_wordpair.checkpoints.hardware import keep_freed_memory, limit_kernel_cache
from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.formats.labelled.provenance import is_model_labelled
from hf_wordpair.metrics import score
from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from . import closing
from .arguments import ExtractionArguments, default_epochs, default_learning_rate, own_setting, without_evaluation
from .calibration import describe_calibration, start_calibration
from .checks import check_lengths, check_trainer_inputs, own_arguments
from .collators import ExtractionDataCollator
from .cpu_step import quick_step
from .examples import EpochSampler, WindowDataset
from .progress import TrainingProgress
from .rehearsal import note_inherited_labels, rehearse
from .scoring_trainer import Data, Probed, ScoringTrainer, read_data
from .sides import fair_validation, hold_out_validation

logger = logging.getLogger(__name__)

HEAD_LEARNING_RATE = 5e-4
# Beside a teacher's answers: the share of an epoch that gold is repeated to fill, and of tokens that are masked.
GOLD_SHARE, MASKED_SHARE = 0.3, 0.05


class ExtractionTrainer(ScoringTrainer):
    """Trains on labelled texts of any length, and evaluates through the pipeline, as a user would.

    Args:
        model, processing_class: a model and its tokenizer, from `build`.
        args: `ExtractionArguments`, or stock `TrainingArguments`. The trainer works on a copy, `trainer.args`.
        train_dataset, eval_dataset: records, or rows of any shape that `read_records` knows.
            With no `eval_dataset`, a tenth of the labels is held out.
        kwargs: those of `Trainer`. `compute_metrics` gets records as its `predictions` and `label_ids`.

    >>> args = ExtractionArguments("my-model")
    >>> trainer = ExtractionTrainer(model, args, processing_class=tokenizer, train_dataset=data)
    >>> trainer.train()
    >>> trainer.save_model()
    """

    def __init__(
        self,
        model: ExtractionModel,
        args: TrainingArguments | None = None,
        *,
        processing_class: ExtractionTokenizer,
        train_dataset: Data | None = None,
        eval_dataset: Data | None = None,
        data_collator: Any = None,
        **kwargs: Any,
    ) -> None:
        args = own_arguments(args or ExtractionArguments())
        check_trainer_inputs(model, args, kwargs)
        records = [] if train_dataset is None else read_data(train_dataset, "training")
        given = None if eval_dataset is None else read_data(eval_dataset, "gold")
        check_lengths(given or (), "validation")
        # Word embeddings gain little from so few sentences, and their dense gradient is slow.
        model.get_input_embeddings().requires_grad_(own_setting(args, "train_word_embeddings"))
        super().__init__(
            model,
            args,
            data_collator=data_collator or ExtractionDataCollator(processing_class, model.config),
            eval_dataset=given or [],
            processing_class=processing_class,
            **kwargs,
        )
        if args.use_cpu:
            limit_kernel_cache()
        self.has_trained = False
        self.baseline: tuple[str, list[Record]] | None = None  # another model's name, and its answers to `fair`
        self._repeats = 1
        if records:
            note_inherited_labels(model.config, records)
        self._choose_sides(records, given)
        self.run_inputs |= {
            "training data": _labels_digest(self.gold),
            "validation data": _labels_digest(self.validation or ()),
            "model settings": data_digest(describe_model(model, processing_class, fitted=False)),
        }
        self._chooses_epochs = args.num_train_epochs < 0
        if records:
            self._prepare_training(records, is_held_out=given is None)
        if args.learning_rate is None:
            args.learning_rate = default_learning_rate(model.hidden_size)
        head_rate = own_setting(args, "head_learning_rate")
        self.head_learning_rate = max(HEAD_LEARNING_RATE, args.learning_rate) if head_rate is None else head_rate

        for stock in (PrinterCallback, ProgressCallback):
            self.remove_callback(stock)
        self.add_callback(TrainingProgress)
        if args.do_eval and (patience := own_setting(args, "early_stopping_patience")):
            self.add_callback(EarlyStoppingCallback(patience))

    def _choose_sides(self, records: list[Record], given: list[Record] | None) -> None:
        """`fair` is what may be scored. Given validation data with none of that is still watched, as was asked."""
        self.gold = records
        self.fair: list[Record] = []
        if given is not None:
            self.fair = fair_validation(given, self.history.trained | KnownTexts(records))
        elif records and self.args.eval_strategy != "no":
            self.infer_history(records)
            self.gold, self.fair = hold_out_validation(records, self.history, self.args.data_seed or 0)
        self.eval_dataset = self.validation = self.fair or given
        if not self.validation:
            without_evaluation(self.args)

    def infer_history(self, records: Sequence[Record]) -> None:
        self.history.infer(records, lambda some: score(*self.gold_and_found(some)))
        self.trained_texts = self.history.trained

    def _prepare_training(self, records: list[Record], is_held_out: bool) -> None:
        """All that needs the parent's own answers."""
        config, parent = self.model.config, self.pipeline()
        if self.fair and self.history.is_trained:
            self.baseline = "before", self.gold_and_found(self.fair)[1]
        lessons = rehearse([*self.gold, *self.fair], parent)
        self._last_lessons = lessons[len(self.gold) :]
        self._set_windows(WindowDataset(lessons[: len(self.gold)], self.processing_class, config))
        closes = own_setting(self.args, "train_on_held_out")
        if not (is_held_out and len(self.windows) < closing.MOST_WINDOWS if closes is None else closes):
            self._last_lessons = []
        self.summary["training_records"] = len(records if self._last_lessons and is_held_out else self.gold)
        if count := sum(map(is_model_labelled, records)):
            self.summary["model_labelled_records"] = count

    def _set_windows(self, windows: WindowDataset) -> None:
        self.windows = self.train_dataset = windows
        if self._chooses_epochs:
            self.args.num_train_epochs = default_epochs(len(windows))

    def learn_from(self, taught: Sequence[Record]) -> None:
        """Also train on a teacher's answers for raw text, as `teach` gives them.

        >>> trainer.learn_from(teach([hf_wordpair.load("my-model")], texts, trainer.model.config))
        """
        held = KnownTexts(self.validation or ())
        self.taught = [record for record in taught if not held.touches(record)]
        self.run_inputs["--num_train_epochs"] = str(self.args.num_train_epochs)  # a resume is checked before this
        windows = WindowDataset(self.taught, self.processing_class, self.model.config, for_training=False, soft=True)
        self.summary["unlabelled_windows"] = len(windows)
        self._repeats = max(round(GOLD_SHARE / (1 - GOLD_SHARE) * len(windows) / len(self.windows)), 1)
        self._set_windows(self.windows.repeated(self._repeats).joined(windows))

    def train(self, resume_from_checkpoint: Any = None, out_of_fold: Probed | None = None, **kwargs: Any) -> Any:  # type: ignore[override]
        """Train, keep the best weights, calibrate and score them, and then learn a small hold-out too.

        Args:
            resume_from_checkpoint: True, or a checkpoint's folder. Its run must have had the same data and settings.
            out_of_fold: gold and other models' answers from cross-validation, to calibrate and score by.
        """
        args, self.has_trained = self.args, False
        if (args.max_steps <= 0 and args.num_train_epochs <= 0) or not len(self.get_train_dataloader()):
            raise ValueError(
                "Training would take no step. Raise num_train_epochs, or with dataloader_drop_last, "
                f"make the batch smaller than the {len(self.windows)} training windows."
            )
        if args.use_cpu:
            keep_freed_memory()
        start_calibration(self.model.config, bool(self.taught))
        output = super().train(resume_from_checkpoint, **kwargs)
        self.trained_texts = KnownTexts(self.taught).as_raw() | self.trained_texts
        self.trained_texts = self.trained_texts.with_held_documents(self.fair, self.gold)
        self._note_trained(self.gold)
        self.summary["settings"] = self._settings()
        self.has_trained = True
        if self.fair and self.last_fair_rates is None:
            self.validate(self.fair)
        if out_of_fold:
            self.pool_folds(*out_of_fold)
        if self.model.config.threshold is None and not self.is_stage:
            logger.info("%s", describe_calibration(self.summary.setdefault("calibration_answers", {})))
        if self._last_lessons:
            self._close()
        return output

    def _close(self) -> None:
        self.last_fair_rates = self.last_fair_rates or self.rates(self.fair)
        self._note_trained(self.fair)
        self.summary["trained_on_held_out"] = True
        last = WindowDataset(self._last_lessons, self.processing_class, self.model.config, for_training=False)
        windows = self.windows.joined(last.repeated(closing.HELD_OUT_REPEATS * self._repeats))
        self.summary["settings"]["closing_steps"] = closing.close(self, windows)

    def _note_trained(self, records: Iterable[Record]) -> None:
        self.trained_texts = self.trained_texts | KnownTexts(records)
        self.model.trained_texts = self.trained_texts  # for a later trainer of this model

    def _settings(self) -> dict[str, Any]:
        args = self.args
        return {
            "epochs": round(self.state.epoch or 0, 2),
            "steps": self.state.global_step,
            "batch_size": self._batch_size(),
            "learning_rate": args.learning_rate,
            "head_learning_rate": self.head_learning_rate,
            "weight_decay": args.weight_decay,
            "warmup_steps": args.warmup_steps,
            "precision": "bfloat16" if args.bf16 else "float16" if args.fp16 else "float32",
            "seed": args.seed,
        }

    def _get_train_sampler(self, *_: Any) -> EpochSampler:
        return EpochSampler(
            self.windows.lengths,
            self.processing_class.room,
            self._batch_size(),
            self.args.seed if self.args.data_seed is None else self.args.data_seed,
            lambda: int(self.state.epoch or 0),
            own_setting(self.args, "joined_share"),
        )

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        """Split each of the stock parameter groups, so that the head has a learning rate of its own."""
        if self.optimizer is not None:
            return self.optimizer
        optimizer = super().create_optimizer(*args, **kwargs)
        encoder = set(self.model.encoder.parameters())
        for group in list(optimizer.param_groups):
            head = [weight for weight in group["params"] if weight not in encoder]
            group["params"] = [weight for weight in group["params"] if weight in encoder]
            optimizer.add_param_group({**group, "params": head, "lr": self.head_learning_rate})
        return optimizer

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        if self.taught and (mask := self.processing_class.mask_token_id) is not None:
            # A student that sees less than its teacher did must learn from the context.
            words = inputs["word_index"]
            hidden = (words >= 0) & (torch.rand(words.shape, device=words.device) < MASKED_SHARE)
            inputs = {**inputs, "input_ids": inputs["input_ids"].masked_fill(hidden, mask)}
        with quick_step(self.model) if self.args.use_cpu else nullcontext():
            loss = super().training_step(model, inputs, *args, **kwargs)
        if not loss.isfinite():
            raise ValueError(
                f"The loss became {loss.item()} at step {self.state.global_step + 1}, so training stopped. "
                "Lower --learning_rate and --head_learning_rate, or train in float32 with --bf16 false."
            )
        return loss

    def _batch_size(self) -> int:
        return self._train_batch_size * self.args.gradient_accumulation_steps * self.args.world_size


def _labels_digest(records: Iterable[Record]) -> str:
    return data_digest([(each["text"], list(entity_keys(each)), list(relation_keys(each))) for each in records])
