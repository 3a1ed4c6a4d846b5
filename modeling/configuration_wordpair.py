from typing import Any

from .configuration_extraction import ExtractionConfig


class WordPairConfig(ExtractionConfig):
    """The word-pair model's settings, beside those of `ExtractionConfig`.

    Args:
        table: `"channels"` gives each label a table of its own; `"single"` is the paper's one table.
        depth: how many multi-level attention units are stacked on the encoder, from 0 up.
        num_heads, biaffine_size: the heads of the biaffine table, and the size that they share out.
        table_size: the size of the queries and keys whose products fill a table.
    """

    model_type = "wordpair"

    table: str = "channels"
    depth: int = 2
    num_heads: int = 4
    biaffine_size: int = 300
    table_size: int = 64

    def __post_init__(self, **kwargs: Any) -> None:
        if self.table not in ("channels", "single"):
            raise ValueError(f"table must be 'channels' or 'single', not {self.table!r}.")
        if (
            self.depth < 0
            or not 1 <= self.num_heads <= self.biaffine_size
            or self.table_size < 2
            or self.table_size % 2
        ):
            raise ValueError("depth must be 0 or more, num_heads from 1 to biaffine_size, and table_size even.")
        super().__post_init__(**kwargs)


WordPairConfig.register_for_auto_class()
