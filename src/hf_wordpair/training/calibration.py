"""Makes a score the chance that an answer is right, and finds the score above which answers add to F1."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.documents import SCORE_DIGITS
from hf_wordpair.modeling.records import Entity, Record, keep_above

# While answers are collected, the logits of entities and of relations are flattened by these slopes, so that no score
# is rounded to 1. One threshold then reaches down to -3.5 for entities, which is above where an untrained table starts,
# and to -10 for relations, which a model of few labels rules out far too surely.
ENTITY_SLOPE, RELATION_SLOPE = 0.25, 0.0875
LOWEST_FLAT_LOGIT = -0.875
# The prior's threshold counts for as much as a fit on so many answers.
PRIOR_ANSWERS = 15
# A surer logit, or surer ends, never give a lower score.
LEAST_WEIGHTS = (0.05, -math.inf, 0.0)


class Prior(NamedTuple):
    """Where a fit's weights and threshold are expected to lie. It steadies a fit on few answers, or stands in."""

    weights: tuple[float, ...]
    spreads: tuple[float, ...]
    threshold: float


# For entities and for relations: amid the fits on the benchmark corpora, with 100 to 3,500 labelled sentences.
PRIORS = Prior((0.3, -0.5), (0.12, 0.4), 0.38), Prior((0.35, -0.1, 0.55), (0.15, 0.35, 0.25), 0.25)
# A student learns chances, and so is less sure of itself.
STUDENTS_PRIORS = Prior((0.55, -0.2), (0.25, 0.4), 0.38), Prior((0.7, 0.1, 0.45), (0.25, 0.35, 0.25), 0.25)
# The papers' own heads are trained to give chances, and little more is known of them.
PAPERS_PRIORS = Prior((1.0, 0.0), (0.5, 0.5), 0.5), Prior((1.0, 0.0, 0.0), (0.5, 0.5, 0.5), 0.5)


class Answer(NamedTuple):
    right: bool
    logit: float
    ends: float = 1.0  # the product of the scores of a relation's two entities


def start_calibration(config: ExtractionConfig, is_student: bool = False) -> None:
    """Forget any parent's fit. Scores follow the prior, or are raw if the config sets a threshold."""
    entities, relations = _priors(config, is_student) if config.threshold is None else PAPERS_PRIORS
    config.entity_calibration, config.entity_threshold = list(entities.weights), entities.threshold
    config.relation_calibration, config.relation_threshold = list(relations.weights), relations.threshold


def _priors(config: ExtractionConfig, is_student: bool) -> tuple[Prior, Prior]:
    is_a_papers = getattr(config, "table", None) == "single" or getattr(config, "span_terms", None) == "mean"
    return PAPERS_PRIORS if is_a_papers else STUDENTS_PRIORS if is_student else PRIORS


@contextmanager
def probing(config: ExtractionConfig) -> Iterator[float]:
    """Make the model give the scores that `calibrate` reads, and yield the threshold to extract with."""
    before = config.entity_calibration, config.relation_calibration
    config.entity_calibration, config.relation_calibration = [ENTITY_SLOPE, 0.0], [RELATION_SLOPE, 0.0, 0.0]
    try:
        yield _sigmoid(LOWEST_FLAT_LOGIT)
    finally:
        config.entity_calibration, config.relation_calibration = before


def calibrate(
    config: ExtractionConfig, gold: Sequence[Record], probed: Sequence[Record], is_student: bool = False
) -> dict[str, int]:
    """Set the config's calibrations and thresholds, and return how many answers each fit had."""
    entity_prior, relation_prior = _priors(config, is_student)
    entities, entity_gold = _entities(gold, probed)
    config.entity_calibration, config.entity_threshold = _fit(entities, entity_gold, entity_prior)
    relations, relation_gold = _relations(gold, probed, config)
    config.relation_calibration, config.relation_threshold = _fit(relations, relation_gold, relation_prior)
    return {"entities": len(entities)} | ({"relations": len(relations)} if config.relation_labels else {})


def describe_calibration(answers: Mapping[str, int]) -> str:
    if not any(answers.values()):
        return "With no validation data to fit them to, scores and thresholds follow a prior from other corpora."
    counts = " and ".join(f"{count:,} {part}" for part, count in answers.items())
    leaning = ". So few lean mostly on" if min(answers.values()) < 4 * PRIOR_ANSWERS else ", steadied by"
    return f"Scores and thresholds were fitted to {counts}{leaning} a prior from other corpora."


def rescored(probed: Record, config: ExtractionConfig) -> Record:
    """Return a probed record as the calibrated model gives it."""
    record = deepcopy(probed)
    for entity in record["entities"]:
        entity["score"] = round(_entity_chance(entity, config), SCORE_DIGITS)
    slope, offset, power = config.relation_calibration
    for relation in record["relations"]:
        ends = record["entities"][relation["head"]]["score"] * record["entities"][relation["tail"]]["score"]
        relation["score"] = round(
            _sigmoid(slope * _logit(relation["score"], RELATION_SLOPE) + offset) * ends**power, SCORE_DIGITS
        )
    keep_above(record, *config.thresholds())
    return record


def _entities(gold: Sequence[Record], found: Sequence[Record]) -> tuple[list[Answer], int]:
    """Return the answers, and how much gold there is."""
    truths = list(map(entity_keys, gold))
    answers = [
        Answer(key in truth, _logit(entity["score"], ENTITY_SLOPE))
        for truth, record in zip(truths, found, strict=True)
        for key, entity in entity_keys(record).items()
    ]
    return answers, sum(map(len, truths))


def _relations(gold: Sequence[Record], found: Sequence[Record], config: ExtractionConfig) -> tuple[list[Answer], int]:
    """Only relations between entities that pass their threshold: no others will be read."""
    truths = [relation_keys(record, config.symmetric_relations) for record in gold]
    answers = []
    for truth, record in zip(truths, found, strict=True):
        scores = [_entity_chance(entity, config) for entity in record["entities"]]
        for key, relation in relation_keys(record, config.symmetric_relations).items():
            ends = scores[relation["head"]], scores[relation["tail"]]
            if min(ends) > config.entity_threshold:
                answers.append(Answer(key in truth, _logit(relation["score"], RELATION_SLOPE), math.prod(ends)))
    return answers, sum(map(len, truths))


def _fit(answers: list[Answer], gold: int, prior: Prior) -> tuple[list[float], float]:
    """Return the likeliest calibration, and a threshold for its scores."""
    if not answers:
        return list(prior.weights), prior.threshold
    right, logits, ends = torch.tensor(answers, dtype=torch.float64).unbind(1)
    expected, spreads, least = map(logits.new_tensor, (*prior[:2], LEAST_WEIGHTS[: len(prior.weights)]))
    free = expected.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([free], max_iter=100, line_search_fn="strong_wolfe")

    def chances() -> Tensor:
        slope, offset, *power = free.maximum(least)
        return (slope * logits + offset).sigmoid() * ends ** sum(power)

    def loss() -> Tensor:
        optimizer.zero_grad()
        misfit = functional.binary_cross_entropy(chances(), right, reduction="sum")
        total = misfit + ((free - expected) / spreads).square().sum() / 2
        total.backward()
        return total

    optimizer.step(loss)
    fitted = [round(weight, 4) for weight in free.maximum(least).tolist()]
    # An answer raises F1 if its chance is over half of F1. That rule is far steadier than a search on few answers.
    ranked = chances().detach().sort(descending=True).values
    best_f1 = min(float((2 * ranked.cumsum(0) / (torch.arange(len(ranked)) + 1 + gold)).max()), 1)
    threshold = (len(answers) * best_f1 / 2 + PRIOR_ANSWERS * prior.threshold) / (len(answers) + PRIOR_ANSWERS)
    lowest_seen = _sigmoid(fitted[0] * LOWEST_FLAT_LOGIT / (RELATION_SLOPE if fitted[2:] else ENTITY_SLOPE) + fitted[1])
    return fitted, round(max(threshold, lowest_seen), 3)


def _entity_chance(probed: Entity, config: ExtractionConfig) -> float:
    slope, offset = config.entity_calibration
    return _sigmoid(slope * _logit(probed["score"], ENTITY_SLOPE) + offset)


def _logit(probe_score: float, slope: float) -> float:
    return math.log(probe_score / max(1 - probe_score, 1e-6)) / slope


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
