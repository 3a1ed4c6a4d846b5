"""Three ways to fill the word-pair model's table from the states of its words, each with its loss.

The paper, and the equations' numbers, are those of Information 15(7):407, 2024.
"""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization as init

from .configuration_wordpair import WordPairConfig
from .modeling_extraction import HeadModule
from .tables import MASKED, ChannelTable

# Nearly every cell is empty, so each starts out saying so.
START_BIAS = -4.0
# Words up to each of these distances apart share an embedding.
DISTANCES = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 34, 48, 64)
PRODUCTS, PRODUCT_SIZE = 16, 32
# Adam moves a weight by about the learning rate, so scaled outputs reach large logits in fewer steps.
OUTPUT_GAIN = 3.0
# Most cells of a relation's channels join words that are no entity's edge, and are never read.
UNREAD_CELLS_WEIGHT = 0.3
# Of a teacher's entities, those at least this likely are trained as the ends of relations.
LIKELY = 0.25


class PairFeatures(HeadModule):
    """A vector for each pair of words: from each word, their products, their distance and the words between them."""

    def __init__(self, hidden_size: int, size: int) -> None:
        super().__init__()
        self.words = nn.Linear(hidden_size, 3 * size)
        self.factors = nn.Linear(hidden_size, 2 * PRODUCTS * PRODUCT_SIZE)
        self.products = nn.Linear(PRODUCTS, size)
        self.distances = nn.Parameter(torch.empty(2 * len(DISTANCES) + 1, size))
        self.mix = nn.Linear(size, size)

    def start_parameters(self) -> None:
        init.normal_(self.distances, std=0.3)
        for linear in (self.words, self.factors, self.products, self.mix):
            _start_by_width(linear.weight)

    def forward(self, states: Tensor) -> Tensor:
        """(batch, word, hidden) to (batch, word, word, size)."""
        rows, columns, cues = self.words(states).chunk(3, dim=-1)
        queries, keys = (split_heads(factor, PRODUCTS) for factor in self.factors(states).chunk(2, dim=-1))
        features = self.products((queries @ keys.mT * PRODUCT_SIZE**-0.5).permute(0, 2, 3, 1).contiguous())
        distances = functional.embedding(
            distance_steps(states.shape[1], states.device) + len(DISTANCES), self.distances
        )
        for term in (rows[:, :, None], columns[:, None], distances, between(cues)):
            features += term.to(features.dtype)
        return functional.gelu(self.mix(functional.gelu(features)))


class LabelScores(HeadModule):
    """Reads some channels' logits from the features of the pairs."""

    def __init__(self, size: int, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(channels, size))
        self.bias = nn.Parameter(torch.empty(channels))

    def start_parameters(self) -> None:
        _start_by_width(self.weight)
        init.zeros_(self.bias)

    def forward(self, features: Tensor) -> Tensor:
        scores = functional.linear(features, self.weight, self.bias).permute(0, 3, 1, 2)
        return OUTPUT_GAIN * scores.float() + START_BIAS


class SharedTableHead(nn.Module):
    """A channel for each label, all read from the same features: labels learn from each other, and cost little."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        self.table = ChannelTable(config)
        self.features = PairFeatures(hidden_size, config.table_size)
        self.entities = LabelScores(config.table_size, len(config.entity_labels))
        channels = 2 * len(config.relation_labels)
        self.relations = LabelScores(config.table_size, channels) if channels else None

    def forward(self, states: Tensor, mask: Tensor, words: int) -> Tensor:
        return _channels(self.entities, self.relations, self.features(states), mask)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Relations are learned mainly as the decoder reads them: for each pair of entities."""
        count = self.table.entity_count
        loss = sparse_loss(logits[:, :count], labels[:, :count])
        if self.relations is not None:
            spans = (labels[:, :count] >= LIKELY).any(1).nonzero()  # (window, first, last)
            heads, tails = (spans[:, :1] == spans[:, 0]).fill_diagonal_(False).nonzero(as_tuple=True)
            pairs = spans[heads, 0], spans[heads, 1:], spans[tails, 1:]
            related = self.table.link_targets(labels.float(), *pairs)
            loss = loss + UNREAD_CELLS_WEIGHT * sparse_loss(logits[:, count:], labels[:, count:])
            loss = loss + functional.binary_cross_entropy_with_logits(
                self.table.link_logits(logits, *pairs), related, reduction="sum"
            )
        return loss / len(logits)


class PairScores(HeadModule):
    """Q Kᵀ for each of several channels (Eq. 10-12), with rotary positions if asked."""

    def __init__(self, config: WordPairConfig, hidden_size: int, channels: int, rotary: bool) -> None:
        super().__init__()
        self.queries = nn.Linear(hidden_size, channels * config.table_size)
        self.keys = nn.Linear(hidden_size, channels * config.table_size)
        self.bias = nn.Parameter(torch.empty(channels, 1, 1))
        self.rotary, self.scale = rotary, config.table_size**-0.5 if config.scaled_table else 1.0

    def start_parameters(self) -> None:
        init.constant_(self.bias, START_BIAS)

    def forward(self, states: Tensor) -> Tensor:
        queries, keys = self.queries(states).float(), self.keys(states).float()
        with torch.autocast(states.device.type, enabled=False):
            queries, keys = split_heads(queries, len(self.bias)), split_heads(keys, len(self.bias))
            if self.rotary:
                queries, keys = rotate(queries), rotate(keys)
            return queries @ keys.mT * self.scale + self.bias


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
    """A channel for each label, each with queries and keys of its own. Only checkpoints have it."""

    def __init__(self, config: WordPairConfig, hidden_size: int) -> None:
        super().__init__()
        self.entities = PairScores(config, hidden_size, len(config.entity_labels), rotary=True)
        channels = 2 * len(config.relation_labels)
        self.relations = PairScores(config, hidden_size, channels, rotary=True) if channels else None

    def forward(self, states: Tensor, mask: Tensor, words: int) -> Tensor:
        return _channels(self.entities, self.relations, states[:, :words], mask[:, :words])

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return sparse_loss(logits, labels) / len(logits)


HEADS = {"shared": SharedTableHead, "channels": ChannelTableHead, "single": SingleTableHead}


def sparse_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """log(1 + Σ e^s) over each channel's empty cells, plus log(1 + Σ e^-s) over its marked ones.

    A cell that is marked with a chance is in both sums, weighted by it.
    """
    chances = labels.to(logits.dtype)
    empty = torch.where(chances < 1, (1 - chances).log() + logits, MASKED).flatten(2).logsumexp(-1)
    marked = torch.where(chances > 0, chances.log() - logits, MASKED).flatten(2).logsumexp(-1)
    return (functional.softplus(empty) + functional.softplus(marked)).sum()


@lru_cache(256)
@torch.inference_mode(False)  # training may be handed the same tensor
def distance_steps(words: int, device: torch.device) -> Tensor:
    """(word, word): which of `DISTANCES` lies between two words, negative where the column's comes first."""
    places = torch.arange(words, device=device)
    offsets = places - places[:, None]
    return torch.bucketize(offsets.abs(), places.new_tensor(DISTANCES)) * offsets.sign()


def between(cues: Tensor) -> Tensor:
    """Whether each feature fires between two words: like max pooling, but from running sums, and so quick."""
    sums = (2 * cues.float() - 3).sigmoid().cumsum(1)
    passed = sums[:, :, None] + (-sums)[:, None]  # a subtraction would negate the whole table's gradient
    return 2 * passed.to(cues.dtype).abs().tanh()


def _channels(entities: nn.Module, relations: nn.Module | None, inputs: Tensor, mask: Tensor) -> Tensor:
    pairs = _pairs(mask)
    tables = [entities(inputs).masked_fill(~pairs.triu(), MASKED)]
    if relations is not None:
        tables.append(relations(inputs).masked_fill(~pairs, MASKED))
    return torch.cat(tables, dim=1)


def _start_by_width(weight: Tensor) -> None:
    bound = weight.shape[-1] ** -0.5
    init.uniform_(weight, -bound, bound)


def split_heads(states: Tensor, parts: int) -> Tensor:
    """(batch, n, parts × size) to (batch, parts, n, size)."""
    return states.unflatten(-1, (parts, -1)).transpose(1, 2)


def _pairs(mask: Tensor) -> Tensor:
    return mask[:, None, :, None] & mask[:, None, None, :]


def rotate(vectors: Tensor) -> Tensor:
    """Turn each pair of features by the word's position, so that products depend on the distance between words."""
    words, size = vectors.shape[-2:]
    speeds = 10_000 ** (-torch.arange(0, size, 2, device=vectors.device) / size)
    angles = torch.arange(words, device=vectors.device)[:, None] * speeds
    turned = torch.view_as_complex(vectors.unflatten(-1, (-1, 2))) * torch.polar(torch.ones_like(angles), angles)
    return torch.view_as_real(turned).flatten(-2)
