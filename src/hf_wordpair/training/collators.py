"""From windows to the padded inputs and gold tables of a batch."""

from collections.abc import Sequence

from torch import Tensor

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.tables import table_for
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .examples import Example


class ExtractionDataCollator:
    """Lays out the inputs as the tokenizer says, and the n × n `labels` as the config's table says.

    Args:
        tokenizer, config: the model's own.

    >>> batch = WordPairDataCollator(tokenizer, model.config)([trainer.train_dataset[0]])
    >>> model(**batch).loss.backward()
    """

    def __init__(self, tokenizer: ExtractionTokenizer, config: ExtractionConfig) -> None:
        self.tokenizer = tokenizer
        self.table = table_for(config)

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        words = max(len(example.pieces) for example in examples)
        return {
            **self.tokenizer.collate(example.pieces for example in examples),
            "labels": self.table.encode([example.gold for example in examples], words),
        }


class WordPairDataCollator(ExtractionDataCollator):
    """Text and any markers, with a table of entities and relations for each window.

    >>> collator = WordPairDataCollator(tokenizer, model.config)
    """


class MRCI2DPDataCollator(ExtractionDataCollator):
    """Queries and text, with a table of spans for each window and label.

    >>> collator = MRCI2DPDataCollator(tokenizer, model.config)
    """
