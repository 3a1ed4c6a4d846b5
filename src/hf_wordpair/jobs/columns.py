"""Add a model's answers to a table: pandas, `datasets`, or the Arrow batches of a cluster's engine."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow

from hf_wordpair.checkpoints.fingerprint import data_digest, fingerprint
from hf_wordpair.checkpoints.loading import load
from hf_wordpair.formats.characters import excerpt
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import ANSWERS, with_answers

from .halving import answer_each

logger = logging.getLogger(__name__)

Model = str | os.PathLike[str] | ExtractionPipeline


class BatchExtractor:
    """A function from an Arrow table to the same with `entities` and `relations`, whose types never vary.

    Give an engine the class, and each worker loads the model once. A row with no text gets nulls. Columns that have
    those names already are kept as `input_entities` and `input_relations`.

    Args:
        model: a checkpoint's folder, its name on the Hub, or a pipeline.
        options: those of a pipeline's call.

    >>> ray.data.read_parquet("articles/").map_batches(
    ...     BatchExtractor, fn_constructor_args=["my-model", "body"], batch_format="pyarrow", batch_size=512
    ... )
    """

    def __init__(self, model: Model, text_column: str = "text", **options: Any) -> None:
        self.extract = model if callable(model) else load(model, device=options.pop("device", None))
        self.text_column, self.options = text_column, options
        self.extract([], **options)  # a mistake shows at once

    def __call__(self, table: pyarrow.Table, rows: Sequence[Any] | None = None) -> pyarrow.Table:
        self.check_columns(table.column_names)
        given = table["entities"].to_pylist() if self.takes_entities else None
        answers = self.answers(table[self.text_column].to_pylist(), given, rows or range(len(table)))
        return with_answers(table.rename_columns(list(map(_kept_name, table.column_names))), answers, pyarrow)

    @property
    def takes_entities(self) -> bool:
        return bool((self.extract.defaults | self.options).get("given_entities"))

    def check_columns(self, names: Sequence[Any]) -> None:
        for needed in [self.text_column] + ["entities"] * self.takes_entities:
            if needed not in names:
                raise ValueError(f"There is no {needed!r} among {excerpt(list(names), 200)}. Name the text's column.")
        if taken := [_kept_name(name) for name in ANSWERS if name in names and _kept_name(name) in names]:
            raise ValueError(f"The table's own answers cannot be kept as {taken}, which it has too. Drop one of them.")

    def answers(self, texts: Sequence[Any], given: Sequence[Any] | None, rows: Sequence[Any]) -> list[Any]:
        """Return a record for each text, or None where it is missing."""
        present = [at for at, text in enumerate(texts) if text is not None]
        if missing := [row for row, text in zip(rows, texts, strict=True) if text is None]:
            logger.warning(
                "%d row(s) have no %r, and get no answer: %s", len(missing), self.text_column, excerpt(missing)
            )
        inputs = [{"text": texts[at]} | ({} if given is None else {"entities": given[at]}) for at in present]
        found: list[Any] = [None] * len(texts)
        for at, answer in zip(present, answer_each(partial(self.extract, **self.options), inputs), strict=True):
            if isinstance(answer, Exception):
                raise ValueError(f"Row {rows[at]!r}: {answer}")
            found[at] = answer
        return found


def add_columns(table: Any, model: Model, text_column: str = "text", **options: Any) -> Any:
    """Return a copy of a pandas table, a `datasets.Dataset` or an Arrow table, with `entities` and `relations`.

    The other arguments are those of `BatchExtractor`.

    >>> add_columns(pandas.read_csv("articles.csv"), "my-model", text_column="body")["entities"]
    """
    extractor = BatchExtractor(model, text_column, **options)
    if isinstance(table, pyarrow.Table):
        return extractor(table)
    if hasattr(table, "iterrows"):
        extractor.check_columns(list(table.columns))
        texts = [
            None if absent else text for text, absent in zip(table[text_column], table[text_column].isna(), strict=True)
        ]
        found = extractor.answers(
            texts, list(table["entities"]) if extractor.takes_entities else None, list(table.index)
        )
        return table.rename(columns=_kept_name).assign(
            **{name: [each and each[name] for each in found] for name in ANSWERS}
        )
    extractor.check_columns(table.column_names)
    made_by = fingerprint(extractor.extract.model, extractor.extract.tokenizer)
    settings = [table._fingerprint, made_by, text_column, extractor.extract.defaults | options]
    mapped = table.with_format("arrow").map(
        extractor, batched=True, with_indices=True, new_fingerprint=data_digest(settings)
    )
    return mapped.with_format(table.format["type"], **table.format["format_kwargs"])


def _kept_name(name: Any) -> Any:
    return f"input_{name}" if name in ANSWERS else name
