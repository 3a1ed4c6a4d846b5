"""Calibration, on tables whose answers are right with a known chance."""

import pytest
import torch
from pytest import approx
from tiny import nearly, record

from hf_wordpair import WordPairConfig
from hf_wordpair.metrics import score
from hf_wordpair.modeling.decoding import Decoder
from hf_wordpair.modeling.documents import merge_entities, merge_relations
from hf_wordpair.modeling.tables import MASKED
from hf_wordpair.training.calibration import PRIORS, calibrate, probing, rescored, start_calibration

WORDS = [[(0, 1), (2, 3)]]


def simulate(count, slope):
    """Return a config, and what extracts from texts of two words. Each cell is right by sigmoid(slope × logit - 1)."""
    generator = torch.Generator().manual_seed(0)
    values = torch.rand(count, 3, generator=generator) * 18 - 3
    right = (torch.rand(count, 3, generator=generator) < (slope * values - 1).sigmoid()).tolist()
    gold = [
        record(f"{'[a|A]' if head else 'a'} {'[b|A]' if tail else 'b'}", *[(0, "r", 1)] * (head and tail and link))
        for head, tail, link in right
    ]
    logits = torch.full((count, 3, 2, 2), MASKED)
    logits[:, 0, 0, 0], logits[:, 0, 1, 1], logits[:, 1:, 0, 1] = values[:, 0], values[:, 1], values[:, 2:]
    config = WordPairConfig(entity_labels=["A"], relation_labels=["r"])

    def extract(threshold=None):
        decoder, found = Decoder(config, threshold), []
        for findings in decoder(logits):
            entities, numbers = merge_entities("a b", WORDS, [findings], config.entity_labels, decoder)
            relations = merge_relations(WORDS, [findings], numbers, config.relation_labels)
            found.append({"text": "a b", "entities": entities, "relations": relations})
        return gold, found

    return config, extract


def fit(config, extract):
    with probing(config) as threshold:
        gold, probed = extract(threshold)
    calibrate(config, gold, probed)
    return probed


@pytest.mark.parametrize("slope", [0.25, 0.6])
@pytest.mark.parametrize(("part", "scored"), [("entities", "entities"), ("relations", "relations_strict")])
def test_a_score_becomes_the_share_of_answers_that_are_right(slope, part, scored):
    config, extract = simulate(2000, slope)
    fit(config, extract)
    assert config.entity_calibration == approx([slope, -1], rel=0.15)
    for threshold in (0.5, 0.7):
        gold, found = extract(threshold)
        scores = torch.tensor([answer["score"] for each in found for answer in each[part]])
        assert score(gold, found)[scored]["micro"]["precision"] == approx(scores.mean().item(), abs=0.04)


def test_no_other_threshold_is_much_better_than_the_fitted_one():
    config, extract = simulate(2000, 0.15)
    fit(config, extract)
    fitted, *others = (score(*extract(each))["entities"]["micro"]["f1"] for each in (None, 0.1, 0.3, 0.5, 0.7))
    assert fitted > max(others) - 0.005


def test_calibrating_again_gives_the_same_fit():
    config, extract = simulate(200, 0.4)
    fit(config, extract)
    first = config.to_dict()
    fit(config, extract)
    assert config.to_dict() == first


def test_a_fit_moves_from_the_prior_to_the_data_as_answers_grow():
    slopes = []
    for count in (2, 40, 2000):
        config, extract = simulate(count, 0.9)
        fit(config, extract)
        slopes.append(config.entity_calibration[0])
    assert slopes == sorted(slopes)
    assert (slopes[0], slopes[-1]) == (approx(PRIORS[0].weights[0], abs=0.08), approx(0.9, abs=0.15))


def test_with_no_answers_the_prior_stands_and_with_a_threshold_scores_are_raw():
    config, _ = simulate(1, 0.5)
    assert calibrate(config, [], []) == {"entities": 0, "relations": 0}
    assert (config.relation_calibration, config.relation_threshold) == (list(PRIORS[1].weights), PRIORS[1].threshold)
    config.threshold = 0.4
    start_calibration(config)
    assert (config.entity_calibration, config.relation_calibration) == ([1, 0], [1, 0, 0])


def test_probed_answers_are_rescored_to_what_the_calibrated_model_gives():
    config, extract = simulate(300, 0.4)
    assert [rescored(each, config) for each in fit(config, extract)] == nearly(extract()[1])


def test_an_interrupted_calibration_leaves_the_scores_as_they_were():
    config, extract = simulate(200, 0.4)
    fit(config, extract)
    before = config.to_dict()

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(config, interrupt)
    assert config.to_dict() == before
