"""MRC-I2DP: nested entities by reading comprehension. Equation numbers are those of arXiv 2108.06444."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .configuration_mrc import MRCI2DPConfig
from .modeling_extraction import ExtractionModel, ExtractionOutput, HeadModule, pool, word_mask
from .tables import MASKED

# Few tokens start or end an entity, so each pointer starts out saying so.
POINTER_START_BIAS = -2.0
_EPSILON = 1e-6


@dataclass
class MRCI2DPOutput(ExtractionOutput):
    """Probabilities for each (window, label, word), and for each pair of words before the masks."""

    start_probabilities: Tensor | None = None
    end_probabilities: Tensor | None = None
    span_probabilities: Tensor | None = None


class Reading(NamedTuple):
    """The text as read for each query. The label axis of `states` has size 1 where all queries shared a pass."""

    states: Tensor  # h: (window, label, token, hidden)
    summary: Tensor  # h_cls: (window, label, 1, hidden)
    scale: Tensor | None = None
    shift: Tensor | None = None

    def project(self, linear: nn.Module) -> Tensor:
        """gelu(W h + b) (Eq. 4, 8, 9). A shared pass is projected once, then scaled and shifted for each query."""
        projected = linear(self.states)
        if self.scale is not None and self.shift is not None:
            projected = torch.addcmul(self.shift, projected, self.scale)
        return functional.gelu(projected)


def talu(scores: Tensor) -> Tensor:
    """eˣ / (eˣ + e⁻ˣ) (Eq. 6)."""
    return torch.sigmoid(2 * scores.float())


def attend(rows: Tensor, columns: Tensor) -> Tensor:
    """TaLU of dot products. They are divided by √d, which the paper omits: unscaled, they saturate it."""
    return talu(rows @ columns.mT * rows.shape[-1] ** -0.5)


class Compression(HeadModule):
    """talu(v · h + b) (Eq. 7, 14, 15), with a `v` for each label or one for all."""

    def __init__(self, hidden_size: int, vectors: int, start_bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(vectors, hidden_size, 1))
        self.bias = nn.Parameter(torch.empty(vectors, 1, 1))
        self.start_bias = start_bias

    def start_parameters(self) -> None:
        init.normal_(self.weight, std=0.02)
        init.constant_(self.bias, self.start_bias)

    def forward(self, states: Tensor) -> Tensor:
        return talu(states @ self.weight + self.bias)  # (window, label, token, 1)


class Pointer(nn.Module):
    """Two probabilities that each token starts, or ends, an answer (Eq. 4-7). The pointer is their mean."""

    def __init__(self, hidden_size: int, vectors: int) -> None:
        super().__init__()
        self.linear = nn.Linear(hidden_size, hidden_size)
        self.compression = Compression(hidden_size, vectors, POINTER_START_BIAS)

    def forward(self, reading: Reading) -> Tensor:
        interaction = attend(reading.project(self.linear), reading.summary)
        return torch.stack([interaction, self.compression(reading.states)]).squeeze(-1)


class TwoDimensionalProbabilityEncoder(nn.Module):
    """The 2DP encoder: the probability that each pair of tokens starts and ends one answer (Eq. 8-15)."""

    def __init__(self, hidden_size: int, vectors: int) -> None:
        super().__init__()
        self.gate = nn.Linear(hidden_size, hidden_size)
        self.plane = nn.Linear(hidden_size, hidden_size)
        self.rows = Compression(hidden_size, vectors)
        self.columns = Compression(hidden_size, vectors)

    def forward(self, reading: Reading) -> Tensor:
        h_g, h_2d = reading.project(self.gate), reading.project(self.plane)
        h_f = torch.lerp(h_2d, reading.states.to(h_2d.dtype), h_g.sigmoid())
        m_h = attend(h_g + h_2d, reading.summary)
        return (attend(h_2d, h_f) + (m_h + m_h.mT) / 2 + self.rows(h_g) + self.columns(h_g).mT) / 4


class QueryCondition(nn.Module):
    """Tells the labels apart after a shared pass, by the mean state of each one's query."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.scale = nn.Linear(hidden_size, hidden_size)
        self.shift = nn.Linear(hidden_size, hidden_size)

    def forward(self, states: Tensor, queries: Tensor) -> Reading:
        queries = queries[:, :, None]
        return Reading(states[:, None], queries, 1 + self.scale(queries), self.shift(queries))


class MRCI2DPForEntityExtraction(ExtractionModel):
    """Answers one query for each entity label with any number of spans, which may nest."""

    config: MRCI2DPConfig
    config_class = MRCI2DPConfig

    def __init__(self, config: MRCI2DPConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        vectors = len(config.entity_labels) if config.one_pass else 1
        self.condition = QueryCondition(self.hidden_size) if config.one_pass else None
        self.start_pointer = Pointer(self.hidden_size, vectors)
        self.end_pointer = Pointer(self.hidden_size, vectors)
        self.span_encoder = TwoDimensionalProbabilityEncoder(self.hidden_size, vectors)
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: Any, tokenizer: Any, **settings: Any) -> Self:
        return super().from_encoder(encoder, tokenizer, **{**settings, "one_pass": tokenizer.one_pass})

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_index: Tensor,
        query_index: Tensor,
        labels: Tensor | None = None,
    ) -> MRCI2DPOutput:
        embeddings = self.get_input_embeddings()(input_ids)
        tokens = self.dropout(self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0])
        reading, word_index = self._read(tokens, word_index, query_index)

        # The word-boundary mask: only a word's first token can start a span, and only its last can end one.
        real = word_mask(word_index)
        places = torch.arange(word_index.shape[1], device=tokens.device).expand_as(word_index)[..., None]
        firsts, lasts = (pool(places, word_index, real.shape[1], edge).mT for edge in ("amin", "amax"))
        start_terms = self.start_pointer(reading).take_along_dim(firsts[None], -1)  # (2, window, label, word)
        end_terms = self.end_pointer(reading).take_along_dim(lasts[None], -1)
        starts, ends = start_terms.mean(0), end_terms.mean(0)
        spans = self.span_encoder(reading).take_along_dim(firsts[..., None], -2).take_along_dim(lasts[:, None], -1)

        may_start, may_end = starts > self.config.pointer_threshold, ends > self.config.pointer_threshold
        loss = None if labels is None else self._loss(start_terms, end_terms, spans, may_start, may_end, real, labels)
        mask = span_mask(may_start, may_end, real)
        if self.config.max_span_pieces is not None:  # Eq. 21
            mask &= lasts[:, None] - firsts[..., None] <= self.config.max_span_pieces
        mask &= ~outbid(spans * mask)
        return MRCI2DPOutput(loss, spans.logit(_EPSILON).masked_fill(~mask, MASKED), starts, ends, spans)

    def _read(self, tokens: Tensor, word_index: Tensor, query_index: Tensor) -> tuple[Reading, Tensor]:
        """Cut the text's tokens out of each row, and return them with the word of each: (window, token)."""
        count = len(self.config.entity_labels)
        is_text = word_index >= 0
        offsets = torch.arange(max(int(is_text.sum(1).max()), 1), device=tokens.device)
        places = (is_text.int().argmax(1, keepdim=True) + offsets).clamp(max=tokens.shape[1] - 1)
        states = tokens[torch.arange(len(tokens), device=tokens.device)[:, None], places]
        word_index = word_index.gather(1, places)
        if self.condition is not None:
            return self.condition(states, pool(tokens, query_index, count, "mean")), word_index
        return Reading(states.unflatten(0, (-1, count)), tokens[:, :1].unflatten(0, (-1, count))), word_index[::count]

    def _loss(
        self,
        start_terms: Tensor,
        end_terms: Tensor,
        spans: Tensor,
        may_start: Tensor,
        may_end: Tensor,
        real: Tensor,
        gold: Tensor,
    ) -> Tensor:
        """Eq. 19, with two repairs.

        Gold starts and ends always pass the mask, or spans would get no signal until the pointers work.
        Each of a pointer's two terms has its own cross-entropy. Under that of their mean, the weaker term of a
        rare label gets no gradient, so the mean never passes one half and the label is never found.
        """
        gold_starts, gold_ends = gold.any(-1), gold.any(-2)
        words = real[:, None].expand_as(gold_starts)
        terms = [*((term, gold_starts) for term in start_terms), *((term, gold_ends) for term in end_terms)]
        pointers = sum(masked_cross_entropy(term, marked, words) for term, marked in terms) / 2
        pairs = masked_cross_entropy(spans, gold, span_mask(may_start | gold_starts, may_end | gold_ends, real))
        return (1 - self.config.span_loss_weight) / 2 * pointers + self.config.span_loss_weight * pairs


def span_mask(may_start: Tensor, may_end: Tensor, real: Tensor) -> Tensor:
    """The pointer mask (Eq. 16-18) and the triangle mask."""
    return (may_start[..., None] & (may_end & real[:, None])[..., None, :]).triu()


def outbid(spans: Tensor) -> Tensor:
    """Find the spans that only join one answer's start to another's end.

    Three of the 2DP encoder's four terms see just a start or an end, so such a span can score up to three quarters.
    It is known by having a better span both in its row and in its column.
    """
    return (spans <= 0.75) & (spans < spans.amax(-1, keepdim=True)) & (spans < spans.amax(-2, keepdim=True))


def masked_cross_entropy(probabilities: Tensor, gold: Tensor, mask: Tensor) -> Tensor:
    """Eq. 20 over each window's cells that pass the mask, averaged over the windows."""
    losses = -(torch.where(gold, probabilities, 1 - probabilities) + _EPSILON).log() * mask
    return (losses.flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)).mean()


MRCI2DPForEntityExtraction.register_for_auto_class("AutoModel")
