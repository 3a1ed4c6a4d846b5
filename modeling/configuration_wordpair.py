"""The settings of the word-pair model, from Information 15(7):407, 2024."""

from typing import Any, Literal

from .configuration_extraction import ExtractionConfig, setting


class WordPairConfig(ExtractionConfig):
    """The word-pair model's settings, beside those of `ExtractionConfig`. Those left at None follow `table`.

    >>> WordPairConfig(entity_labels=["Person", "Org"], table="single").depth
    2
    """

    model_type = "wordpair"

    table: Literal["shared", "single"] = setting(
        "shared",
        "What fills the table: features of each pair of words that all labels share (the default), or the paper's "
        "single table over words and type markers.",
        fixed=True,
        retired="channels",
    )
    depth: int = setting(None, "Multi-level attention units on the encoder (0; with the single table, 2).", fixed=True)
    num_heads: int = setting(4, "Heads of those units' biaffine table (4).", fixed=True)
    biaffine_size: int = setting(300, "The size that those heads share out (300).", fixed=True)
    table_size: int = setting(
        None, "The size of a pair's features (128), or of the single table's queries and keys (64).", fixed=True
    )
    scaled_table: bool = setting(
        True, "Divide the single table's products by the root of table_size. The paper does not.", fixed=True
    )
    # Whether the attention units see [CLS] and [SEP], as in the paper. In formats 1 to 3 they do not.
    attends_to_special_tokens: bool | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.attends_to_special_tokens is None:
            self.attends_to_special_tokens = self.format_version > 3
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

    def unused_settings(self) -> dict[str, str]:
        unused = {} if self.depth else dict.fromkeys(["num_heads", "biaffine_size"], "a depth of 1 or more")
        if not self.has_markers:
            unused |= {"descriptions": "the table single, or the architecture mrc", "scaled_table": "the table single"}
        return unused


WordPairConfig.register_for_auto_class()
