"""MRC-I2DP's input: `[CLS] query [SEP] text [SEP]` (Eq. 1), for each label or with all queries at once."""

from collections.abc import Sequence
from typing import Any

from .tokenization_extraction import EncoderInput, ExtractionTokenizer


class MRCI2DPTokenizer(ExtractionTokenizer):
    """Puts each label's query, which is its description or its name, before the text.

    With `one_pass`, a text gives one row that holds every query; otherwise it gives one row for each label.
    `query_index` gives the label of each query token, or -1. The other arguments are `ExtractionTokenizer`'s.

    >>> tokenizer = MRCI2DPTokenizer.from_encoder("google-bert/bert-base-cased", entity_labels=["Place"])
    >>> tokenizer("Oslo grew.")["query_index"]
    [-1, 0, -1, -1, -1, -1, -1]
    """

    model_input_names = [*ExtractionTokenizer.model_input_names, "query_index"]  # noqa: RUF012

    def __init__(self, one_pass: bool = True, **kwargs: Any) -> None:
        super().__init__(one_pass=one_pass, **kwargs)
        self.one_pass = one_pass
        queries = [(index, self.encode_phrase(self.describe(label))) for index, label in enumerate(self.entity_labels)]
        self._prefixes = [
            (
                [piece for _, query in group for piece in (*query, self._sep_id)],
                [owner for index, query in group for owner in [index] * len(query) + [-1]],
            )
            for group in ([queries] if one_pass else [[query] for query in queries])
        ]

    def build_rows(self, pieces: Sequence[Sequence[int]]) -> list[EncoderInput]:
        rows = []
        for prefix, owners in self._prefixes:
            row = self._frame(prefix, pieces, [])
            rows.append({**row, "query_index": [-1, *owners] + [-1] * (len(row["input_ids"]) - len(owners) - 1)})
        return rows


MRCI2DPTokenizer.register_for_auto_class()
