"""The settings of MRC-I2DP, from arXiv 2108.06444."""

from typing import Any, Literal

from .configuration_extraction import ExtractionConfig, setting

_DEFAULTS = {
    "sum": {"pointer_threshold": 0.0, "span_loss_weight": 0.7},
    "mean": {"pointer_threshold": 0.5, "span_loss_weight": 0.1},
}


class MRCI2DPConfig(ExtractionConfig):
    """MRC-I2DP's settings, beside those of `ExtractionConfig`, whose `threshold` is the paper's T_e.

    >>> MRCI2DPConfig(entity_labels=["Gene"], span_terms="mean").pointer_threshold
    0.5
    """

    model_type = "mrc_i2dp"

    one_pass: bool = setting(True, "Read all queries in one pass; the paper makes one for each.", fixed=True)
    span_terms: Literal["sum", "mean"] = setting(
        None, "Add a span's terms into a logit (the default), or average probabilities as the paper does.", fixed=True
    )
    pointer_threshold: float = setting(
        None, "T_t, which a span's start and end probabilities must exceed (0; with mean, 0.5).", share=True
    )
    span_loss_weight: float = setting(
        None, "Lambda, the share of the loss that comes from spans (0.7; with mean, 0.1).", share=True
    )
    pointer_loss: Literal["terms", "mean"] = setting(
        "terms", "Train each of a pointer's two terms (the default), or their mean as the paper does."
    )
    drop_spliced: bool = setting(
        True, "With mean, drop a span that only joins one answer's start to another's end; the paper keeps it."
    )
    max_span_pieces: int | None = setting(None, "l_m, how many tokens after its start a span may end (any number).")
    dropout: float = setting(0.3, "Dropout in the head.", share=True)
    # Whether the text is the second segment of its row, as `token_type_ids` would make it.
    has_segments: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        if self.relation_labels:
            raise ValueError("MRC-I2DP extracts entities only. For relations, use the word-pair model.")
        if self.max_span_pieces is not None and self.max_span_pieces < 0:
            raise ValueError(f"max_span_pieces must be 0 or more, not {self.max_span_pieces}.")
        if self.span_terms is None:
            self.span_terms = "mean" if self.format_version < 3 else "sum"  # earlier formats had only the mean
        for name, value in _DEFAULTS.get(self.span_terms, {}).items():
            if getattr(self, name) is None:
                setattr(self, name, value)
        super().__post_init__(**kwargs)

    def unused_settings(self) -> dict[str, str]:
        return {} if self.span_terms == "mean" else {"drop_spliced": "span_terms mean"}


MRCI2DPConfig.register_for_auto_class()
