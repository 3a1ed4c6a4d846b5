"""Text in, records out. Training-time evaluation, the command line and remote code all go through here."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn
from transformers import Pipeline

from .batches import collection_deferred, plan_batches, run_batches, usable_threads
from .decoding import Decoder, check_labels
from .documents import Offsets, merge_entities, merge_relations, place_record
from .int8 import SAMPLE
from .integrity import check_tokenizer
from .precision import WeightWatch, check_precision, inference_copy
from .records import ANSWERS, Record, keep_asked_labels, start_record, with_answers
from .tables import Findings, Span

# Texts are read ahead so that windows of like length can share a batch, but never more than this many.
CHUNK_TEXTS = 1024
CHUNK_CHARACTERS = 500_000

_COPY_LOCK = threading.Lock()
_NOTHING = Findings([], [])


class WindowTokenizer(Protocol):
    """What the pipeline needs of a tokenizer. A window is its words' offsets and their token ids."""

    entity_labels: list[str]
    relation_labels: list[str]

    def split_windows(self, texts: Sequence[str]) -> Sequence[Sequence[tuple[Offsets, list[list[int]]]]]: ...

    def collate(self, windows: Iterable[Sequence[Sequence[int]]]) -> dict[str, Tensor]: ...


class Options(NamedTuple):
    threshold: float | Mapping[str, float] | None = None
    labels: Collection[str] | None = None
    flat: bool | None = None
    given_entities: bool = False
    precision: str = "auto"
    batch_size: int | None = None


class Document(NamedTuple):
    """A record on its way through: one item for each window in every other field."""

    record: Record
    offsets: list[Offsets]
    pieces: list[list[list[int]]]
    findings: list[Findings]
    given_numbers: list[list[int]] | None


class ExtractionPipeline(Pipeline):
    """Finds entities and relations in texts of any length.

    Args:
        model, tokenizer: from one checkpoint. The pipeline follows the model through any further training.
        device, dtype: as in transformers. A `dtype` is the default `precision`.
        kwargs: defaults for the options of each call.

    >>> extract = ExtractionPipeline(model, tokenizer, threshold=0.7)
    >>> extract("Mara Voss runs Norvia Labs.")
    {'text': 'Mara Voss runs Norvia Labs.', 'entities': [{'start': 0, 'end': 9, 'label': 'Person', ...
    """

    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False  # type: ignore[assignment]
    _load_tokenizer = True  # type: ignore[assignment]
    model: Any
    tokenizer: WindowTokenizer  # type: ignore[assignment]

    def __init__(self, model: Any, tokenizer: Any, **kwargs: Any) -> None:
        check_tokenizer(model, tokenizer)
        if (
            kwargs.get("device") not in (None, -1)
            and torch.distributed.is_available()
            and torch.distributed.is_initialized()
        ):
            model.to(kwargs["device"])  # inside a process group, the stock pipeline ignores `device`
        super().__init__(model, tokenizer, **kwargs)
        dtypes = (kwargs.get("dtype"), kwargs.get("torch_dtype"), model.requested_dtype)
        precision = next((str(dtype).removeprefix("torch.") for dtype in dtypes if dtype not in (None, "auto")), "auto")
        self.defaults: dict[str, Any] = {"precision": precision}
        self.defaults |= {name: kwargs[name] for name in Options._fields if name in kwargs}
        self._networks: dict[str, nn.Module] = {}
        self._watch: WeightWatch | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_networks": {}, "_watch": None}

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """Return a record for a text, a list for a list, and a lazy iterator for a generator or a stream.

        In place of a text, give a dictionary with `text`: its other keys pass through.
        One whose `text` is a list is a batch of columns, and gives the columns `entities` and `relations`.

        Args:
            threshold: the score to exceed, for all labels or as `{label: score}` for some.
            labels: return only these. If no entity label is named all are kept, and so with relation labels.
                A relation that is named keeps both its ends.
            flat: True lets no entities overlap, False lets them nest. The default follows the training data.
            given_entities: keep each input's own `entities`, and find only the relations between them.
            precision: `"auto"`, `"float32"`, `"bfloat16"`, `"float16"` or `"int8"`.
            batch_size: the most windows in one batch, to save memory.
        """
        chosen = Options(**self.defaults | self._sanitize_parameters(**options)[0])
        if chosen.labels is not None:
            chosen = chosen._replace(labels=[chosen.labels] if isinstance(chosen.labels, str) else list(chosen.labels))
        if chosen.batch_size is not None and chosen.batch_size < 1:
            raise ValueError(f"batch_size must be 1 or more, not {chosen.batch_size}.")
        check_labels(self.model.config, chosen.labels or ())
        check_precision(chosen.precision)
        decoder = Decoder(self.model.config, chosen.threshold, chosen.flat)

        if hasattr(inputs, "iterrows"):  # iterating a pandas table gives its column names
            if "text" in inputs and (missing := inputs.index[inputs["text"].isna()].tolist()):
                raise ValueError(f"Row {missing[0]!r} of the table has no text. Drop such rows, or fill them with ''.")
            inputs = inputs.to_dict("records")
        if isinstance(inputs, Mapping) and isinstance(inputs.get("text"), list):  # a batch of `Dataset.map`
            columns = {name: inputs[name] for name in ["text", "entities"][: 1 + chosen.given_entities]}
            rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            records = self._extract(rows, decoder, chosen)
            if (table := getattr(inputs, "pa_table", None)) is not None:  # a first batch with no answers shows no types
                return with_answers(table, records, sys.modules["pyarrow"])
            return {name: [record[name] for record in records] for name in ANSWERS}  # type: ignore[literal-required]
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable | torch.utils.data.Dataset):
            return self._extract([inputs], decoder, chosen)[0]
        if hasattr(inputs, "__len__"):
            return self._extract(inputs, decoder, chosen)
        return (record for chunk in _chunks(inputs, 8) for record in self._extract(chunk, decoder, chosen))

    def _extract(self, inputs: Any, decoder: Decoder, options: Options) -> list[Record]:
        """While the network reads one chunk, the next is tokenized and the last is made into records."""
        chunks = _chunks(inputs, CHUNK_TEXTS)
        records: list[Record] = []
        ready: list[list[Document]] = []

        def prepare() -> None:
            if chunk := next(chunks, None):
                ready.append(self.preprocess(chunk, options))

        def finish(documents: list[Document]) -> None:
            records.extend(self.postprocess(documents, decoder, options))

        with usable_threads():
            prepare()
            done: list[Document] = []
            while ready:
                with collection_deferred(self.device):
                    done = self._forward(ready.pop(), decoder, options, deque([prepare, partial(finish, done)]))
            finish(done)
        return records

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown := sorted(options.keys() - set(Options._fields)):
            raise TypeError(f"Unknown option {', '.join(unknown)}. The options are {', '.join(Options._fields)}.")
        return options, {}, {}

    def preprocess(self, inputs: Sequence[Any], options: Options) -> list[Document]:  # type: ignore[override]
        config = self.model.config
        given_labels = config.entity_labels if options.given_entities else None
        records = [start_record(item, given_labels) for item in inputs]
        documents = []
        for record, windows in zip(records, self.tokenizer.split_windows([r["text"] for r in records]), strict=True):
            offsets, pieces = [window[0] for window in windows], [window[1] for window in windows]
            if options.given_entities:
                documents.append(Document(record, offsets, pieces, *place_record(record, offsets, config, widen=True)))
            else:
                documents.append(Document(record, offsets, pieces, [_NOTHING] * len(windows), None))
        return documents

    def _forward(  # type: ignore[override]
        self, documents: list[Document], decoder: Decoder, options: Options, meanwhile: deque[Callable[[], None]]
    ) -> list[Document]:
        """Fill in the findings, longest windows first. Tables are large, so each is decoded as soon as it is made.

        A GPU works until its table is asked for, so a job of `meanwhile` is done before each is.
        """
        network = self.network(options.precision)
        queue = [(document, at) for document in documents for at in range(len(document.pieces))]
        queue.sort(key=lambda item: -sum(map(len, item[0].pieces[item[1]])))

        def collate(batch: Sequence[tuple[Document, int]]) -> dict[str, Tensor]:
            return self.tokenizer.collate(document.pieces[at] for document, at in batch)

        @torch.inference_mode()
        def read(batch: Sequence[tuple[Document, int]]) -> None:
            logits = network(**{name: values.to(self.device) for name, values in collate(batch).items()}).logits
            _do_one(meanwhile)
            given: list[list[Span]] = [document.findings[at].spans for document, at in batch]
            found = decoder(logits, given if options.given_entities else None)
            for (document, at), findings in zip(batch, found, strict=True):
                document.findings[at] = findings

        def tokens(item: tuple[Document, int]) -> int:
            return collate([item])["input_ids"].numel() if queue[1:] else 1

        run_batches(read, *plan_batches(queue, tokens, self.device, options.batch_size))
        while meanwhile:
            _do_one(meanwhile)
        return documents

    def postprocess(  # type: ignore[override]
        self, documents: list[Document], decoder: Decoder, options: Options
    ) -> Iterator[Record]:
        entity_labels, relation_labels = self.model.config.entity_labels, self.model.config.relation_labels
        for record, offsets, _, findings, given_numbers in documents:
            numbers: Sequence[Sequence[int | None]] | None = given_numbers
            if numbers is None:
                record["entities"], numbers = merge_entities(record["text"], offsets, findings, entity_labels, decoder)
            record["relations"] = merge_relations(offsets, findings, numbers, relation_labels)
            if options.labels:
                keep_asked_labels(record, options.labels, entity_labels, relation_labels)
            yield record

    def network(self, precision: str) -> nn.Module:
        """Return the copy of the model that runs in this precision. It is made again when the weights have changed."""
        with _COPY_LOCK:
            if self._watch is None or self._watch.sees_change(self.model):
                self._networks, self._watch = {}, WeightWatch(self.model)
            if precision not in self._networks:
                self._networks[precision] = self.make_network(precision)
            vars(self._networks[precision]).update(config=self.model.config, gives_only_logits=True)
            return self._networks[precision]

    def make_network(self, precision: str) -> nn.Module:
        return inference_copy(self.model, precision, self._sample)

    def _sample(self) -> dict[str, Tensor]:
        inputs = self.tokenizer.collate(windows[0][1] for windows in self.tokenizer.split_windows(SAMPLE))
        some = slice(None, None, len(inputs["input_ids"]) // len(SAMPLE))  # a text may have a row for each query
        return {name: inputs[name][some] for name in ("input_ids", "attention_mask")}


def _do_one(jobs: deque[Callable[[], None]]) -> None:
    job = None
    with suppress(IndexError):  # another worker may take the last
        job = jobs.popleft()
    if job:
        job()


def _chunks(inputs: Any, size: int) -> Iterator[list[Any]]:
    """Yield lists that grow from `size`, so that a stream's first answers come soon."""
    remaining = iter(inputs)
    while True:
        chunk, characters = [], 0
        for item in islice(remaining, size):
            chunk.append(item)
            text = item.get("text") if isinstance(item, Mapping) else item
            characters += len(text) if isinstance(text, str) else 0
            if characters >= CHUNK_CHARACTERS:
                break
        if not chunk:
            return
        yield chunk
        size = min(size * 4, CHUNK_TEXTS)
