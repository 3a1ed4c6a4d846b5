"""Joint extraction by word-pair tagging. Equation numbers are those of Information 15(7):407, 2024."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .configuration_wordpair import WordPairConfig
from .modeling_extraction import ExtractionModel, ExtractionOutput, HeadModule, pool, word_mask
from .tables import MASKED

# Nearly every cell is empty, so each starts out saying so.
START_BIAS = -4.0


class Markers(HeadModule):
    """An input embedding for each label, put in the last places of the input (Eq. 1)."""

    def __init__(self, config: WordPairConfig, size: int) -> None:
        super().__init__()
        self.entities = nn.Parameter(torch.empty(len(config.entity_labels), size))
        self.relations = nn.Parameter(torch.empty(len(config.relation_labels), size))

    def start_parameters(self) -> None:
        init.normal_(self.entities, std=0.02)
        init.normal_(self.relations, std=0.02)

    def forward(self, embeddings: Tensor, attention_mask: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return the embeddings with the markers in place, and an index of those places."""
        markers = torch.cat([self.entities, self.relations]).to(embeddings.dtype)
        rows = torch.arange(len(embeddings), device=embeddings.device)[:, None]
        columns = attention_mask.sum(1, keepdim=True) + torch.arange(-len(markers), 0, device=embeddings.device)
        return embeddings.index_put((rows, columns), markers), (rows, columns)


class TableStructureModule(HeadModule):
    """A multi-head biaffine table, as attention weights (Eq. 2-6)."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        head_size = config.biaffine_size // config.num_heads
        self.rows = nn.Linear(hidden_size, config.num_heads * head_size)
        self.columns = nn.Linear(hidden_size, config.num_heads * head_size)
        self.biaffine = nn.Parameter(torch.empty(config.num_heads, head_size, head_size))

    def start_parameters(self) -> None:
        init.normal_(self.biaffine, std=1 / self.biaffine.shape[-1])

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        rows, columns = (_split(functional.gelu(mlp(states)), len(self.biaffine)) for mlp in (self.rows, self.columns))
        table = rows @ self.biaffine @ columns.mT  # (batch, head, n, n)
        return table.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1)


class ContextTableFusion(nn.Module):
    """Each head's weights applied to its share of the sequence (Eq. 7)."""

    def forward(self, weights: Tensor, states: Tensor) -> Tensor:
        shares = states.tensor_split(weights.shape[1], dim=-1)
        return torch.cat([head @ share for head, share in zip(weights.unbind(1), shares, strict=True)], dim=-1)


class SequenceModule(nn.Module):
    """Two residual feed-forward layers (Eq. 8-9)."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(hidden_size, hidden_size)
        self.first_norm = nn.LayerNorm(hidden_size)
        self.feed_forward = nn.Sequential(
            nn.Linear(hidden_size, config.biaffine_size), nn.GELU(), nn.Linear(config.biaffine_size, hidden_size)
        )
        self.second_norm = nn.LayerNorm(hidden_size)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, fused: Tensor, states: Tensor) -> Tensor:
        states = self.first_norm(self.dropout(self.linear(fused).relu()) + states)
        return self.second_norm(self.dropout(self.feed_forward(states)) + states)


class MultiLevelAttention(nn.Module):
    """One unit of Section 3.4."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        self.table = TableStructureModule(config, hidden_size)
        self.fusion = ContextTableFusion()
        self.sequence = SequenceModule(config, hidden_size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.sequence(self.fusion(self.table(states, mask), states), states)


class PairScores(HeadModule):
    """Q Kᵀ for each of several channels (Eq. 10-12), with rotary positions if asked."""

    def __init__(self, config: WordPairConfig, hidden_size: int, channels: int, rotary: bool) -> None:
        super().__init__()
        self.queries = nn.Linear(hidden_size, channels * config.table_size)
        self.keys = nn.Linear(hidden_size, channels * config.table_size)
        self.bias = nn.Parameter(torch.empty(channels, 1, 1))
        self.rotary = rotary

    def start_parameters(self) -> None:
        init.constant_(self.bias, START_BIAS)

    def forward(self, states: Tensor) -> Tensor:
        queries, keys = self.queries(states).float(), self.keys(states).float()
        with torch.autocast(states.device.type, enabled=False):
            queries, keys = _split(queries, len(self.bias)), _split(keys, len(self.bias))
            if self.rotary:
                queries, keys = _rotate(queries), _rotate(keys)
            return queries @ keys.mT * queries.shape[-1] ** -0.5 + self.bias


class SingleTableHead(nn.Module):
    """The paper's one table over words and markers, with binary cross-entropy (Eq. 13)."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        self.scores = PairScores(config, hidden_size, channels=1, rotary=False)

    def forward(self, states: Tensor, mask: Tensor, words: int) -> Tensor:
        return self.scores(states).masked_fill(~_pairs(mask), MASKED)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="sum") / len(logits)


class ChannelTableHead(nn.Module):
    """A table of word pairs for each entity label and two for each relation label, with a loss for sparse tables."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        self.entities = PairScores(config, hidden_size, len(config.entity_labels), rotary=True)
        channels = 2 * len(config.relation_labels)
        self.relations = PairScores(config, hidden_size, channels, rotary=True) if channels else None

    def forward(self, states: Tensor, mask: Tensor, words: int) -> Tensor:
        states, pairs = states[:, :words], _pairs(mask[:, :words])
        tables = [self.entities(states).masked_fill(~pairs.triu(), MASKED)]
        if self.relations is not None:
            tables.append(self.relations(states).masked_fill(~pairs, MASKED))
        return torch.cat(tables, dim=1)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """log(1 + Σ e^s) over a channel's empty cells, plus log(1 + Σ e^-s) over its marked ones."""
        empty = logits.masked_fill(labels, MASKED).flatten(2).logsumexp(-1)
        marked = (-logits).masked_fill(~labels, MASKED).flatten(2).logsumexp(-1)
        return (functional.softplus(empty) + functional.softplus(marked)).sum() / len(logits)


class WordPairForJointExtraction(ExtractionModel):
    """Scores every pair of words for being an entity's first and last word, or the two ends of a relation."""

    config: WordPairConfig
    config_class = WordPairConfig

    def __init__(self, config: WordPairConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        self.markers = Markers(config, self.encoder.get_input_embeddings().embedding_dim)
        self.units = nn.ModuleList(MultiLevelAttention(config, self.hidden_size) for _ in range(config.depth))
        self.head = (SingleTableHead if config.table == "single" else ChannelTableHead)(config, self.hidden_size)
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: Any, tokenizer: Any, **settings: Any) -> Self:
        """Also start each marker as the mean embedding of its label's name or description."""
        model = super().from_encoder(encoder, tokenizer, **settings)
        vocabulary = model.encoder.get_input_embeddings().weight.detach()
        markers = [*model.markers.entities.detach(), *model.markers.relations.detach()]
        for marker, label in zip(markers, tokenizer.entity_labels + tokenizer.relation_labels, strict=True):
            marker.copy_(vocabulary[tokenizer.encode_phrase(tokenizer.describe(label))].mean(0))
        return model

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, word_index: Tensor, labels: Tensor | None = None
    ) -> ExtractionOutput:
        embeddings, marker_places = self.markers(self.get_input_embeddings()(input_ids), attention_mask)
        tokens = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]

        mask = word_mask(word_index)
        words = mask.shape[1]
        states = torch.cat([pool(tokens, word_index, words, "amax"), tokens[marker_places]], dim=1)
        mask = functional.pad(mask, (0, states.shape[1] - words), value=True)  # (batch, words + markers)
        states = self.dropout(states)
        for unit in self.units:
            states = unit(states, mask)

        logits = self.head(states, mask, words)
        return ExtractionOutput(loss=None if labels is None else self.head.loss(logits, labels), logits=logits)


def _split(states: Tensor, parts: int) -> Tensor:
    """(batch, n, parts × size) to (batch, parts, n, size)."""
    return states.unflatten(-1, (parts, -1)).transpose(1, 2)


def _pairs(mask: Tensor) -> Tensor:
    return mask[:, None, :, None] & mask[:, None, None, :]


def _rotate(vectors: Tensor) -> Tensor:
    """Turn each pair of features by the word's position, so that products depend on the distance between words."""
    words, size = vectors.shape[-2:]
    speeds = 10_000 ** (-torch.arange(0, size, 2, device=vectors.device) / size)
    angles = torch.arange(words, device=vectors.device)[:, None] * speeds
    turned = torch.view_as_complex(vectors.unflatten(-1, (-1, 2))) * torch.polar(torch.ones_like(angles), angles)
    return torch.view_as_real(turned).flatten(-2)


WordPairForJointExtraction.register_for_auto_class("AutoModel")
