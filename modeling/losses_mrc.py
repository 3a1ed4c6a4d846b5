"""The losses of MRC-I2DP (arXiv 2108.06444): for the pointers and for the spans, under each of its `span_terms`."""

import torch
from torch import Tensor

from .table_heads import sparse_loss
from .tables import MASKED

EPSILON = 1e-6


def mean_losses(
    start_terms: Tensor,
    end_terms: Tensor,
    spans: Tensor,
    may_start: Tensor,
    may_end: Tensor,
    is_word: Tensor,
    gold: Tensor,
) -> tuple[Tensor, Tensor]:
    """The paper's losses for pointers and for spans: means over each window's cells (Eq. 20).

    Gold starts and ends always pass the mask, or spans would get no signal until the pointers work.
    """
    pointers = pointer_losses(start_terms, end_terms, is_word, gold) / (gold.shape[1] * is_word.sum(1)).clamp(min=1)
    mask = span_mask(may_start | (gold > 0).any(-1), may_end | (gold > 0).any(-2), is_word)
    return pointers.mean(), (cross_entropy(spans, gold, mask) / mask.flatten(1).sum(1).clamp(min=1)).mean()


def summed_losses(
    start_terms: Tensor, end_terms: Tensor, logits: Tensor, is_word: Tensor, gold: Tensor
) -> tuple[Tensor, Tensor]:
    """Sums over each window, in which few answers are not drowned by many empty cells. Every span is trained."""
    words = is_word[:, None]
    pairs = sparse_loss(logits.masked_fill(~span_mask(words, words, is_word), MASKED), gold) / len(gold)
    return pointer_losses(start_terms, end_terms, is_word, gold).mean(), pairs


def pointer_losses(start_terms: Tensor, end_terms: Tensor, is_word: Tensor, gold: Tensor) -> Tensor:
    """Each term that is given of a pointer has its own cross-entropy.

    Under that of their mean alone, the weaker term of a rare label gets no gradient, and the label is never found.
    """
    terms = [*((term, gold.amax(-1)) for term in start_terms), *((term, gold.amax(-2)) for term in end_terms)]
    return torch.stack([cross_entropy(term, marked, is_word[:, None]) for term, marked in terms]).mean(0)


def span_mask(may_start: Tensor, may_end: Tensor, is_word: Tensor) -> Tensor:
    """The pointer mask (Eq. 16-18) and the triangle mask."""
    return (may_start[..., None] & (may_end & is_word[:, None])[..., None, :]).triu()


def cross_entropy(probabilities: Tensor, gold: Tensor, mask: Tensor) -> Tensor:
    """For each window, the sum over its cells that pass the mask."""
    logs = torch.lerp(
        (1 - probabilities + EPSILON).log(), (probabilities + EPSILON).log(), gold.to(probabilities.dtype)
    )
    return (-logs * mask).flatten(1).sum(1)
