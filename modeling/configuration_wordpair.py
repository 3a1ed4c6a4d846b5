from typing import Any

from .configuration_extraction import ExtractionConfig


class WordPairConfig(ExtractionConfig):
    """The word-pair model's settings, beside those of `ExtractionConfig`.

    Args:
        table: `"shared"` reads every label's channel from the same features of each pair of words. `"channels"`
            gives each label queries and keys of its own, and `"single"` is the paper's one table.
        depth: how many multi-level attention units are stacked on the encoder: by default 0 for `"shared"`, or else 2.
        num_heads, biaffine_size: the heads of the biaffine table, and the size that they share out.
        table_size: the size of a pair's features (128), or of the queries and keys that fill another table (64).
    """

    model_type = "wordpair"

    table: str = "shared"
    depth: int = None  # type: ignore[assignment]
    num_heads: int = 4
    biaffine_size: int = 300
    table_size: int = None  # type: ignore[assignment]

    def __post_init__(self, **kwargs: Any) -> None:
        if self.table not in ("shared", "channels", "single"):
            raise ValueError(f"table must be 'shared', 'channels' or 'single', not {self.table!r}.")
        if self.depth is None:
            self.depth = 2 if self.has_markers else 0
        if self.table_size is None:
            self.table_size = 64 if self.has_markers else 128
        if (
            self.depth < 0
            or not 1 <= self.num_heads <= self.biaffine_size
            or self.table_size < 2
            or self.table_size % 2
        ):
            raise ValueError("depth must be 0 or more, num_heads from 1 to biaffine_size, and table_size even.")
        super().__post_init__(**kwargs)

    @property
    def has_markers(self) -> bool:
        return self.table != "shared"


WordPairConfig.register_for_auto_class()
