"""The end of a run on scarce labels: once it is scored and calibrated, the model also learns the held-out texts."""

import copy
import logging
from typing import Any

from transformers import DefaultFlowCallback, Trainer, TrainerControl, set_seed
from transformers.trainer_callback import CallbackHandler
from transformers.trainer_utils import IntervalStrategy, SaveStrategy, SchedulerType

from .arguments import without_evaluation
from .examples import WindowDataset
from .progress import TrainingProgress

logger = logging.getLogger(__name__)

# With more windows than this, a tenth more adds little, and is better kept for judging later models.
MOST_WINDOWS = 2000
SHARE_OF_STEPS, SHARE_OF_RATE = 0.2, 0.5
HELD_OUT_REPEATS = 3


def close(trainer: Any, windows: WindowDataset) -> int:
    """Train the trainer's model briefly on these windows, and return the steps. Its state and callbacks see nothing."""
    closer, args = copy.copy(trainer), copy.copy(trainer.args)
    args.max_steps = max(round(SHARE_OF_STEPS * trainer.state.global_step), 1)
    args.learning_rate *= SHARE_OF_RATE
    args.lr_scheduler_type, args.lr_scheduler_kwargs, args.warmup_steps = SchedulerType.LINEAR, {}, 0.1
    without_evaluation(args)
    args.logging_strategy = IntervalStrategy.NO
    args.save_strategy, args.save_total_limit = SaveStrategy.NO, None
    closer.args, closer.head_learning_rate = args, SHARE_OF_RATE * trainer.head_learning_rate
    closer.windows = closer.train_dataset = windows
    closer.optimizer = closer.lr_scheduler = closer.model_init = None
    closer.control = TrainerControl()
    callbacks = [DefaultFlowCallback, TrainingProgress]
    closer.callback_handler = CallbackHandler(callbacks, trainer.model, trainer.processing_class, None, None)
    logger.info("The scores are taken. %d more steps now train on the held-out texts too.", args.max_steps)
    set_seed(args.seed)  # the same, whether or not the run was resumed
    Trainer.train(closer)
    return args.max_steps
