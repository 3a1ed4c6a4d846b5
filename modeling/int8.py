"""An encoder in int8, made as it is loaded, for x86 processors.

A transformer's few huge values would flatten the rest. Some lie in the same features of every token, so part of their
size is moved into the weights (SmoothQuant). Others lie in a few tokens, so each token is scaled by itself.
"""

import copy
from functools import cache

import torch
from torch import Tensor, nn

# It shows which features are large, and whether int8 keeps the states. Those hardly depend on the subject.
SAMPLE = (
    "On 3 May 2019, Dr. Mara Voss (54) left Norvia Labs in Oslo; she now advises the U.N. on water.",
    "After 20 mg of methotrexate, the patient had a severe rash, and the model's error fell by 7.5%.",
)
MIN_SIMILARITY = 0.99
# In narrower layers, scaling costs more than int8 saves.
LEAST_WIDTH = 256
_TYPICAL_ROWS = 512


class Int8Linear(nn.Module):
    """`peaks` is the largest size that each of the input's features was seen to have."""

    def __init__(self, linear: nn.Linear, peaks: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        weight = linear.weight.detach().float()
        factors = _raised(weight.abs().amax(0), 0.1) / _raised(peaks.float(), 1.0)
        self.shrink = factors.sqrt().bfloat16().to(dtype)  # exact in every format
        weight = weight / self.shrink.float()
        steps = weight.abs().amax(1).clamp(min=1e-12) / (64 if products_overflow() else 127)
        self.packed = _pack(weight.div_(steps[:, None]).round_())
        self.steps = steps
        self.bias = (torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()).to(dtype)

    def forward(self, states: Tensor) -> Tensor:
        states = states * self.shrink
        step = states.abs().amax(-1, keepdim=True).clamp_(min=1e-6) / 126  # room for bfloat16's rounding
        # oneDNN is quick only on unsigned inputs, and torch only in casting to signed ones.
        unsigned = states.div_(step).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        product = _multiply(unsigned, self.packed, self.steps, states.dtype)
        return torch.addcmul(self.bias, product, step, out=product)


@torch.no_grad()
def int8_layers(encoder: nn.Module, sample: dict[str, Tensor], dtype: torch.dtype) -> dict[nn.Module, nn.Module]:
    """Return what takes the place of each wide linear layer, or nothing if the sample's states would change."""
    probe = copy.deepcopy(encoder, memo={id(weight): weight for weight in encoder.parameters()}).eval()
    originals = dict(zip(probe.modules(), encoder.modules(), strict=True))
    wide = [each for each in originals if type(each) is nn.Linear and min(each.weight.shape) >= LEAST_WIDTH]
    if not wide:
        return {}
    peaks: dict[nn.Module, Tensor] = {}

    def note_peaks(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        seen = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[linear] = peaks.get(linear, seen).maximum(seen)  # ALBERT uses each layer many times

    for linear in wide:
        linear.register_forward_pre_hook(note_peaks)
    exact = probe(**sample)[0]
    layers = {each: Int8Linear(each, peaks[each], exact.dtype) for each in wide if each in peaks}
    for linear, layer in layers.items():
        vars(linear)["forward"] = layer.forward
    similarity = torch.cosine_similarity(exact, probe(**sample)[0], dim=-1)[sample["attention_mask"].bool()].mean()
    for layer in layers.values():
        layer.shrink, layer.bias = layer.shrink.to(dtype), layer.bias.to(dtype)
    return {originals[linear]: layer for linear, layer in layers.items()} if similarity >= MIN_SIMILARITY else {}


def _raised(sizes: Tensor, share_of_median: float) -> Tensor:
    return sizes.clamp(min=max(share_of_median * float(sizes.median()), 1e-6))


@cache
def products_overflow() -> bool:
    """Without VNNI, a processor adds pairs of products in 16 bits, which the largest would overflow."""
    largest = torch.full((64, 64), 255, dtype=torch.uint8)
    product = _multiply(largest, _pack(torch.full((64, 64), 127)), torch.ones(64), torch.float32)
    return bool(product[0, 0] != 64 * 127 * 127)


def _pack(weight: Tensor) -> Tensor:
    return torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), [_TYPICAL_ROWS, weight.shape[1]])


def _multiply(unsigned: Tensor, packed: Tensor, steps: Tensor, dtype: torch.dtype) -> Tensor:
    zeros = torch.zeros(len(steps), dtype=torch.long)
    return torch.ops.onednn.qlinear_pointwise(
        unsigned, 1.0, 128, packed, steps, zeros, None, 1.0, 0, dtype, "none", [], ""
    )
