"""The other models that a run trains on the way: teachers, and one for each fold."""

import copy
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from accelerate.utils import broadcast_object_list
from transformers import set_seed
from transformers.trainer_utils import SaveStrategy

from hf_wordpair.checkpoints.fingerprint import data_digest
from hf_wordpair.checkpoints.hardware import use_every_core
from hf_wordpair.checkpoints.loading import quiet_transformers
from hf_wordpair.formats import open_output
from hf_wordpair.modeling.records import Record

from .arguments import without_evaluation
from .recipes import Recipe, build_model
from .trainer import ExtractionTrainer

logger = logging.getLogger(__name__)


def set_up_process(seed: int) -> None:
    quiet_transformers()
    use_every_core()
    set_seed(seed)


@contextmanager
def _quiet() -> Iterator[None]:
    package = logging.getLogger("hf_wordpair")
    level = package.level
    package.setLevel(logging.ERROR)
    try:
        yield
    finally:
        package.setLevel(level)


class Stages:
    """Trains models like the run's own. What each yields is kept until the run ends, so that a kill loses only one."""

    def __init__(self, trainer: ExtractionTrainer, recipe: Recipe, records: list[Record]) -> None:
        self.trainer, self.recipe, self.records = trainer, recipe, records

    def once[T](self, name: str, compute: Callable[[], T]) -> T:
        path = self.trainer.output.path / f"stage-{data_digest([name, self.trainer.run_identity()])[:16]}.json"
        if broadcast_object_list([path.exists()])[0]:
            logger.info("%s: already done.", name)
            return json.loads(path.read_bytes())
        logger.info("%s.", name)
        result = broadcast_object_list([compute()])[0]
        if self.trainer.args.should_save:
            with open_output(path) as file:
                json.dump(result, file, default=str)
        return result

    def clear(self) -> None:
        for path in self.trainer.output.path.glob("stage-*.json"):
            path.unlink()

    def train(
        self, train: list[Record], validation: Sequence[Record] = (), encoder: str | None = None, seed_shift: int = 0
    ) -> ExtractionTrainer:
        """Return a finished trainer that has saved nothing. With `validation`, its scores are calibrated."""
        args: Any = copy.copy(self.recipe.training)
        without_evaluation(args)
        args.save_strategy, args.report_to, args.push_to_hub = SaveStrategy.NO, [], False
        args.seed, args.train_on_held_out = args.seed + seed_shift, False
        settings: dict[str, Any] = {}
        if encoder not in (None, self.recipe.model.model_name_or_path):
            symmetric = self.trainer.model.config.symmetric_relations
            settings = {"model_name_or_path": encoder, "symmetric_relations": symmetric}
            settings["architecture"] = "wordpair" if self.trainer.model.config.model_type == "wordpair" else "mrc"
            args.learning_rate = None  # it suits one encoder's width
        set_seed(args.seed)
        with _quiet():  # the run's own trainer has said all there is to say of the data
            model, tokenizer = build_model(self.recipe, self.records, **settings)
            side = ExtractionTrainer(
                model, args, processing_class=tokenizer, train_dataset=train, eval_dataset=validation or None
            )
        side.assist(self.trainer)
        side.train(False)
        return side
