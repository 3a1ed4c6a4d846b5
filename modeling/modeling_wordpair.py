"""Joint extraction by word-pair tagging. Equation numbers are those of Information 15(7):407, 2024."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .configuration_wordpair import WordPairConfig
from .modeling_extraction import ExtractionModel, ExtractionOutput, HeadModule, pool, word_mask
from .table_heads import HEADS, split_heads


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
        rows, columns = (
            split_heads(functional.gelu(mlp(states)), len(self.biaffine)) for mlp in (self.rows, self.columns)
        )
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


class WordPairForJointExtraction(ExtractionModel):
    """Scores every pair of words for being an entity's first and last word, or the two ends of a relation.

    >>> labels = {"entity_labels": ["Person", "Org"], "relation_labels": ["works_for"]}
    >>> tokenizer = WordPairTokenizer.from_encoder("FacebookAI/roberta-base", **labels)
    >>> model = WordPairForJointExtraction.from_encoder("FacebookAI/roberta-base", tokenizer)
    """

    config: WordPairConfig
    config_class = WordPairConfig

    def __init__(self, config: WordPairConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        self.markers = (
            Markers(config, self.encoder.get_input_embeddings().embedding_dim) if config.has_markers else None
        )
        self.units = nn.ModuleList(MultiLevelAttention(config, self.hidden_size) for _ in range(config.depth))
        self.head: Any = HEADS[config.table](config, self.hidden_size)
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: Any, tokenizer: Any, **settings: Any) -> Self:
        """Also start each marker as the mean embedding of its label's name or description."""
        model = super().from_encoder(encoder, tokenizer, **{"table": tokenizer.table, **settings})
        if model.markers is None:
            return model
        vocabulary = model.encoder.get_input_embeddings().weight.detach()
        markers = [*model.markers.entities.detach(), *model.markers.relations.detach()]
        for marker, label in zip(markers, tokenizer.entity_labels + tokenizer.relation_labels, strict=True):
            marker.copy_(vocabulary[tokenizer.encode_phrase(tokenizer.describe(label))].mean(0))
        return model

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, word_index: Tensor, labels: Tensor | None = None
    ) -> ExtractionOutput:
        """Fill the table of each window. The pipeline turns the result into records.

        Args:
            input_ids, attention_mask: (window, token).
            word_index: (window, token): each token's word, or -1.
            labels: the gold table, 1 in its marked cells, as `WordPairDataCollator` gives it.

        Returns:
            `logits`, as (window, entity labels + 2 × relation labels, word, word), and the `loss` if `labels` were
            given. The single table has one channel, and a row and a column more for each label.

        >>> model(**tokenizer(["Mara Voss runs Norvia Labs."], return_tensors="pt")).logits.shape  # 3 + 2 labels
        torch.Size([1, 7, 6, 6])
        """
        mask = word_mask(word_index)  # first, since finding its size waits for the device
        embeddings = self.get_input_embeddings()(input_ids)
        if self.markers is not None:
            embeddings, marker_places = self.markers(embeddings, attention_mask)
        tokens = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]

        words = mask.shape[1]
        states = pool(tokens, word_index, words, "amax")
        if self.markers is not None:
            states = torch.cat([states, tokens[marker_places]], dim=1)
            mask = functional.pad(mask, (0, states.shape[1] - words), value=True)  # (batch, words + markers)
        cells = states.shape[1]
        if self.units and self.config.attends_to_special_tokens:
            separators = attention_mask.sum(1) - (cells - words) - 1
            states = torch.cat([states, tokens[:, :1], tokens.take_along_dim(separators[:, None, None], 1)], dim=1)
            mask = functional.pad(mask, (0, 2), value=True)
        states = self.dropout(states)
        for unit in self.units:
            states = unit(states, mask)

        logits = self.head(states[:, :cells], mask[:, :cells], words)
        return ExtractionOutput(loss=None if labels is None else self.head.loss(logits, labels), logits=logits)


WordPairForJointExtraction.register_for_auto_class("AutoModel")
