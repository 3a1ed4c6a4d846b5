"""From a table of logits to the entities and relations of each window."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from .configuration_extraction import ExtractionConfig, is_share
from .tables import Findings, Link, Span, table_for

# For one window. Real text stays far below both; a threshold near zero does not.
MAX_CANDIDATES = 10_000
MAX_ENTITIES = 300


class TooManyCandidatesError(ValueError):
    """A window passed more spans or pairs than can be decoded in bounded time."""


class Decoder:
    """Applies thresholds, and what the training data showed about overlaps and about what a relation joins."""

    def __init__(
        self, config: ExtractionConfig, threshold: float | Mapping[str, float] | None = None, flat: bool | None = None
    ) -> None:
        self.table = table_for(config)
        self.overlap, self.multi_label = config.overlap, config.multi_label
        if flat:
            self.overlap, self.multi_label = "none", False
        elif flat is not None and self.overlap == "none":
            self.overlap = "nested"

        by_label = threshold if isinstance(threshold, Mapping) else {}
        overall = config.threshold if threshold is None or isinstance(threshold, Mapping) else threshold
        check_labels(config, by_label)
        given = [*by_label.values(), *([] if overall is None else [overall])]
        if not all(map(is_share, given)):
            raise ValueError(f"A threshold is a number from 0 to 1, not {overall if threshold is None else threshold}.")
        self.span_thresholds, self.link_thresholds = (
            torch.tensor([float(by_label.get(label, fitted if overall is None else overall)) for label in labels])
            for labels, fitted in (
                (config.entity_labels, config.entity_threshold),
                (config.relation_labels, config.relation_threshold),
            )
        )
        self.symmetric = torch.tensor([label in config.symmetric_relations for label in config.relation_labels])
        self.joins = _allowed_joins(config)
        self.span_calibration, self.link_calibration = config.entity_calibration, config.relation_calibration

    def __call__(self, logits: Tensor, given: Sequence[list[Span]] | None = None) -> list[Findings]:
        """Read a batch of windows. With `given` spans, only the relations between those are looked for."""
        spans = self._read_spans(logits) if given is None else given
        _check_limit(max(map(len, spans)), MAX_ENTITIES, "entities")
        links = self._read_links(logits, spans) if self.table.relation_count else [[] for _ in spans]
        return list(map(Findings, spans, links))

    def drop_overlaps(self, spans: Sequence[Span], limit: int | None = None) -> list[Span]:
        """Keep, best first, each span that may stand beside those already kept. Return them in text order."""
        ordered = sorted(spans)
        if all(one.last < other.first for one, other in pairwise(ordered)):
            return ordered
        kept: list[Span] = []
        widest = max((span.last - span.first for span in spans), default=0)
        for span in sorted(spans, key=lambda span: -span.score):
            near = kept[bisect_left(kept, (span.first - widest,)) : bisect_left(kept, (span.last + 1,))]
            if all(other.last < span.first or self._may_share(span, other) for other in near):
                insort(kept, span)
                if limit is not None:
                    _check_limit(len(kept), limit, "entities")
        return kept

    def _may_share(self, one: Span, other: Span) -> bool:
        if one[:2] == other[:2]:
            return self.multi_label
        nested = (one.first - other.first) * (one.last - other.last) <= 0
        return self.overlap == "any" or (self.overlap == "nested" and nested)

    def _read_spans(self, logits: Tensor) -> list[list[Span]]:
        slope, offset = self.span_calibration
        scores = (slope * self.table.span_logits(logits) + offset).sigmoid().triu()
        passed = scores > self.span_thresholds.to(scores.device)[:, None, None]
        _check_limit(int(passed.flatten(1).count_nonzero(1).max()), MAX_CANDIDATES, "candidate spans")
        cells = passed.nonzero()
        spans: list[list[Span]] = [[] for _ in range(len(logits))]
        for (window, label, first, last), score in zip(cells.tolist(), scores[cells.unbind(1)].tolist(), strict=True):
            spans[window].append(Span(first, last, label, score))
        return [self.drop_overlaps(candidates, MAX_ENTITIES) for candidates in spans]

    def _read_links(self, logits: Tensor, spans: Sequence[list[Span]]) -> list[list[Link]]:
        device, most = logits.device, max(map(len, spans))
        if most < 2:
            return [[] for _ in spans]
        padded = torch.tensor([[*each] + [(0, 0, -1, 1.0)] * (most - len(each)) for each in spans], device=device)
        words, labels, sureness = padded[..., :2].long(), padded[..., 2].long(), padded[..., 3]
        is_span = labels >= 0
        pairs = is_span[:, :, None] & is_span[:, None, :] & ~torch.eye(most, dtype=torch.bool, device=device)
        window, head, tail = pairs.nonzero(as_tuple=True)

        slope, offset, power = self.link_calibration
        ends = (sureness[window, head] * sureness[window, tail])[:, None] ** power

        def read(one: Tensor, other: Tensor) -> Tensor:
            raw = self.table.link_logits(logits, window, words[window, one], words[window, other])
            return (slope * raw + offset).sigmoid() * ends

        scores = read(head, tail)  # (pair, label)
        if self.table.symmetric:
            both = (scores + read(tail, head)) / 2
            scores = torch.where(self.symmetric.to(device), both * (head < tail)[:, None], scores)
        allowed = self.joins.to(device)[labels[window, head], labels[window, tail]]
        pair, label = (allowed & (scores > self.link_thresholds.to(device))).nonzero(as_tuple=True)
        _check_limit(int(window[pair].bincount(minlength=1).max()), MAX_CANDIDATES, "candidate relations")

        links: list[list[Link]] = [[] for _ in spans]
        columns = (window[pair], head[pair], tail[pair], label, scores[pair, label])
        for index, *link in zip(*(column.tolist() for column in columns), strict=True):
            links[index].append(Link(*link))
        return list(map(_one_link_per_cell, spans, links))


def check_labels(config: ExtractionConfig, labels: Iterable[str]) -> None:
    known = config.entity_labels + config.relation_labels
    if unknown := [label for label in labels if label not in known]:
        raise ValueError(f"This model has no label {', '.join(map(repr, unknown))}. Its labels are {known}.")


def _allowed_joins(config: ExtractionConfig) -> Tensor:
    """Return whether a relation may join two entity labels: (head label, tail label, relation label)."""
    index = {label: position for position, label in enumerate(config.entity_labels)}
    joins = torch.zeros(len(index), len(index), len(config.relation_labels), dtype=torch.bool)
    cells = []
    for relation, label in enumerate(config.relation_labels):
        if label not in config.relation_arguments:
            joins[..., relation] = True
        for head, tail in config.relation_arguments.get(label, ()):
            cells.append((index[head], index[tail], relation))
            if label in config.symmetric_relations:
                cells.append((index[tail], index[head], relation))
    joins[torch.tensor(cells, dtype=torch.long).view(-1, 3).unbind(1)] = True
    return joins


def _one_link_per_cell(spans: list[Span], links: list[Link]) -> list[Link]:
    """The table joins words, not labels: where a span has two labels, the surer one takes the relation."""
    if not links[1:]:
        return links
    by_sureness = sorted(links, key=lambda link: spans[link.head].score + spans[link.tail].score)
    return sorted({(spans[link.head][:2], spans[link.tail][:2], link.label): link for link in by_sureness}.values())


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooManyCandidatesError(
            f"One window of text has more than {limit:,} {what}, which is the limit. "
            "Raise the threshold, or train the model for longer."
        )
