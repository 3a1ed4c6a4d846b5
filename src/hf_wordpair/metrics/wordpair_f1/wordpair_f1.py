"""The scores as a module of the `evaluate` library: `evaluate.load(hf_wordpair.metrics.EVALUATE_MODULE)`."""

import json
from collections.abc import Collection, Iterable

import datasets
import evaluate

from hf_wordpair.metrics import Scores, score
from hf_wordpair.modeling.records import Record


class WordPairF1(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Precision, recall and F1 of entities and relations.",
            citation="",
            inputs_description="`predictions` and `references` are records; `symmetric` lists relation labels.",
            # Stored as JSON, because a fixed Arrow schema would refuse a record's optional keys.
            features=datasets.Features({name: datasets.Value("string") for name in ("predictions", "references")}),
        )

    def add(self, *, prediction: Record, reference: Record) -> None:
        """Add one predicted record and its gold record."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Iterable[Record], references: Iterable[Record]) -> None:
        """Add predicted records and their gold records."""
        super().add_batch(predictions=_serialize(predictions), references=_serialize(references))

    def _compute(self, predictions: list[str], references: list[str], symmetric: Collection[str] = ()) -> Scores:
        return score(map(json.loads, references), map(json.loads, predictions), symmetric)


def _serialize(records: Iterable[Record]) -> list[str]:
    # What JSON cannot hold, such as a date in an extra key, plays no part in a score.
    return [json.dumps(record, default=str) for record in records]
