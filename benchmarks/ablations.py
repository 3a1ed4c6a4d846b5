"""The papers' ablations. Each swaps a part of a paper's model (`--table single`, `--span_terms mean`) once built."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from hf_wordpair.modeling import modeling_mrc as mrc


class Returning(nn.Module):
    """Stands in for a module, and gives back one of its arguments."""

    def __init__(self, argument: int) -> None:
        super().__init__()
        self.argument = argument

    def forward(self, *arguments: Tensor) -> Tensor:
        return arguments[self.argument]


def no_max_pooling(model: Any) -> None:
    """Word-pair, A: a word is its first token."""

    def keep_first_tokens(_: nn.Module, args: tuple, inputs: dict[str, Tensor]) -> tuple[tuple, dict[str, Tensor]]:
        words = inputs["word_index"]
        return args, {**inputs, "word_index": words.masked_fill(words == words.roll(1, dims=1), -1)}

    model.register_forward_pre_hook(keep_first_tokens, with_kwargs=True)


def no_table_attention(model: Any) -> None:
    """Word-pair, B and C: no biaffine table, and no fusion with it."""
    for unit in model.units:
        unit.table, unit.fusion = Returning(0), Returning(1)


def no_sequence_module(model: Any) -> None:
    """Word-pair, D: the fused states go on as they are."""
    for unit in model.units:
        unit.sequence = Returning(0)


class ConcatenatingPointer(nn.Module):
    """One layer over a token's state and the query's, side by side."""

    def __init__(self, hidden_size: int, labels: int) -> None:
        super().__init__()
        self.compression = mrc.Compression(2 * hidden_size, labels, mrc.POINTER_START_BIAS)
        self.compression.start_parameters()

    def forward(self, queried: mrc.QueriedText) -> Tensor:
        both = torch.cat(torch.broadcast_tensors(queried.states, queried.summary), dim=-1)
        return mrc.talu(self.compression(both)).squeeze(-1).expand(2, -1, -1, -1)


class EncoderWithoutInteraction(mrc.TwoDimensionalProbabilityEncoder):
    def forward(self, queried: mrc.QueriedText) -> Tensor:
        h_g, h_2d = queried.project(self.gate), queried.project(self.plane)
        return sum(map(mrc.talu, (mrc.attend(h_2d, h_2d), self.rows(h_g), self.columns(h_g).mT))) / 3


def no_interactive_attention(model: Any) -> None:
    """MRC-I2DP: no gate, and no attention between the query and the text."""
    labels = len(model.config.entity_labels) if model.config.one_pass else 1
    model.start_pointer, model.end_pointer = (ConcatenatingPointer(model.hidden_size, labels) for _ in range(2))
    model.span_encoder.__class__ = EncoderWithoutInteraction


def no_2d_encoding(model: Any) -> None:
    """MRC-I2DP: the pointers alone, with each start matched to the nearest end."""

    def match(_: nn.Module, args: tuple, inputs: dict[str, Tensor], output: mrc.MRCI2DPOutput) -> mrc.MRCI2DPOutput:
        is_word = mrc.word_mask(inputs["word_index"])[:: len(inputs["word_index"]) // len(output.logits), None]
        starts, ends = output.start_probabilities, output.end_probabilities * is_word
        spans = torch.minimum(starts[..., None], ends[..., None, :]).triu()
        passed = spans > model.config.pointer_threshold
        output.logits = spans.logit(1e-6).masked_fill(~passed | (passed.cumsum(-1) > 1), mrc.MASKED)
        return output

    model.config.span_loss_weight = 0.0
    model.register_forward_hook(match, with_kwargs=True)


ABLATIONS: dict[str, Callable[[Any], None]] = {
    swap.__name__: swap
    for swap in (no_max_pooling, no_table_attention, no_sequence_module, no_interactive_attention, no_2d_encoding)
}
