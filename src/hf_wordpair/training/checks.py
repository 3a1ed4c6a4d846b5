"""What is checked before the first step. Stock settings that are not refused here are honoured."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from typing import Any

from transformers import TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from hf_wordpair.metrics import score
from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.tokenization_extraction import MAX_TEXT_CHARACTERS

from .arguments import FOLLOW_THE_METRIC
from .progress import logged_rates

_DECODED = "evaluation decodes each batch to records, and gathers no tensors"
_SHARDED = "the model is not sharded; use `accelerate launch` for several GPUs"
_UPLOADED = "only the finished model is uploaded, once"
# The reason for each, and the values beside its default that ask for what happens anyway.
_REFUSED: dict[str, tuple[Any, ...]] = {
    "label_smoothing_factor": ("the loss is over a table of word pairs, which has no classes to smooth",),
    "label_names": ("the gold is always the table in `labels`", ["labels"]),
    "train_sampling_strategy": ("batches always hold windows of like length, in random order", "group_by_length"),
    "length_column_name": ("the lengths are those of the windows",),
    "prediction_loss_only": (_DECODED,),
    "eval_accumulation_steps": (_DECODED,),
    "eval_do_concat_batches": (_DECODED,),
    "eval_use_gather_object": (_DECODED,),
    "include_for_metrics": (_DECODED,),
    "batch_eval_metrics": (_DECODED,),
    "deepspeed": (_SHARDED,),
    "fsdp": (_SHARDED, [], "", False),
    "parallelism_config": (_SHARDED,),
    "save_on_each_node": ("all machines must see the same output_dir",),
    "hub_strategy": (_UPLOADED, "end"),
    "hub_always_push": (_UPLOADED,),
}
_POSITIVE = ("per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps")


def own_arguments(given: TrainingArguments) -> TrainingArguments:
    """Return a checked copy, which the trainer may fill in without changing the caller's next run."""
    args = copy.copy(given)
    for each in fields(args):
        value: Any = getattr(args, each.name, None)
        if hasattr(value, "tolist"):  # JSON cannot save NumPy's numbers
            setattr(args, each.name, value.tolist())
    refuse_unsupported(args)
    args._n_gpu = min(args.n_gpu, 1)  # DataParallel cannot gather tables of different sizes; use a launcher
    if args.lr_scheduler_type in FOLLOW_THE_METRIC:  # by default they wait for a loss to fall
        mode = "max" if args.greater_is_better else "min"
        args.lr_scheduler_kwargs = {"mode": mode, **(args.lr_scheduler_kwargs or {})}  # type: ignore[dict-item]
    return args


def refuse_unsupported(args: TrainingArguments) -> None:
    for each in fields(args):
        if each.name in _REFUSED:
            reason, *harmless = _REFUSED[each.name]
            default = each.default if each.default_factory is MISSING else each.default_factory()
            if (value := getattr(args, each.name)) not in (default, *harmless):
                raise ValueError(f"{each.name} cannot be {getattr(value, 'value', value)!r}: {reason}. Leave it out.")
    for name in _POSITIVE:
        if getattr(args, name) < 1:
            raise ValueError(f"{name} must be 1 or more, not {getattr(args, name)}.")


def check_trainer_inputs(model: Any, args: TrainingArguments, options: Mapping[str, Any]) -> None:
    if any(getattr(module, "peft_config", None) for module in model.modules()):
        raise ValueError("PEFT adapters are not supported: a checkpoint holds whole weights. Pass the model itself.")
    for logger in get_reporting_integration_callbacks(args.report_to):
        try:
            logger()
        except (RuntimeError, ImportError) as error:
            raise ValueError(f"report_to names a logger that cannot be used: {error}") from error
    if options.get("preprocess_logits_for_metrics") is not None:
        raise ValueError(f"preprocess_logits_for_metrics cannot be used: {_DECODED}.")
    if options.get("optimizers", [None])[0] is not None and getattr(args, "head_learning_rate", None) is not None:
        raise ValueError("head_learning_rate cannot be used with your own optimizer. Give that a group for the head.")
    metrics = ["loss", *logged_rates(score([], []), bool(model.config.relation_labels))]
    chosen = (args.metric_for_best_model or "loss").removeprefix("eval_")
    if chosen not in metrics and options.get("compute_metrics") is None:
        raise ValueError(f"metric_for_best_model must be one of {', '.join(metrics)}, not {chosen!r}.")


def check_lengths(records: Iterable[Record], split: str) -> None:
    for number, record in enumerate(records, 1):
        if len(record["text"]) > MAX_TEXT_CHARACTERS:
            raise ValueError(
                f"Text {number} of the {split} data has {len(record['text']):,} characters, "
                f"over the limit of {MAX_TEXT_CHARACTERS:,}. Split it."
            )
