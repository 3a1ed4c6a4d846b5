"""A copy of a model for extraction, in the number format that the hardware does best."""

import copy

import torch
from torch import nn

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.")
    if precision != "auto":
        return getattr(torch, precision)
    if has_native_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def inference_copy(model: nn.Module, dtype: torch.dtype) -> nn.Module:
    """Cast the weights once, leaving the caller's model as it is. Weights that need no cast are shared."""
    cast = {id(weight): nn.Parameter(weight.detach().to(dtype), requires_grad=False) for weight in model.parameters()}
    fast = copy.deepcopy(model, memo=cast).eval()
    vars(fast).pop("forward", None)  # Accelerate's autocast wrapper, on a model that is being trained
    return fast
