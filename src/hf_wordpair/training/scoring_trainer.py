"""The side of the trainer that judges: predictions, scores and calibration, all through the pipeline."""

import copy
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import EvalPrediction

from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.drafting import Purpose
from hf_wordpair.metrics import Scores, score
from hf_wordpair.metrics.fairness import doubts, drop_unjudged
from hf_wordpair.modeling.decoding import TooManyCandidatesError
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.precision import has_native_bfloat16
from hf_wordpair.modeling.records import Record

from .calibration import calibrate, probing, rescored
from .examples import WindowDataset
from .progress import logged_rates
from .saving_trainer import SavingTrainer

logger = logging.getLogger(__name__)

# Over the root of the number of validation entities: how far F1 wanders between evaluations of equally good weights.
CHANCE_MARGIN = 0.7

Data = Iterable[Mapping[str, Any]]
Probed = tuple[list[Record], list[Record]]


def read_data(data: Data, purpose: Purpose) -> list[Record]:
    """Records come here already read. What was kept in them was reported then, at its true place."""
    records = read_records(data, purpose=purpose, report=(report := Report()))
    if records != data:
        report.log()
    return records


class ScoringTrainer(SavingTrainer):
    data_collator: Any
    validation: list[Record] | None = None
    taught: Sequence[Record] = ()  # a teacher's answers for raw text
    # The rates on the hold-out, if the model has since trained on it.
    last_fair_rates: dict[str, float] | None = None

    def predict(self, test_dataset: Data, threshold: float | None = None, **_: Any) -> list[Record]:  # type: ignore[override]
        """Return a record for each text. The processes share the work, and each gets the whole result.

        >>> trainer.predict([{"text": "Mara Voss runs Norvia Labs."}])[0]["entities"]
        """
        rank, processes = self.args.process_index, self.args.world_size
        texts = [row["text"] for row in test_dataset]
        try:
            found = self.pipeline()(texts[rank::processes], threshold=threshold)
        except TooManyCandidatesError as error:
            logger.warning("This evaluation counts as finding nothing. %s", error)
            found = [{"text": text, "entities": [], "relations": []} for text in texts[rank::processes]]
        shares = gather_object([found])
        return [shares[index % processes][index // processes] for index in range(len(texts))]

    def score(self, dataset: Data, name: str | None = None) -> Scores:
        """Return every score on labelled data. Given a `name`, such as "test", they go into the model card.

        >>> trainer.score(read_records("test.jsonl"), "test")["entities"]["micro"]["f1"]
        """
        gold, found = self.gold_and_found(dataset)
        scores = score(gold, found, self.model.config.symmetric_relations) | doubts(gold, self.trained_texts)
        if name:
            self.summary["scores"][name] = scores
        return scores

    def validate(self, validation: Data) -> None:
        """Calibrate, unless the config sets a threshold. Keep the resulting scores for the card, and the answers."""
        config = self.model.config
        if config.threshold is None:
            self.summary["calibration_answers"] = calibrate(config, *self.probe(validation), bool(self.taught))
        self.keep_validation("validation", *self.gold_and_found(validation))

    def pool_folds(self, gold: list[Record], probed: list[Record]) -> None:
        """Score the folds' answers together. They also calibrate this model, unless its validation data has."""
        config = copy.copy(self.model.config) if "calibration_answers" in self.summary else self.model.config
        if config.threshold is None:
            self.summary.setdefault("calibration_answers", calibrate(config, gold, probed))
        self.keep_validation("out-of-fold", gold, [rescored(record, config) for record in probed])

    def keep_validation(self, name: str, gold: list[Record], found: list[Record]) -> None:
        scores: Scores = score(gold, found, self.model.config.symmetric_relations) | doubts(gold, None)
        self.summary["scores"][name] = scores
        self.held_out = gold, [{**truth, **answer} for truth, answer in zip(gold, found, strict=True)]
        if scores["entities"]["micro"]["f1"] == 0:
            logger.warning(
                "The model ended with F1 0: it gets no entity of the validation data right. "
                "Train for longer, label more, or look at the data with `hf-wordpair check`."
            )

    def probe(self, dataset: Data) -> Probed:
        """Return gold, and even the unlikely answers, with scores from which `calibrate` can read the logits."""
        with probing(self.model.config) as threshold:
            return self.gold_and_found(dataset, threshold)

    def gold_and_found(self, dataset: Data, threshold: float | None = None) -> Probed:
        gold: list[Record] = (
            self.validation if self.validation and dataset is self.validation else read_data(dataset, "gold")
        )
        predicted, config = self.predict(gold, threshold), self.model.config
        drop_unjudged(predicted, gold, config.inherited_entity_labels, config.inherited_relation_labels)
        if not config.relation_labels:
            gold = [{**record, "relations": []} for record in gold]
        return gold, predicted

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        dataset = self.validation if eval_dataset is None else eval_dataset
        if not dataset:
            raise ValueError("There is nothing to evaluate on: pass an eval_dataset.")
        rates = (self.last_fair_rates if dataset is self.validation else None) or self.rates(dataset)
        metrics = {f"{metric_key_prefix}_{name.removeprefix('eval_')}": value for name, value in rates.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def rates(self, dataset: Data) -> dict[str, float]:
        gold, found = self.gold_and_found(dataset)
        config = self.model.config
        rates = logged_rates(score(gold, found, config.symmetric_relations), bool(config.relation_labels))
        if str(self.args.metric_for_best_model).removeprefix("eval_") == "loss":  # a second pass, so only if needed
            rates["loss"] = self._loss_on(gold)
        if self.compute_metrics is not None:
            rates |= self.compute_metrics(EvalPrediction(found, gold))  # type: ignore[arg-type]
        return rates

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
        """A tie goes to the weights that trained for longer. By default, so does a loss that chance explains."""
        key, best = f"eval_{str(self.args.metric_for_best_model).removeprefix('eval_')}", self.state.best_metric
        margin = 0.0
        if key == "eval_f1" and self.args.greater_is_better and getattr(self.args, "prefers_later_weights", False):
            margin = CHANCE_MARGIN / math.sqrt(sum(len(record["entities"]) for record in self.validation or ()) + 1)
        if key in metrics and best is not None and best - margin <= metrics[key] <= best:
            self.state.best_global_step = self.state.global_step
            return True
        return super()._determine_best_metric(metrics, trial)

    def pipeline(self) -> ExtractionPipeline:
        args = self.args
        precision = "float16" if args.fp16_full_eval else "bfloat16" if args.bf16 or args.bf16_full_eval else "float32"
        if precision == "float32" and args.use_cpu and not has_native_bfloat16(self.model.device):
            precision = "auto"  # as `evaluate` will read
        options = {"device": self.model.device, "precision": precision, "batch_size": args.per_device_eval_batch_size}
        return ExtractionPipeline(self.model, self.processing_class, **options)
