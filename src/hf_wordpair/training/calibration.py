"""Makes a score the chance that an answer is right, and finds the score above which answers add to F1."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.records import Record

# Answers are collected down to this logit, which is above where an untrained table starts.
LOWEST_LOGIT = -3.5
# While they are collected, logits are flattened by this slope, so that no score is rounded to 1.
PROBE_SLOPE = 0.25
# With fewer answers than this, a fit would follow noise.
MIN_ANSWERS = 30
# A surer logit, or surer ends, never give a lower score.
LEAST_WEIGHTS = (0.05, -math.inf, 0.0)


class Prior(NamedTuple):
    """Where a fit's weights are expected to lie. It steadies a fit on few answers."""

    weights: tuple[float, ...]
    spread: float


# Wide, since the two models differ, and entities are plenty.
ENTITY_PRIOR = Prior((1.0, 0.0), 0.5)
# Near the fits on CoNLL04's and SciERC's validation data.
RELATION_PRIOR = Prior((0.6, -0.1, 0.6), 0.2)


class Answer(NamedTuple):
    right: bool
    logit: float
    ends: float = 1.0  # the product of the scores of a relation's two entities


def calibrate(config: ExtractionConfig, extract: Callable[[float], tuple[list[Record], list[Record]]]) -> None:
    """Set the config's calibrations and thresholds. `extract` returns gold, and what is found above a threshold."""
    before = config.entity_calibration, config.relation_calibration
    config.entity_calibration, config.relation_calibration = [PROBE_SLOPE, 0.0], [PROBE_SLOPE, 0.0, 0.0]
    try:
        gold, found = extract(_sigmoid(PROBE_SLOPE * LOWEST_LOGIT))
    finally:
        config.entity_calibration, config.relation_calibration = before
    config.entity_calibration, config.entity_threshold = _fit(*_entities(gold, found), ENTITY_PRIOR)
    config.relation_calibration, config.relation_threshold = _fit(*_relations(gold, found, config), RELATION_PRIOR)


def _entities(gold: Sequence[Record], found: Sequence[Record]) -> tuple[list[Answer], int]:
    """Return the answers, and how much gold there is."""
    truths = list(map(entity_keys, gold))
    answers = [
        Answer(key in truth, _logit(entity["score"]))
        for truth, record in zip(truths, found, strict=True)
        for key, entity in entity_keys(record).items()
    ]
    return answers, sum(map(len, truths))


def _relations(gold: Sequence[Record], found: Sequence[Record], config: ExtractionConfig) -> tuple[list[Answer], int]:
    """Only relations between entities that pass their threshold: no others will be read."""
    slope, offset = config.entity_calibration
    truths = [relation_keys(record, config.symmetric_relations) for record in gold]
    answers = []
    for truth, record in zip(truths, found, strict=True):
        scores = [_sigmoid(slope * _logit(entity["score"]) + offset) for entity in record["entities"]]
        for key, relation in relation_keys(record, config.symmetric_relations).items():
            ends = scores[relation["head"]], scores[relation["tail"]]
            if min(ends) > config.entity_threshold:
                answers.append(Answer(key in truth, _logit(relation["score"]), math.prod(ends)))
    return answers, sum(map(len, truths))


def _fit(answers: list[Answer], gold: int, prior: Prior) -> tuple[list[float], float]:
    """Return the likeliest calibration, and a threshold for its scores."""
    if len(answers) < MIN_ANSWERS or not any(answer.right for answer in answers):
        return [1.0] + [0.0] * (len(prior.weights) - 1), 0.5
    right, logits, ends = torch.tensor(answers, dtype=torch.float64).unbind(1)
    expected, least = logits.new_tensor(prior.weights), logits.new_tensor(LEAST_WEIGHTS[: len(prior.weights)])
    free = expected.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([free], max_iter=100, line_search_fn="strong_wolfe")

    def chances() -> Tensor:
        slope, offset, *power = free.maximum(least)
        return (slope * logits + offset).sigmoid() * ends ** sum(power)

    def loss() -> Tensor:
        optimizer.zero_grad()
        misfit = functional.binary_cross_entropy(chances(), right, reduction="sum")
        total = misfit + ((free - expected) / prior.spread).square().sum() / 2
        total.backward()
        return total

    optimizer.step(loss)
    fitted = [round(weight, 4) for weight in free.maximum(least).tolist()]
    # An answer raises F1 if its chance is over half of F1. That rule is far steadier than a search on few answers.
    ranked = chances().detach().sort(descending=True).values
    best_f1 = float((2 * ranked.cumsum(0) / (torch.arange(len(ranked)) + 1 + gold)).max())
    lowest_seen = _sigmoid(fitted[0] * LOWEST_LOGIT + fitted[1])
    return fitted, round(max(best_f1 / 2, lowest_seen), 3)


def _logit(probe_score: float) -> float:
    return math.log(probe_score / max(1 - probe_score, 1e-6)) / PROBE_SLOPE


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
