"""MRC-I2DP: nested entities by reading comprehension. Equation numbers are those of arXiv 2108.06444."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .configuration_mrc import MRCI2DPConfig
from .losses_mrc import EPSILON, mean_losses, span_mask, summed_losses
from .modeling_extraction import ExtractionModel, ExtractionOutput, HeadModule, pool, pretrained_encoder, word_mask
from .table_heads import DISTANCES, START_BIAS, distance_steps, rotate
from .tables import MASKED

# Few tokens start or end an entity, so each pointer starts out saying so.
POINTER_START_BIAS = -2.0
# Adam moves a weight by about the learning rate, so scaled terms reach large logits in fewer steps.
TERM_GAIN, LENGTH_GAIN = 2.0, 10.0
ROTARY_SIZE = 64


@dataclass
class MRCI2DPOutput(ExtractionOutput):
    """Probabilities for each (window, label, word), and for each pair of words before the masks."""

    start_probabilities: Tensor | None = None
    end_probabilities: Tensor | None = None
    span_probabilities: Tensor | None = None


class QueriedText(NamedTuple):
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
    """Dot products divided by √d, which the paper omits: unscaled, they saturate TaLU."""
    return rows @ columns.mT * rows.shape[-1] ** -0.5


def with_positions(states: Tensor) -> Tensor:
    """Give the first features rotary positions, and leave the rest to match at any distance."""
    turned = rotate(states[..., :ROTARY_SIZE].float()).to(states.dtype)
    return torch.cat([turned, states[..., ROTARY_SIZE:]], dim=-1)


class Compression(HeadModule):
    """v · h + b (Eq. 7, 14, 15), with a `v` for each label or one for all."""

    def __init__(self, hidden_size: int, vectors: int, start_bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(vectors, hidden_size, 1))
        self.bias = nn.Parameter(torch.empty(vectors, 1, 1))
        self.start_bias = start_bias

    def start_parameters(self) -> None:
        init.normal_(self.weight, std=0.02)
        init.constant_(self.bias, self.start_bias)

    def forward(self, states: Tensor) -> Tensor:
        return states @ self.weight + self.bias  # (window, label, token, 1)


class Pointer(nn.Module):
    """Two probabilities that each token starts, or ends, an answer (Eq. 4-7). The pointer is their mean."""

    def __init__(self, hidden_size: int, vectors: int) -> None:
        super().__init__()
        self.linear = nn.Linear(hidden_size, hidden_size)
        self.compression = Compression(hidden_size, vectors, POINTER_START_BIAS)

    def forward(self, queried: QueriedText) -> Tensor:
        interaction = attend(queried.project(self.linear), queried.summary)
        return torch.stack([talu(interaction), talu(self.compression(queried.states))]).squeeze(-1)


class TwoDimensionalProbabilityEncoder(nn.Module):
    """The 2DP encoder: the probability that each pair of tokens starts and ends one answer (Eq. 8-15)."""

    def __init__(self, hidden_size: int, vectors: int) -> None:
        super().__init__()
        self.gate = nn.Linear(hidden_size, hidden_size)
        self.plane = nn.Linear(hidden_size, hidden_size)
        self.rows = Compression(hidden_size, vectors)
        self.columns = Compression(hidden_size, vectors)

    def forward(self, queried: QueriedText) -> Tensor:
        h_g, h_2d, h_f, m_h = self._parts(queried)
        m_h = talu(m_h)
        return (talu(attend(h_2d, h_f)) + (m_h + m_h.mT) / 2 + talu(self.rows(h_g)) + talu(self.columns(h_g)).mT) / 4

    def _parts(self, queried: QueriedText) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        h_g, h_2d = queried.project(self.gate), queried.project(self.plane)
        h_f = torch.lerp(h_2d, queried.states.to(h_2d.dtype), h_g.sigmoid())
        return h_g, h_2d, h_f, attend(h_g + h_2d, queried.summary)


class SummingEncoder(TwoDimensionalProbabilityEncoder):
    """Adds the same four terms into a logit, so that the one which sees the pair can overrule the others."""

    def forward(self, queried: QueriedText) -> Tensor:
        h_g, h_2d, h_f, m_h = self._parts(queried)
        starts, ends = (m_h.float() / 2 + edge(h_g) for edge in (self.rows, self.columns))
        return TERM_GAIN * (attend(with_positions(h_2d), with_positions(h_f)) + starts + ends.mT) + START_BIAS


class LengthBias(HeadModule):
    """How readily each label's answers run to so many words."""

    starts_at_zero = True

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(labels, len(DISTANCES) + 1))

    def start_parameters(self) -> None:
        init.zeros_(self.weight)

    def forward(self, words: int) -> Tensor:
        return LENGTH_GAIN * self.weight[:, distance_steps(words, self.weight.device).abs()]


class QueryCondition(nn.Module):
    """Tells the labels apart after a shared pass, by the mean state of each one's query."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.scale = nn.Linear(hidden_size, hidden_size)
        self.shift = nn.Linear(hidden_size, hidden_size)

    def forward(self, states: Tensor, queries: Tensor) -> QueriedText:
        queries = queries[:, :, None]
        return QueriedText(states[:, None], queries, 1 + self.scale(queries), self.shift(queries))


class SecondSegment(HeadModule):
    """What `token_type_ids` of 1 add to the text's embeddings. Here it also reaches an exported encoder."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.shift = nn.Parameter(torch.empty(size))

    def start_parameters(self) -> None:
        init.zeros_(self.shift)

    def forward(self, embeddings: Tensor, word_index: Tensor) -> Tensor:
        in_segment = (word_index >= 0).cumsum(1) > 0
        return embeddings + in_segment[..., None] * self.shift.to(embeddings.dtype)


class MRCI2DPForEntityExtraction(ExtractionModel):
    """Answers one query for each entity label with any number of spans, which may nest.

    >>> tokenizer = MRCI2DPTokenizer.from_encoder("FacebookAI/roberta-base", entity_labels=["Person", "Org"])
    >>> model = MRCI2DPForEntityExtraction.from_encoder("FacebookAI/roberta-base", tokenizer)
    """

    config: MRCI2DPConfig
    config_class = MRCI2DPConfig

    def __init__(self, config: MRCI2DPConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        vectors = len(config.entity_labels) if config.one_pass else 1
        self.condition = QueryCondition(self.hidden_size) if config.one_pass else None
        self.segment = SecondSegment(self.encoder.get_input_embeddings().embedding_dim) if config.has_segments else None
        self.start_pointer = Pointer(self.hidden_size, vectors)
        self.end_pointer = Pointer(self.hidden_size, vectors)
        sums = config.span_terms == "sum"
        self.span_encoder = (SummingEncoder if sums else TwoDimensionalProbabilityEncoder)(self.hidden_size, vectors)
        self.lengths = LengthBias(len(config.entity_labels)) if sums else None
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: Any, tokenizer: Any, **settings: Any) -> Self:
        """With a pass for each query, the query and the text are two segments, if the encoder knows segments."""
        encoder = pretrained_encoder(encoder)
        types = getattr(getattr(encoder, "embeddings", None), "token_type_embeddings", None)
        known = [] if types is None else types.weight.detach()
        settings.setdefault("has_segments", not tokenizer.one_pass and len(known) > 1)
        model = super().from_encoder(encoder, tokenizer, **{**settings, "one_pass": tokenizer.one_pass})
        if model.segment is not None:
            model.segment.shift.detach().copy_(known[1] - known[0])
        return model

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_index: Tensor,
        query_index: Tensor,
        labels: Tensor | None = None,
    ) -> MRCI2DPOutput:
        """Score every span of each window, for each label. The pipeline turns the result into records.

        Args:
            input_ids, attention_mask: (row, token). A window has one row, or without `one_pass` one for each label.
            word_index, query_index: (row, token): each token's word, and the label whose query it is in, or -1.
            labels: (window, label, first word, last word), 1 for the gold spans, as `MRCI2DPDataCollator` gives.

        Returns:
            `logits` in the shape of `labels`, the `loss` if those were given, and the probabilities before the masks.

        >>> model(**tokenizer(["Mara Voss runs Norvia Labs."], return_tensors="pt")).logits.shape  # with 3 labels
        torch.Size([1, 3, 6, 6])
        """
        # First, since finding their sizes waits for the device.
        text_places = _text_places(word_index)
        text_words = word_index.gather(1, text_places)[:: 1 if self.config.one_pass else len(self.config.entity_labels)]
        is_word = word_mask(text_words)
        embeddings = self.get_input_embeddings()(input_ids)
        if self.segment is not None:
            embeddings = self.segment(embeddings, word_index)
        tokens = self.dropout(self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0])
        queried = self._read(tokens, text_places, query_index)

        # The word-boundary mask: only a word's first token can start a span, and only its last can end one.
        # As floats, since Apple's MPS reduces no integers.
        places = torch.arange(text_words.shape[1], device=tokens.device).float().expand_as(text_words)[..., None]
        firsts, lasts = (pool(places, text_words, is_word.shape[1], edge).long().mT for edge in ("amin", "amax"))
        spans = self.span_encoder(queried).take_along_dim(firsts[..., None], -2).take_along_dim(lasts[:, None], -1)

        if self.gives_only_logits and labels is None and not self.config.pointer_threshold:  # the pointers bar nothing
            starts = ends = None
            may_start = may_end = is_word[:, None].expand(-1, spans.shape[1], -1)
        else:
            start_terms = self.start_pointer(queried).take_along_dim(firsts[None], -1)  # (2, window, label, word)
            end_terms = self.end_pointer(queried).take_along_dim(lasts[None], -1)
            starts, ends = start_terms.mean(0), end_terms.mean(0)
            may_start, may_end = starts > self.config.pointer_threshold, ends > self.config.pointer_threshold
        mask = span_mask(may_start, may_end, is_word)
        if self.config.max_span_pieces is not None:  # Eq. 21
            mask &= lasts[:, None] - firsts[..., None] <= self.config.max_span_pieces
        if self.lengths is None:
            logits = spans.logit(EPSILON)
            if self.config.drop_spliced:
                mask &= ~spliced_spans(spans * mask)
        else:
            logits = spans + self.lengths(is_word.shape[1])
            spans = logits.sigmoid()

        loss = None
        if labels is not None:
            if self.config.pointer_loss == "mean":
                start_terms, end_terms = start_terms.mean(0, keepdim=True), end_terms.mean(0, keepdim=True)
            pointers, pairs = (
                mean_losses(start_terms, end_terms, spans, may_start, may_end, is_word, labels)
                if self.lengths is None
                else summed_losses(start_terms, end_terms, logits, is_word, labels)
            )
            loss = torch.lerp(pointers, pairs, self.config.span_loss_weight)  # Eq. 19
        return MRCI2DPOutput(loss, logits.masked_fill(~mask, MASKED), starts, ends, spans)

    def _read(self, tokens: Tensor, text_places: Tensor, query_index: Tensor) -> QueriedText:
        count = len(self.config.entity_labels)
        states = tokens[torch.arange(len(tokens), device=tokens.device)[:, None], text_places]
        if self.condition is not None:
            return self.condition(states, pool(tokens, query_index, count, "mean"))
        return QueriedText(states.unflatten(0, (-1, count)), tokens[:, :1].unflatten(0, (-1, count)))


def _text_places(word_index: Tensor) -> Tensor:
    """Return (row, token): where each row has its text, and after that some places that are no word's."""
    is_text = word_index >= 0
    offsets = torch.arange(max(int(is_text.sum(1).max()), 1), device=word_index.device)
    return (is_text.int().argmax(1, keepdim=True) + offsets).clamp(max=word_index.shape[1] - 1)


def spliced_spans(spans: Tensor) -> Tensor:
    """Find the spans that only join one answer's start to another's end.

    Three of the four terms in the mean see just a start or an end, so such a span can score up to three quarters.
    It is known by having a better span both in its row and in its column.
    """
    return (spans <= 0.75) & (spans < spans.amax(-1, keepdim=True)) & (spans < spans.amax(-2, keepdim=True))


MRCI2DPForEntityExtraction.register_for_auto_class("AutoModel")
