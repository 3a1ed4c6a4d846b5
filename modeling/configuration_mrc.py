from typing import Any

from .configuration_extraction import ExtractionConfig

_DEFAULTS = {
    "sum": {"pointer_threshold": 0.0, "span_loss_weight": 0.7},
    "mean": {"pointer_threshold": 0.5, "span_loss_weight": 0.1},
}


class MRCI2DPConfig(ExtractionConfig):
    """MRC-I2DP's settings, beside those of `ExtractionConfig`, whose `threshold` is the paper's T_e.

    Args:
        one_pass: read all queries in one pass of the encoder; the paper makes one pass for each.
        span_terms: `"sum"` adds the 2DP encoder's terms into a logit; `"mean"`, the paper's, averages probabilities.
            The next two follow it, unless they are set.
        pointer_threshold: T_t, which a span's start and end probabilities must both exceed.
        span_loss_weight: λ, the share of the loss that comes from spans and not from pointers.
        max_span_pieces: l_m, how many tokens after its start a span may end. None sets no limit.
    """

    model_type = "mrc_i2dp"

    one_pass: bool = True
    span_terms: str = None  # type: ignore[assignment]
    pointer_threshold: float = None  # type: ignore[assignment]
    span_loss_weight: float = None  # type: ignore[assignment]
    max_span_pieces: int | None = None
    dropout: float = 0.3

    def __post_init__(self, **kwargs: Any) -> None:
        if self.relation_labels:
            raise ValueError("MRC-I2DP extracts entities only. For relations, use the word-pair model.")
        if self.span_terms is None:
            self.span_terms = "mean" if self.format_version < 3 else "sum"  # earlier formats had only the mean
        if self.span_terms not in _DEFAULTS:
            raise ValueError(f"span_terms must be 'sum' or 'mean', not {self.span_terms!r}.")
        for name, value in _DEFAULTS[self.span_terms].items():
            if getattr(self, name) is None:
                setattr(self, name, value)
        super().__post_init__(**kwargs)


MRCI2DPConfig.register_for_auto_class()
