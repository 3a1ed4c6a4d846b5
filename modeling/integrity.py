"""Checks that the weights, the config and the tokenizer are sound, and belong together."""

import hashlib
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

# A download that was cut off can leave zeros. No trained matrix has a run of twice this many.
_ZERO_RUN = 1 << 17
_TOKENS_SAMPLED = 2000
# An encoder may have spare embeddings, but not many.
_LEAST_SHARE_OF_EMBEDDINGS = 0.8


def check_loading(report: Mapping[str, Any], source: object) -> None:
    """Refuse a model of which transformers has started any part at random, or has dropped any."""
    mismatched = [entry if isinstance(entry, str) else entry[0] for entry in report["mismatched_keys"]]
    for names, fault in (
        (report["missing_keys"], "lacks {} of the model's weights"),
        (mismatched, "has {} weights of other sizes than the model's"),
        (report["unexpected_keys"], "has {} weights that the model has no place for"),
    ):
        if names:
            raise ValueError(
                f"{source}: model.safetensors {fault.format(len(names))}, such as {min(names)}, so it disagrees with "
                "config.json. Restore both files from one copy of the checkpoint."
            )


@torch.no_grad()
def check_weights(model: Any, source: object) -> None:
    """Refuse weights that are not numbers, or that are zero where no training leaves them so."""
    for name, module in model.named_modules():
        for part, weight in module.named_parameters(recurse=False):
            if weight.is_meta or not weight.is_floating_point() or not weight.numel():
                continue
            peaks = _peaks(weight)
            is_zero = part == "weight" and not peaks.all() and not _may_be_zero(module, model)
            if is_zero or not peaks.isfinite().all():
                fault = "is filled with zeros" if is_zero else "holds values that are not numbers (NaN or infinity)"
                raise ValueError(
                    f"{source}: the weights in model.safetensors are damaged: {name}.{part} {fault}. "
                    "Download or copy the file again, or train again."
                )


def _peaks(weight: Tensor) -> Tensor:
    """Return the largest size in each stretch of the weights, or NaN."""
    runs = weight.flatten().tensor_split(max(weight.numel() // _ZERO_RUN, 1))
    return torch.stack([torch.stack(run.aminmax()) for run in runs]).abs().amax(1)


def _may_be_zero(module: nn.Module, model: Any) -> bool:
    # RoBERTa's one token type is zero, and so is the weight of a norm that adds 1 to it.
    if isinstance(module, nn.Embedding):
        return module is not model.get_input_embeddings()
    is_other_norm = module.weight.ndim == 1 and not isinstance(module, nn.LayerNorm)
    return is_other_norm or getattr(module, "starts_at_zero", False)


def vocabulary_digest(tokenizer: Any) -> str:
    """Tokens that a user adds later are left out."""
    backend = tokenizer.backend_tokenizer
    size = backend.get_vocab_size(with_added_tokens=False)
    sample = [backend.id_to_token(index) for index in range(0, size, size // _TOKENS_SAMPLED + 1)]
    return hashlib.sha256(ascii([size, sample]).encode()).hexdigest()[:16]


def check_tokenizer(model: Any, tokenizer: Any) -> None:
    config = model.config
    for name in ("entity_labels", "relation_labels", "has_markers", "one_pass"):
        if getattr(tokenizer, name, None) != getattr(config, name, None):
            fault = " was made for another table than" if name == "has_markers" else f"'s {name} differ from"
            raise ValueError(
                f"The tokenizer{fault} the model's: tokenizer_config.json disagrees with config.json. "
                "Load both from one checkpoint."
            )
    tokens, embeddings = len(tokenizer), model.get_input_embeddings().weight.shape[0]
    if config.vocabulary_digest is None:
        fits = tokens >= _LEAST_SHARE_OF_EMBEDDINGS * embeddings and config.pad_token_id in (
            None,
            tokenizer.pad_token_id,
        )
    else:
        fits = config.vocabulary_digest == vocabulary_digest(tokenizer)
    if not fits or tokenizer.vocab_size > embeddings:
        raise ValueError(
            f"tokenizer.json is another encoder's: its {tokens:,} tokens are not those of the model's {embeddings:,} "
            "embeddings. Restore the checkpoint's own tokenizer files."
        )
