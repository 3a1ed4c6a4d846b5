"""Training examples: the windows of the records, and the order in which an epoch shows them."""

import copy
import logging
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from datasets import Dataset, Features, List, Value, concatenate_datasets

from hf_wordpair.data.ceiling import read_back
from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.documents import place_record
from hf_wordpair.modeling.records import Record
from hf_wordpair.modeling.tables import Findings, Link, Span
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

logger = logging.getLogger(__name__)

# Windows are sorted by length within pools of this many batches: little padding, yet new company each epoch.
POOL_BATCHES = 32
_RECORDS_AT_A_TIME = 1000
_FEATURES = Features({name: List(List(Value("int32"))) for name in ("pieces", "spans", "links")})
_CERTAIN = 1000  # scores are kept in thousandths


class Example(NamedTuple):
    pieces: list[list[int]]
    gold: Findings


class WindowDataset(torch.utils.data.Dataset[Example]):
    """The records' windows, held in a `datasets.Dataset`. A tuple of indices gives those windows joined.

    With `soft`, the records are a teacher's, and each answer is as true as its score says.
    """

    def __init__(
        self,
        records: Sequence[Record],
        tokenizer: ExtractionTokenizer,
        config: ExtractionConfig,
        for_training: bool = True,
        soft: bool = False,
    ) -> None:
        columns: dict[str, list[list]] = {name: [] for name in _FEATURES}
        losses = _Losses(config)
        for start in range(0, len(records), _RECORDS_AT_A_TIME):
            chunk = records[start : start + _RECORDS_AT_A_TIME]
            split = tokenizer.split_windows([record["text"] for record in chunk])
            offsets = [[window.offsets for window in windows] for windows in split]
            if for_training:
                losses.count(chunk, read_back(chunk, offsets, config))
            for record, windows, words in zip(chunk, split, offsets, strict=True):
                placed = place_record(record, words, config, widen=soft, scored=soft)[0]
                for window, (spans, links) in zip(windows, placed, strict=True):
                    columns["pieces"].append(window.pieces)
                    columns["spans"].append([[*span[:3], round(span.score * _CERTAIN)] for span in spans])
                    columns["links"].append([[*link[:3], round(link.score * _CERTAIN)] for link in links])
        losses.report()
        if for_training and not any(columns["spans"]):
            raise ValueError("No entity of the training data can be learned. `hf-wordpair check` says why.")
        self.rows = Dataset.from_dict(columns, features=_FEATURES)
        self.lengths = [sum(map(len, pieces)) for pieces in columns["pieces"]]

    def joined(self, *others: WindowDataset) -> WindowDataset:
        whole, parts = copy.copy(self), [self, *others]
        whole.rows = concatenate_datasets([part.rows for part in parts])
        whole.lengths = [length for part in parts for length in part.lengths]
        return whole

    def repeated(self, times: int) -> WindowDataset:
        return self.joined(*[self] * (times - 1))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int | tuple[int, ...]) -> Example:
        pieces: list[list[int]] = []
        gold = Findings([], [])
        for part in (index,) if isinstance(index, int) else index:
            row, words, spans = self.rows[part], len(pieces), len(gold.spans)
            pieces += row["pieces"]
            gold.spans.extend(
                Span(first + words, last + words, label, score / _CERTAIN) for first, last, label, score in row["spans"]
            )
            gold.links.extend(
                Link(head + spans, tail + spans, label, score / _CERTAIN) for head, tail, label, score in row["links"]
            )
        return Example(pieces, gold)


class EpochSampler(torch.utils.data.Sampler[tuple[int, ...]]):
    """Shows each window once an epoch, in batches of like length. The order depends only on seed and epoch."""

    def __init__(
        self,
        lengths: Sequence[int],
        room: int,
        batch_size: int,
        seed: int,
        epoch: Callable[[], int],
        joined_share: float,
    ) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, epoch
        self.joinable = [index for index, length in enumerate(lengths) if 2 * length <= room]
        self.pairs = int(len(self.joinable) * joined_share / 2)

    def __len__(self) -> int:
        return len(self.lengths) - self.pairs

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        generator = random.Random(f"{self.seed}:{self.epoch()}")
        joined = generator.sample(self.joinable, 2 * self.pairs)
        items: list[tuple[int, ...]] = list(zip(joined[::2], joined[1::2], strict=True))
        items += [(index,) for index in sorted(set(range(len(self.lengths))) - set(joined))]
        generator.shuffle(items)

        whole, pool_size = len(items) - len(items) % self.batch_size, POOL_BATCHES * self.batch_size
        batches = []
        for start in range(0, whole, pool_size):
            pool = items[start : min(start + pool_size, whole)]
            pool.sort(key=lambda item: sum(self.lengths[index] for index in item))
            batches += [pool[at : at + self.batch_size] for at in range(0, len(pool), self.batch_size)]
        generator.shuffle(batches)
        for batch in (*batches, items[whole:]):
            yield from batch


class _Losses:
    """The gold that even a perfect model would miss."""

    def __init__(self, config: ExtractionConfig) -> None:
        self.config = config
        self.entities: list[str] = []
        self.relations: list[str] = []

    def count(self, gold: Sequence[Record], reached: Sequence[Record]) -> None:
        symmetric = self.config.symmetric_relations
        for record, best in zip(gold, reached, strict=True):
            where = f" in record {record['id']!r}" if "id" in record else ""
            for key in sorted(set(entity_keys(record)) - set(entity_keys(best))):
                self.entities.append(f"{key.label!r} {record['text'][key.start : key.end][:50]!r}{where}")
            if self.config.relation_labels:
                for lost in sorted(set(relation_keys(record, symmetric)) - set(relation_keys(best, symmetric))):
                    self.relations.append(
                        f"{lost.label!r} of {record['text'][lost.head.start : lost.head.end][:50]!r}{where}"
                    )

    def report(self) -> None:
        for kind, lost, causes in (
            ("entities", self.entities, "a boundary inside a word, a rare overlap, or no window that holds them whole"),
            ("relations", self.relations, "an end that is out of reach or of an unusual type, or ends too far apart"),
        ):
            if lost:
                logger.warning(
                    "Training %s out of this model's reach: %d, such as %s. The usual causes are %s "
                    "(see --window_words). Such gold still counts in every score.",
                    *(kind, len(lost), "; ".join(lost[:3]), causes),
                )
