"""A quicker training step on a processor, where torch's dropout and fused attention are slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from hf_wordpair.modeling.modeling_extraction import ExtractionModel

_DRAWS = 2**16


def drop_out(states: Tensor, share: float) -> Tensor:
    """Dropout that takes four draws from each random number. torch's own takes one."""
    count = states.numel()
    numbers = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    kept = numbers.view(torch.int16)[:count].view(states.shape).ge_(round(share * _DRAWS) - _DRAWS // 2)
    return states * kept.to(states.dtype) / (1 - share)


@contextmanager
def quick_step(model: ExtractionModel) -> Iterator[None]:
    dropouts = [module for module in model.modules() if type(module) is nn.Dropout and 0 < module.p < 0.99]
    attention = model.encoder.config._attn_implementation
    for dropout in dropouts:
        vars(dropout)["forward"] = partial(drop_out, share=dropout.p)
    model.encoder.config._attn_implementation = "eager" if attention == "sdpa" else attention
    try:
        yield
    finally:
        model.encoder.config._attn_implementation = attention
        for dropout in dropouts:
            del dropout.forward
