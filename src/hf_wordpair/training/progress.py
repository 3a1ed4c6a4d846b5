"""Training progress on standard error, where the stock callbacks write to standard output."""

import logging
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from hf_wordpair.metrics.scoring import RATES, Scores

logger = logging.getLogger(__name__)

_SCORES = {"eval_entities_f1": "entity F1", "eval_relations_strict_f1": "strict relation F1"}


def logged_rates(scores: Scores, with_relations: bool) -> dict[str, float]:
    """`f1`, which picks the best weights, weighs entities and relations alike."""
    parts = ["entities", "relations_boundaries", "relations_strict"] if with_relations else ["entities"]
    rates = {f"{part}_{rate}": scores[part]["micro"][rate] for part in parts for rate in RATES}
    return {**rates, "f1": (rates["entities_f1"] + rates[f"{parts[-1]}_f1"]) / 2}


class TrainingProgress(TrainerCallback):
    """A bar in a terminal or a notebook, and a line for each loss report and each evaluation."""

    def __init__(self) -> None:
        self.bar: tqdm[Any] = tqdm(disable=True)

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        hidden = None if state.is_world_process_zero and not args.disable_tqdm else True
        self.bar = tqdm(total=state.max_steps, initial=state.global_step, unit="step", leave=False, disable=hidden)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        parts = [f"loss {logs['loss']:.4g}"] if "loss" in logs else []
        parts += [f"validation {title} {100 * logs[key]:.1f}" for key, title in _SCORES.items() if key in logs]
        if parts and state.is_world_process_zero:
            with self.bar.external_write_mode():
                logger.info("step %d of %d: %s", state.global_step, state.max_steps, ", ".join(parts))

    def on_train_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.bar.close()
