"""`TrainingArguments` with defaults that suit a few hundred labelled sentences."""

import math
import os
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import IntervalStrategy, SchedulerType, TrainingArguments

from hf_wordpair.checkpoints.hardware import has_accelerator
from hf_wordpair.modeling.configuration_extraction import is_share
from hf_wordpair.modeling.precision import has_native_bfloat16

# As a share of the run, so that small data sets, which train for many epochs, are not evaluated after each.
EVALUATION_INTERVAL = 0.1
FOLLOW_THE_METRIC = ("reduce_lr_on_plateau", "greedy")


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class ExtractionArguments(TrainingArguments):
    """`TrainingArguments`, of which each is honoured or refused by the trainer.

    Those left at None follow the data, the encoder or the hardware.

    >>> args = ExtractionArguments("my-model", num_train_epochs=10, head_learning_rate=1e-3)
    """

    num_train_epochs: float = option(-1, "By default, more for less data.")
    learning_rate: float | None = option(None, "For the encoder; by default 5e-5 at base size.")  # type: ignore[assignment]
    head_learning_rate: float | None = option(None, "For everything on top of the encoder; by default 5e-4.")
    early_stopping_patience: int | None = option(None, "Stop after this many evaluations without a better F1.")
    train_on_held_out: bool = option(
        None, "Once it is scored, train on the validation data too; by default, if it is held out of scarce labels."
    )
    train_word_embeddings: bool = option(False, "Also train the encoder's word embeddings, as the papers do.")
    # Sentence boundaries get missed in real documents.
    joined_share: float = option(0.3, "The share of the windows that each epoch shows joined in pairs.")
    warmup_steps: float = option(0.1, "Steps of warm-up; below 1, a share of the run.")
    weight_decay: float = option(0.01, "AdamW's weight decay.")
    bf16: bool = option(None, "Train in bfloat16; by default, where the hardware has it.")
    eval_strategy: str = option(None, "no, steps or epoch. With no, nothing is held out.")
    eval_steps: float | None = option(None, "Steps between evaluations; by default, a tenth of the run.")
    save_strategy: str = option(None, "no, steps, epoch or best; by default, at each evaluation.")
    save_steps: float = option(None, "Steps between checkpoints; by default, eval_steps.")
    save_total_limit: int | None = option(1, "How many checkpoints to keep beside the best.")
    logging_steps: float = option(EVALUATION_INTERVAL, "Steps between reports of the loss.")
    load_best_model_at_end: bool = option(
        None, "Keep the best weights on the validation data. By default, later ones win unless clearly worse."
    )
    metric_for_best_model: str | None = option(
        "f1", "loss, a logged rate, or f1: the mean of entity and strict relation F1."
    )
    ddp_find_unused_parameters: bool | None = option(False, "Passed to DistributedDataParallel.")
    per_device_eval_batch_size: int = option(1024, "The most windows in a batch; a budget of tokens also applies.")
    hub_strategy: str = option("end", "The finished model is uploaded, once.")
    do_train: bool = option(True, "To score a model without training it, use `hf-wordpair evaluate`.")
    do_eval: bool = option(None, "False is the same as eval_strategy no.")
    do_predict: bool = option(None, "True needs test data, which is scored in any case.")

    def __post_init__(self) -> None:
        if self.do_eval is not None and self.eval_strategy is not None and self.do_eval == (self.eval_strategy == "no"):
            raise ValueError(f"do_eval {self.do_eval} contradicts eval_strategy {self.eval_strategy}. Leave one out.")
        if not is_share(self.joined_share):
            raise ValueError(f"joined_share must be a number from 0 to 1, not {self.joined_share!r}.")
        if self.do_eval is False:
            self.eval_strategy = "no"
        # Without this, CPU processes train as independent copies, and bfloat16 is refused.
        self.use_cpu = self.use_cpu or not has_accelerator()
        if self.bf16 is None:
            device = torch.device("cpu") if self.use_cpu else torch.accelerator.current_accelerator()
            wants_fp16 = self.fp16 or os.environ.get("ACCELERATE_MIXED_PRECISION") == "fp16"
            self.bf16 = not wants_fp16 and device is not None and has_native_bfloat16(device)
            self.fp16 = wants_fp16 or (not self.bf16 and device is not None and device.type == "cuda")

        self.eval_strategy = self.eval_strategy or ("epoch" if self.save_strategy == "epoch" else "steps")
        self.save_strategy = self.save_strategy or ("epoch" if self.eval_strategy == "epoch" else "steps")
        self.eval_steps = self.eval_steps or self.save_steps or EVALUATION_INTERVAL
        self.save_steps = self.save_steps or self.eval_steps
        self.do_eval = self.eval_strategy != "no"
        self.prefers_later_weights = self.load_best_model_at_end is None
        if self.load_best_model_at_end is None:
            self.load_best_model_at_end = "no" not in (self.eval_strategy, self.save_strategy)
        if self.early_stopping_patience is not None and self.eval_strategy == "no":
            raise ValueError("early_stopping_patience needs evaluations, but eval_strategy is 'no'.")
        super().__post_init__()


def own_setting(args: TrainingArguments, name: str) -> Any:
    """Stock arguments lack our fields, and get their defaults."""
    return getattr(args, name, getattr(ExtractionArguments, name))


def without_evaluation(args: TrainingArguments) -> None:
    args.eval_strategy, args.do_eval = IntervalStrategy.NO, False
    args.load_best_model_at_end = args.eval_on_start = False
    if args.lr_scheduler_type in FOLLOW_THE_METRIC:
        args.lr_scheduler_type, args.lr_scheduler_kwargs = SchedulerType.LINEAR, {}


def default_epochs(windows: int) -> int:
    """Steps grow as the square root of the data: 50 epochs for 100 windows, 17 for 900, 5 for 10,000."""
    return max(round(500 / math.sqrt(windows)), 3)


def default_learning_rate(hidden_size: int) -> float:
    """Narrow encoders need, and bear, larger steps: 2e-4 for MiniLM, 5e-5 at base size, 2.8e-5 at large."""
    return min(5e-5 * (768 / hidden_size) ** 2, 2e-3)
