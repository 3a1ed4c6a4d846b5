from typing import Any

from .configuration_extraction import ExtractionConfig


class MRCI2DPConfig(ExtractionConfig):
    """MRC-I2DP's settings, beside those of `ExtractionConfig`, whose `threshold` is the paper's T_e.

    Args:
        one_pass: read all queries in one pass of the encoder; the paper makes one pass for each.
        pointer_threshold: T_t, which a span's start and end probabilities must both exceed.
        span_loss_weight: λ, the share of the loss that comes from spans and not from pointers.
        max_span_pieces: l_m, how many tokens after its start a span may end. None sets no limit.
    """

    model_type = "mrc_i2dp"

    one_pass: bool = True
    pointer_threshold: float = 0.5
    span_loss_weight: float = 0.1
    max_span_pieces: int | None = None
    dropout: float = 0.3

    def __post_init__(self, **kwargs: Any) -> None:
        if self.relation_labels:
            raise ValueError("MRC-I2DP extracts entities only. For relations, use the word-pair model.")
        super().__post_init__(**kwargs)


MRCI2DPConfig.register_for_auto_class()
