"""The word-pair model's input: `[CLS] text [SEP]`, then for some tables a marker for each label (Eq. 1)."""

from collections.abc import Sequence
from typing import Any, Self

from .tokenization_extraction import EncoderInput, ExtractionTokenizer


class WordPairTokenizer(ExtractionTokenizer):
    """Splits a text into words and, unless the model's `table` is `"shared"`, appends one marker for each label.

    A marker is a place at the end of the input, where the model puts an embedding of its own.
    It has no spelling, so no text can be mistaken for one. The other arguments are `ExtractionTokenizer`'s.

    >>> tokenizer = WordPairTokenizer.from_encoder("google-bert/bert-base-cased", entity_labels=["Place"])
    >>> tokenizer("Oslo grew.")["word_index"]
    [-1, 0, 1, 2, -1]
    """

    # Format 1 saved no `table`, and always has markers.
    def __init__(self, table: str = "channels", **kwargs: Any) -> None:
        super().__init__(table=table, **kwargs)
        self.table, self.has_markers = table, table != "shared"

    @classmethod
    def from_encoder(cls, encoder: Any, table: str = "shared", **kwargs: Any) -> Self:
        return super().from_encoder(encoder, table=table, **kwargs)

    def build_rows(self, pieces: Sequence[Sequence[int]]) -> list[EncoderInput]:
        markers = len(self.entity_labels) + len(self.relation_labels) if self.has_markers else 0
        return [self._frame([], pieces, [self._unknown_id] * markers)]


WordPairTokenizer.register_for_auto_class()
