"""The word-pair model's input: `[CLS] text [SEP] entity markers, relation markers` (Eq. 1)."""

from collections.abc import Sequence

from .tokenization_extraction import ExtractionTokenizer, Row


class WordPairTokenizer(ExtractionTokenizer):
    """Splits a text into words and appends one marker for each label.

    A marker is a place at the end of the input, where the model puts an embedding of its own.
    It has no spelling, so no text can be mistaken for one.
    """

    def build_rows(self, pieces: Sequence[Sequence[int]]) -> list[Row]:
        markers = [self._unknown_id] * (len(self.entity_labels) + len(self.relation_labels))
        return [self._frame([], pieces, markers)]


WordPairTokenizer.register_for_auto_class()
