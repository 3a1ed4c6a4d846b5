"""Calibration, on tables whose answers are right with a known chance."""

import pytest
import torch
from pytest import approx
from tiny import record

from hf_wordpair import WordPairConfig
from hf_wordpair.metrics import score
from hf_wordpair.modeling.decoding import Decoder
from hf_wordpair.modeling.documents import merge_entities, merge_relations
from hf_wordpair.modeling.tables import MASKED
from hf_wordpair.training.calibration import calibrate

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
            entities, numbers = merge_entities("a b", WORDS, [findings], config, decoder)
            relations = merge_relations(WORDS, [findings], numbers, config)
            found.append({"text": "a b", "entities": entities, "relations": relations})
        return gold, found

    return config, extract


@pytest.mark.parametrize("slope", [0.25, 0.6])
@pytest.mark.parametrize(("part", "scored"), [("entities", "entities"), ("relations", "relations_strict")])
def test_a_score_becomes_the_share_of_answers_that_are_right(slope, part, scored):
    config, extract = simulate(2000, slope)
    calibrate(config, extract)
    assert config.entity_calibration == approx([slope, -1], rel=0.15)
    for threshold in (0.5, 0.7):
        gold, found = extract(threshold)
        scores = torch.tensor([answer["score"] for each in found for answer in each[part]])
        assert score(gold, found)[scored]["micro"]["precision"] == approx(scores.mean().item(), abs=0.04)


def test_no_other_threshold_is_much_better_than_the_fitted_one():
    config, extract = simulate(2000, 0.15)
    calibrate(config, extract)
    fitted, *others = (score(*extract(each))["entities"]["micro"]["f1"] for each in (None, 0.1, 0.3, 0.5, 0.7))
    assert fitted > max(others) - 0.005


def test_calibrating_again_gives_the_same_fit():
    config, extract = simulate(200, 0.4)
    calibrate(config, extract)
    first = config.to_dict()
    calibrate(config, extract)
    assert config.to_dict() == first


def test_too_few_answers_leave_scores_and_thresholds_as_the_model_gives_them():
    config, extract = simulate(10, 0.25)
    calibrate(config, extract)
    assert config.to_dict() == simulate(10, 0.25)[0].to_dict()


def test_an_interrupted_calibration_leaves_the_scores_as_they_were():
    config, extract = simulate(200, 0.4)
    calibrate(config, extract)
    before = config.to_dict()

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        calibrate(config, interrupt)
    assert config.to_dict() == before
