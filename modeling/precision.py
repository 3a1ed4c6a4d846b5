"""A copy of a model for extraction, in the number format and the layout that the hardware does best."""

import copy
import os

import torch
from torch import Tensor, nn

PRECISIONS = ("auto", "float32", "bfloat16", "float16")
_TYPICAL_ROWS = 512


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out for oneDNN once, and not on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_ROWS)
        self.applies_gelu = False

    def forward(self, states: Tensor) -> Tensor:
        activation, approximation = ("gelu", "none") if self.applies_gelu else ("none", "")
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, activation, [], approximation)


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # A private function of torch, which a checkpoint's code must outlive.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def limit_kernel_cache() -> None:
    """oneDNN keeps code for 1,024 shapes, which doubles memory and saves no time. It reads these at first use."""
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "64")


def inference_copy(model: nn.Module, precision: str) -> nn.Module:
    """Cast the weights once, leaving the caller's model as it is. `"float32"` shares them, and runs stock code."""
    device = next(model.parameters()).device
    dtype = _choose_dtype(precision, device)
    limit_kernel_cache()
    cast = {id(weight): nn.Parameter(weight.detach().to(dtype), requires_grad=False) for weight in model.parameters()}
    fast = copy.deepcopy(model, memo=cast).eval()
    vars(fast).pop("forward", None)  # Accelerate's autocast wrapper, on a model that is being trained
    if device.type == "cpu" and precision != "float32" and dtype == _choose_dtype("auto", device) and _can_pack():
        _pack(fast)
    return fast


def _choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.")
    if precision != "auto":
        return getattr(torch, precision)
    if has_native_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def _can_pack() -> bool:
    # These operators serve torch's own compiler. A checkpoint's code must outlive them.
    has_operators = all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
    return has_operators and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def _pack(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Linear:
                setattr(module, name, PackedLinear(child))
        # BERT and its kin name their feed-forward layer so, and apply nothing but these two in it.
        activation = type(getattr(module, "intermediate_act_fn", None)).__name__
        if activation == "GELUActivation" and isinstance(dense := getattr(module, "dense", None), PackedLinear):
            dense.applies_gelu, module.intermediate_act_fn = True, nn.Identity()
