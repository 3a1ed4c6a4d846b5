"""A copy of a model for extraction, in the number format and the layout that the hardware does best.

The fast paths rest on private parts of torch. A checkpoint's code must outlive those, so each falls back to stock code.
"""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .int8 import int8_layers

PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")
_TYPICAL_ROWS = 512
_VALUES_WATCHED = 16


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out for oneDNN once, and not on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.packed: Tensor | None = None
        self.applies_gelu = False
        with suppress(Exception):
            self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_ROWS)

    def forward(self, states: Tensor) -> Tensor:
        if (packed := self.packed) is not None:
            activation, approximation = ("gelu", "none") if self.applies_gelu else ("none", "")
            try:
                return torch.ops.mkldnn._linear_pointwise(states, packed, self.bias, activation, [], approximation)
            except Exception:
                self.packed = None
        states = functional.linear(states, self.weight, self.bias)
        return functional.gelu(states) if self.applies_gelu else states


class WeightWatch:
    """Tells, quickly enough for every call, whether a model's weights have changed since it was made.

    torch counts the writes to a tensor, but not those through `.data`, so a few values of each are compared too.
    """

    def __init__(self, model: nn.Module) -> None:
        self._model, self._weights = model, list(model.parameters())
        # A module keeps its weights and its children in dictionaries, which are far quicker to compare than to walk.
        self._parts = [
            part for module in model.modules() for part in vars(module).values() if type(part) is dict and part
        ]
        self._parts_then = list(map(dict, self._parts))
        self._marks_then = self._marks()
        self._samples = [weight.detach().flatten()[weight.numel() // 2 :][:_VALUES_WATCHED] for weight in self._weights]
        self._samples_then = torch.cat(self._samples)

    def sees_change(self, model: nn.Module) -> bool:
        try:
            has_same_parts = model is self._model and self._parts == self._parts_then
        except RuntimeError:  # two different tensors were compared
            return True
        return not (
            has_same_parts and self._marks() == self._marks_then and torch.cat(self._samples).equal(self._samples_then)
        )

    def _marks(self) -> list[int]:
        marks = list(map(Tensor.data_ptr, self._weights))
        with suppress(Exception):
            marks += [weight._version for weight in self._weights]
        return marks


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    with suppress(Exception):
        is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return is_native and torch.ops.mkldnn._is_mkldnn_bf16_supported()  # false if oneDNN is told not to use it
    with suppress(Exception):  # the public way, in later releases
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return False


def inference_copy(model: Any, precision: str, sample: Callable[[], dict[str, Tensor]] | None = None) -> nn.Module:
    """Cast the weights once, leaving the caller's model as it is. `"float32"` shares them, and runs stock code.

    int8 needs a `sample` of the encoder's inputs.
    """
    device = next(model.parameters()).device
    dtype = _choose_dtype(precision, device)
    is_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    layers: dict[nn.Module, nn.Module] = {}
    if is_x86 and sample and (precision == "int8" or (precision == "auto" and dtype == torch.float32)):
        with suppress(Exception):
            layers = int8_layers(model.encoder, sample(), dtype)
    if precision == "int8" and not layers:
        raise ValueError("int8 needs an x86 processor, and an encoder whose states it keeps. Use the precision 'auto'.")
    swapped: dict[int, Any] = {id(linear): layer for linear, layer in layers.items()}
    unused = {weight for linear in layers for weight in linear.parameters()}
    for weight in set(model.parameters()) - unused:
        swapped[id(weight)] = nn.Parameter(weight.detach().to(dtype), requires_grad=False)
    fast = copy.deepcopy(model, memo=swapped).eval()
    vars(fast).pop("forward", None)  # Accelerate's autocast wrapper, on a model that is being trained
    if is_x86 and precision != "float32" and dtype == _choose_dtype("auto", device):
        _pack(fast)
    return fast


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.")


def _choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision not in ("auto", "int8"):
        return getattr(torch, precision)
    if has_native_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def _pack(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Linear:
                setattr(module, name, PackedLinear(child))
        # BERT and its kin name their feed-forward layer so, and apply nothing but these two in it.
        activation = type(getattr(module, "intermediate_act_fn", None)).__name__
        if activation == "GELUActivation" and isinstance(dense := getattr(module, "dense", None), PackedLinear):
            dense.applies_gelu, module.intermediate_act_fn = True, nn.Identity()
