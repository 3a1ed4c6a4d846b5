"""What both models share: a pretrained encoder, and checkpoints that carry their code."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .batches import usable_threads
from .configuration_extraction import ExtractionConfig
from .integrity import check_loading, check_weights, vocabulary_digest
from .pipeline_extraction import ExtractionPipeline


@dataclass
class ExtractionOutput(ModelOutput):
    """`logits` is the table, (window, channel, row, column), laid out as `tables.py` describes."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class HeadModule(nn.Module):
    """A module that starts its own parameters. transformers asks it to, unless they come from a checkpoint.

    A parameter that belongs to labels has them on its first axis, so that labels can be added to a trained model.
    """

    def start_parameters(self) -> None:
        raise NotImplementedError


class ExtractionModel(PreTrainedModel):
    """An encoder with a head on it. Everything outside `self.encoder` is the head."""

    config: ExtractionConfig
    config_class: type[ExtractionConfig]
    # Importing the pipeline here also makes every save copy its code.
    pipeline_class = ExtractionPipeline
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = False  # the loss is a mean over windows
    _supports_sdpa = True
    # The `dtype` that `from_pretrained` was given, which a pipeline then keeps to.
    requested_dtype: Any = None
    # Set on a pipeline's own copy, which need not compute what no answer depends on.
    gives_only_logits = False

    def __init__(self, config: ExtractionConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        if encoder is None:
            encoder = AutoModel.from_config(config.build_encoder_config(), trust_remote_code=False)
        if getattr(encoder, "pooler", None) is not None:
            encoder.pooler = None
        self.encoder: Any = encoder
        self.hidden_size: int = encoder.config.hidden_size
        self.dropout = nn.Dropout(config.dropout)

    @classmethod
    def from_encoder(cls, encoder: Any, tokenizer: Any, **settings: Any) -> Self:
        """Put a new head on a pretrained encoder, or one given by name. `settings` are config fields."""
        encoder = pretrained_encoder(encoder)
        config = cls.config_class(
            encoder_config=encoder.config,
            entity_labels=tokenizer.entity_labels,
            relation_labels=tokenizer.relation_labels,
            **{f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "bos", "eos")},
            **{**settings, "vocabulary_digest": vocabulary_digest(tokenizer)},
        )
        return cls(config, encoder)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load as transformers does, but refuse weights that are damaged or that do not fit the config.

        With `ignore_mismatched_sizes=True`, the latter start at random.
        """
        source, wants_report = pretrained_model_name_or_path, kwargs.get("output_loading_info")
        reporting = {**kwargs, "output_loading_info": True, "ignore_mismatched_sizes": True}
        with usable_threads():
            try:
                loaded: Any = super().from_pretrained(source, *args, **reporting)
            except SafetensorError as error:
                raise ValueError(
                    f"{source}: model.safetensors is damaged, cut short, or only a Git LFS pointer ({error}). "
                    "Download or copy it again."
                ) from error
            model, report = loaded
            if not kwargs.get("ignore_mismatched_sizes"):
                check_loading(report, source)
            check_weights(model, source)
        model.requested_dtype = kwargs.get("dtype") or kwargs.get("torch_dtype")
        return (model, report) if wants_report else model

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("push_to_hub"):
            check_weights(self, "The model to push")
        # The original format renames some encoders' weights, which the Trainer then fails to restore.
        super().save_pretrained(*args, **{**kwargs, "save_original_format": False})

    def push_to_hub(self, *args: Any, **kwargs: Any) -> Any:
        check_weights(self, "The model to push")
        return super().push_to_hub(*args, **kwargs)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, HeadModule):
            module.start_parameters()
        elif isinstance(module, nn.Linear):
            init.normal_(module.weight, std=0.02)
            init.zeros_(module.bias)
        elif isinstance(module, nn.LayerNorm):
            init.ones_(module.weight)
            init.zeros_(module.bias)


def pretrained_encoder(encoder: Any) -> Any:
    if isinstance(encoder, PreTrainedModel):
        return encoder
    return AutoModel.from_pretrained(encoder, dtype=torch.float32, trust_remote_code=False)


def pool(states: Tensor, index: Tensor, size: int, reduce: str) -> Tensor:
    """Reduce (batch, token, hidden) to (batch, size, hidden) by each token's `index`, skipping those at -1."""
    slots = (index + 1)[..., None].expand_as(states)
    pooled = states.new_zeros(len(states), size + 1, states.shape[-1])
    return pooled.scatter_reduce(1, slots, states, reduce, include_self=False)[:, 1:]


def word_mask(word_index: Tensor) -> Tensor:
    """Return (batch, word): which words of the padded batch are real."""
    counts = word_index.amax(1) + 1
    return torch.arange(max(int(counts.max()), 1), device=counts.device) < counts[:, None]
