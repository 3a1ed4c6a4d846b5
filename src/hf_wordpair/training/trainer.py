"""One `Trainer` for both models."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from torch.utils.data import DataLoader
from transformers import EarlyStoppingCallback, PrinterCallback, ProgressCallback, Trainer, TrainingArguments

from hf_wordpair import publishing
from hf_wordpair.checkpoints.hardware import keep_freed_memory
from hf_wordpair.checkpoints.saving import last_checkpoint, save_finished
from hf_wordpair.formats import read_records
from hf_wordpair.metrics import Scores, score
from hf_wordpair.metrics.scoring import RATES
from hf_wordpair.modeling.decoding import TooManyCandidatesError
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.precision import limit_kernel_cache
from hf_wordpair.modeling.records import Record, keep_labels, labels_in
from hf_wordpair.splits import hold_out
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .arguments import ExtractionArguments, default_epochs, default_learning_rate
from .calibration import calibrate
from .collators import ExtractionDataCollator
from .examples import EpochSampler, WindowDataset
from .progress import TrainingProgress
from .rehearsal import rehearse

logger = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.1
HEAD_LEARNING_RATE = 5e-4

Data = Iterable[Mapping[str, Any]]


class ExtractionTrainer(Trainer):
    """Trains on labelled texts of any length, and evaluates through the pipeline, as a user would.

    `train_dataset` and `eval_dataset` hold records, or rows of any shape that `read_records` knows.
    With no `eval_dataset`, a tenth of the training data is held out.
    """

    model: Any
    hub_model_id: Any
    processing_class: ExtractionTokenizer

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
        args = args or ExtractionArguments()
        args._n_gpu = min(args.n_gpu, 1)  # DataParallel cannot gather tables of different sizes; use a launcher
        train = [] if train_dataset is None else read_records(train_dataset)
        self.validation = None if eval_dataset is None else read_records(eval_dataset)
        used = labels_in(train)
        if self.validation is None and args.eval_strategy != "no":
            train, self.validation = hold_out(train, HELD_OUT_SHARE, args.seed)
            logger.info("No validation data was given: %d of the training records are held out.", len(self.validation))
        # Word embeddings gain little from so few sentences, and their dense gradient is slow.
        model.get_input_embeddings().requires_grad_(False)
        super().__init__(
            model,
            args,
            data_collator=data_collator or ExtractionDataCollator(processing_class, model.config),
            eval_dataset=self.validation,
            processing_class=processing_class,
            **kwargs,
        )
        self.trained_labels = used if train else None
        self.summary: dict[str, Any] = {"scores": {}}
        if train:
            self.windows = WindowDataset(rehearse(train, used, self._pipeline()), processing_class, model.config)
            self.train_dataset = self.windows
            if args.num_train_epochs < 0:
                args.num_train_epochs = default_epochs(len(self.windows))
            self.summary["training_records"] = len(train)
        if args.learning_rate is None:
            args.learning_rate = default_learning_rate(model.hidden_size)
        head_rate = getattr(args, "head_learning_rate", None)
        self.head_learning_rate = max(HEAD_LEARNING_RATE, args.learning_rate) if head_rate is None else head_rate

        for stock in (PrinterCallback, ProgressCallback):
            self.remove_callback(stock)
        self.add_callback(TrainingProgress)
        if patience := getattr(args, "early_stopping_patience", None):
            self.add_callback(EarlyStoppingCallback(patience))

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:  # type: ignore[override]
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_checkpoint(Path(str(self.args.output_dir))) or True
        if self.args.use_cpu:
            keep_freed_memory()
            limit_kernel_cache()
        output = super().train(resume_from_checkpoint, **kwargs)
        self.summary["settings"] = {
            "epochs": round(self.state.epoch or 0, 2),
            "steps": self.state.global_step,
            "batch_size": self._batch_size(),
            "learning_rate": self.args.learning_rate,
            "head_learning_rate": self.head_learning_rate,
            "weight_decay": self.args.weight_decay,
            "warmup_steps": self.args.warmup_steps,
            "precision": "bfloat16" if self.args.bf16 else "float16" if self.args.fp16 else "float32",
            "seed": self.args.seed,
        }
        if self.validation:
            self.validate(self.validation)
        return output

    def validate(self, validation: Data) -> None:
        """Calibrate, unless the config sets a threshold, and keep the resulting scores for the card."""
        config = self.model.config
        if config.threshold is None:
            calibrate(config, lambda threshold: self._gold_and_found(validation, threshold))
        if self.score(validation, "validation")["entities"]["micro"]["f1"] == 0:
            logger.warning(
                "The model ended with F1 0: it gets no entity of the validation data right. "
                "Train for longer, label more, or look at the data with `hf-wordpair check`."
            )

    def get_train_dataloader(self) -> DataLoader[Any]:
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        room = self.processing_class.room
        sampler = EpochSampler(self.windows.lengths, room, self._batch_size(), seed, lambda: int(self.state.epoch or 0))
        loader = DataLoader(
            self.windows,
            batch_size=self._train_batch_size,
            sampler=sampler,
            collate_fn=self.data_collator,
            num_workers=self.args.dataloader_num_workers,
            drop_last=self.args.dataloader_drop_last,
        )
        return self.accelerator.prepare(loader)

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

    def training_step(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        if not loss.isfinite():
            raise ValueError(
                f"The loss became {loss.item()} at step {self.state.global_step + 1}, so training stopped. "
                "Lower --learning_rate and --head_learning_rate, or train in float32 with --bf16 false."
            )
        return loss

    def predict(self, test_dataset: Data, threshold: float | None = None, **_: Any) -> list[Record]:  # type: ignore[override]
        """Return a record for each text. The processes share the work, and each gets the whole result."""
        rank, processes = self.args.process_index, self.args.world_size
        texts = [row["text"] for row in test_dataset]
        try:
            found = self._pipeline()(texts[rank::processes], threshold=threshold)
        except TooManyCandidatesError as error:
            logger.warning("This evaluation counts as finding nothing. %s", error)
            found = [{"text": text, "entities": [], "relations": []} for text in texts[rank::processes]]
        shares = gather_object([found])
        return [shares[index % processes][index // processes] for index in range(len(texts))]

    def score(self, dataset: Data, name: str | None = None) -> Scores:
        """Return every score on labelled data. Given a `name`, such as "test", they go into the model card."""
        scores = score(*self._gold_and_found(dataset), self.model.config.symmetric_relations)
        if name:
            self.summary["scores"][name] = scores
        return scores

    def _gold_and_found(self, dataset: Data, threshold: float | None = None) -> tuple[list[Record], list[Record]]:
        gold = self.validation if self.validation and dataset is self.validation else read_records(dataset)
        predicted = self.predict(gold, threshold)
        if self.trained_labels is not None:
            # Data that never uses one of the model's earlier labels says nothing about it.
            labels = [trained | scored for trained, scored in zip(self.trained_labels, labels_in(gold), strict=True)]
            for record in predicted:
                keep_labels(record, *labels)
        if not self.model.config.relation_labels:
            gold = [{**record, "relations": []} for record in gold]
        return gold, predicted

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        dataset = self.validation if eval_dataset is None else eval_dataset
        if dataset is None:
            raise ValueError("There is nothing to evaluate on: pass an eval_dataset.")
        rates = _micro_rates(self.score(dataset), bool(self.model.config.relation_labels))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in rates.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save a finished checkpoint, with its card. The stock method adds a pickle that holds the Hub token."""
        folder = Path(output_dir or str(self.args.output_dir))
        if self.args.should_save and _internal_call:
            self.model.save_pretrained(folder)
            self.processing_class.save_pretrained(folder)
        elif self.args.should_save:
            save_finished(folder, self.model, self.processing_class, self.summary)
        self.accelerator.wait_for_everyone()
        if self.args.push_to_hub and not _internal_call:
            self.upload(folder)

    def push_to_hub(self, commit_message: str | None = None, token: str | None = None, **_: Any) -> None:  # type: ignore[override]
        """Save the finished checkpoint and upload it."""
        self.args.push_to_hub, self.args.hub_token = True, token or self.args.hub_token
        self.init_hf_repo()
        self.save_model()

    def init_hf_repo(self, *_: Any, **__: Any) -> None:
        """Find a missing token or a refused repository now, not after training."""
        if self.is_world_process_zero():
            name = self.args.hub_model_id or Path(str(self.args.output_dir)).absolute().name
            private = self.args.hub_private_repo is not False
            self.hub_model_id = publishing.prepare_repository(name, private=private, token=self.args.hub_token)

    def upload(self, folder: Path) -> None:
        if self.is_world_process_zero():
            publishing.push(folder, str(self.hub_model_id), token=self.args.hub_token, revision=self.args.hub_revision)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Only the finished model is uploaded."""

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        """A small validation set often gives a tie, which goes to the weights that trained for longer."""
        key = f"eval_{str(self.args.metric_for_best_model).removeprefix('eval_')}"
        if key in metrics and metrics[key] == self.state.best_metric:
            self.state.best_global_step = self.state.global_step
            return True
        return super()._determine_best_metric(metrics, trial)

    def _batch_size(self) -> int:
        return self._train_batch_size * self.args.gradient_accumulation_steps * self.args.world_size

    def _pipeline(self) -> ExtractionPipeline:
        precision = "bfloat16" if self.args.bf16 else "float32"
        return ExtractionPipeline(self.model, self.processing_class, device=self.model.device, precision=precision)


def _micro_rates(scores: Scores, with_relations: bool) -> dict[str, float]:
    """Return the rates that a trainer logs. `f1`, which picks the best weights, weighs entities and relations alike."""
    parts = ["entities", "relations_boundaries", "relations_strict"] if with_relations else ["entities"]
    rates = {f"{part}_{rate}": scores[part]["micro"][rate] for part in parts for rate in RATES}
    return {**rates, "f1": (rates["entities_f1"] + rates[f"{parts[-1]}_f1"]) / 2}
