"""One `Trainer` for both models."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import (
    EarlyStoppingCallback,
    EvalPrediction,
    PrinterCallback,
    ProgressCallback,
    TrainingArguments,
)

from hf_wordpair.checkpoints.fingerprint import data_digest, describe_model
from hf_wordpair.checkpoints.hardware import keep_freed_memory, limit_kernel_cache
from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.drafting import Purpose
from hf_wordpair.metrics import Scores, score
from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.decoding import TooManyCandidatesError
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Record, keep_labels, labels_in
from hf_wordpair.splits import hold_out
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .arguments import JOINED_SHARE, ExtractionArguments, default_epochs, default_learning_rate
from .calibration import calibrate
from .checks import check_lengths, check_trainer_inputs, own_arguments
from .collators import ExtractionDataCollator
from .examples import EpochSampler, WindowDataset
from .progress import TrainingProgress, logged_rates
from .rehearsal import rehearse
from .saving_trainer import SavingTrainer

logger = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.1
HEAD_LEARNING_RATE = 5e-4

Data = Iterable[Mapping[str, Any]]


def _read(data: Data, purpose: Purpose) -> list[Record]:
    """Records come here already read. What was kept in them was reported then, at its true place."""
    records = read_records(data, purpose=purpose, report=(report := Report()))
    if records != data:
        report.log()
    return records


class ExtractionTrainer(SavingTrainer):
    """Trains on labelled texts of any length, and evaluates through the pipeline, as a user would.

    Args:
        model, processing_class: a model and its tokenizer, from `build`.
        args: `ExtractionArguments`, or stock `TrainingArguments`. The trainer works on a copy, `trainer.args`.
        train_dataset, eval_dataset: records, or rows of any shape that `read_records` knows.
            With no `eval_dataset`, a tenth of the training data is held out.
        kwargs: those of `Trainer`. `compute_metrics` gets records as its `predictions` and `label_ids`.

    >>> args = ExtractionArguments("my-model")
    >>> trainer = ExtractionTrainer(model, args, processing_class=tokenizer, train_dataset=data)
    >>> trainer.train()
    >>> trainer.save_model()
    """

    data_collator: Any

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
        train = [] if train_dataset is None else _read(train_dataset, "training")
        self.validation = None if eval_dataset is None else _read(eval_dataset, "gold")
        check_lengths(self.validation or (), "validation")
        used = labels_in(train)
        if self.validation is None and args.eval_strategy != "no":
            train, self.validation = hold_out(train, HELD_OUT_SHARE, args.seed)
            logger.info("No validation data was given: %d of the training records are held out.", len(self.validation))
        # Word embeddings gain little from so few sentences, and their dense gradient is slow.
        model.get_input_embeddings().requires_grad_(getattr(args, "train_word_embeddings", False))
        super().__init__(
            model,
            args,
            data_collator=data_collator or ExtractionDataCollator(processing_class, model.config),
            eval_dataset=self.validation,
            processing_class=processing_class,
            **kwargs,
        )
        if args.use_cpu:
            limit_kernel_cache()
        self.run_inputs |= {
            "training data": _labels_digest(train),
            "validation data": _labels_digest(self.validation or ()),
            "model settings": data_digest(describe_model(model, processing_class, fitted=False)),
        }
        self.has_trained = False
        self.trained_labels = used if train else None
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

    def train(self, resume_from_checkpoint: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        """Train, keep the best weights, and calibrate their scores.

        Args:
            resume_from_checkpoint: True, or a checkpoint's folder. Its run must have had the same data and settings.
        """
        args, self.has_trained = self.args, False
        if (args.max_steps <= 0 and args.num_train_epochs <= 0) or not len(self.get_train_dataloader()):
            raise ValueError(
                "Training would take no step. Raise num_train_epochs, or with dataloader_drop_last, "
                f"make the batch smaller than the {len(self.windows)} training windows."
            )
        if args.use_cpu:
            keep_freed_memory()
        output = super().train(resume_from_checkpoint, **kwargs)
        self.summary["settings"] = {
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
        self.has_trained = True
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

    def _get_train_sampler(self, *_: Any) -> EpochSampler:
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        room = self.processing_class.room
        return EpochSampler(
            self.windows.lengths,
            room,
            self._batch_size(),
            seed,
            lambda: int(self.state.epoch or 0),
            getattr(self.args, "joined_share", JOINED_SHARE),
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

    def training_step(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        if not loss.isfinite():
            raise ValueError(
                f"The loss became {loss.item()} at step {self.state.global_step + 1}, so training stopped. "
                "Lower --learning_rate and --head_learning_rate, or train in float32 with --bf16 false."
            )
        return loss

    def predict(self, test_dataset: Data, threshold: float | None = None, **_: Any) -> list[Record]:  # type: ignore[override]
        """Return a record for each text. The processes share the work, and each gets the whole result.

        >>> trainer.predict([{"text": "Mara Voss runs Norvia Labs."}])[0]["entities"]
        """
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
        """Return every score on labelled data. Given a `name`, such as "test", they go into the model card.

        >>> trainer.score(read_records("test.jsonl"), "test")["entities"]["micro"]["f1"]
        """
        scores = score(*self._gold_and_found(dataset), self.model.config.symmetric_relations)
        if name:
            self.summary["scores"][name] = scores
        return scores

    def _gold_and_found(self, dataset: Data, threshold: float | None = None) -> tuple[list[Record], list[Record]]:
        gold = self.validation if self.validation and dataset is self.validation else _read(dataset, "gold")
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
        gold, found = self._gold_and_found(dataset)
        config = self.model.config
        rates = logged_rates(score(gold, found, config.symmetric_relations), bool(config.relation_labels))
        if str(self.args.metric_for_best_model).removeprefix("eval_") == "loss":  # a second pass, so only if needed
            rates["loss"] = self._loss_on(gold)
        if self.compute_metrics is not None:
            rates |= self.compute_metrics(EvalPrediction(found, gold))  # type: ignore[arg-type]
        metrics = {f"{metric_key_prefix}_{name.removeprefix('eval_')}": value for name, value in rates.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    @torch.no_grad()
    def _loss_on(self, records: list[Record]) -> float:
        windows = WindowDataset(records, self.processing_class, self.model.config, for_training=False)
        size, total = min(self.args.per_device_eval_batch_size, self._train_batch_size), 0.0
        self.model.eval()
        for start in range(0, len(windows), size):
            examples = [windows[index] for index in range(start, min(start + size, len(windows)))]
            total += float(self.model(**self._prepare_inputs(self.data_collator(examples))).loss) * len(examples)
        return total / max(len(windows), 1)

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
        args = self.args
        precision = "float16" if args.fp16_full_eval else "bfloat16" if args.bf16 or args.bf16_full_eval else "float32"
        options = {"device": self.model.device, "precision": precision, "batch_size": args.per_device_eval_batch_size}
        return ExtractionPipeline(self.model, self.processing_class, **options)


def _labels_digest(records: Iterable[Record]) -> str:
    return data_digest([(each["text"], list(entity_keys(each)), list(relation_keys(each))) for each in records])
