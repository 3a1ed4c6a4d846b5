"""The intervals cover the true value, on simulated texts whose answers are right and wrong together."""

import json
import random

import pytest
from marked_records import marked, saved

from hf_wordpair.cli import main
from hf_wordpair.metrics import compare, score

TRIALS = 150


def simulate(generator, skill, entities):
    """Return gold and two models' answers for one text. A hard text is hard for both; the second misses more."""
    ease = generator.betavariate(3 * skill, 3 * (1 - skill))
    gold, first, second = ({"text": "x" * (4 * entities + 4), "entities": []} for _ in range(3))
    for at in range(generator.randint(1, entities)):
        entity = {"start": 4 * at, "end": 4 * at + 2, "label": "AB"[at % 2]}
        gold["entities"].append(entity)
        answer = entity if generator.random() < ease else {**entity, "end": entity["end"] + 1}
        first["entities"].append(answer)
        second["entities"] += [answer] * (generator.random() < 0.9)
    return gold, first, second


@pytest.mark.parametrize(("texts", "skill", "entities"), [(10, 0.8, 5), (30, 0.95, 3), (30, 0.3, 6), (20, 0.7, 30)])
def test_intervals_cover_the_truth_and_are_not_idle(texts, skill, entities):
    generator, covered, gains, widths = random.Random(0), [], [], []
    for _ in range(TRIALS):
        gold, first, second = zip(*(simulate(generator, skill, entities) for _ in range(texts)), strict=True)
        scores = compare(gold, first, second)["entities"]
        low, high = scores["first"]["intervals"]["f1"]
        covered.append(low <= skill <= high)
        widths.append(high - low)
        gains.append(scores["interval"][0] <= skill * (1.8 / 1.9 - 1) <= scores["interval"][1])
    assert min(sum(covered), sum(gains)) >= 0.91 * TRIALS
    assert sum(widths) / TRIALS < 1.6 / texts**0.5


def test_a_perfect_score_on_a_few_texts_is_not_sure():
    records = [marked(f"Oslo {n}", ("Oslo", "Place")) for n in range(10)]
    assert score(records, records)["entities"]["micro"]["intervals"]["f1"] == [pytest.approx(0.8, abs=0.03), 1]


def test_sentences_of_one_document_count_for_less():
    gold = [marked(f"Oslo {n}", ("Oslo", "Place")) for n in range(200)]
    found = [each if n // 20 % 2 else {**each, "entities": []} for n, each in enumerate(gold)]
    grouped = [{**each, "document": n // 20} for n, each in enumerate(gold)]
    apart, together = (score(each, found)["entities"]["micro"]["intervals"]["recall"] for each in (gold, grouped))
    assert together[1] - together[0] > 3 * (apart[1] - apart[0])


def test_one_long_document_gives_an_interval_from_its_passages():
    entities = [{"start": at, "end": at + 2, "label": "A"} for at in range(0, 40_000, 100)]
    gold = {"text": "x" * 40_000, "entities": entities}
    low, high = score([gold], [{**gold, "entities": entities[::2]}])["entities"]["micro"]["intervals"]["recall"]
    assert 0.44 < low < 0.5 < high < 0.56


def test_compare_says_what_was_fixed_and_broken(tmp_path, capsys):
    text = "Mara left Oslo for Lima."
    files = [
        saved(tmp_path / f"{name}.jsonl", marked(text, *entities, id="a1"))
        for name, entities in (
            ("gold", [("Mara", "Person"), ("Oslo", "Place"), ("Lima", "Place")]),
            ("a", [("Mara", "Person", 0.9), ("Oslo", "Org", 0.9)]),
            ("b", [("Oslo", "Place", 0.9), ("Lima", "Place", 0.9)]),
        )
    ]
    assert main(["compare", *files, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)["entities"]
    counts = {name: change["count"] for name, change in result["changes"].items()}
    assert counts == {"now_found": 2, "no_longer_wrong": 1, "now_missed": 1, "newly_wrong": 0}
    assert result["gain"] == pytest.approx(0.8 - 0.4)
    assert main(["compare", *files]) == 0
    shown = capsys.readouterr().out
    assert "no clear difference" in shown and "Person 'Mara' in 'Mara left Oslo for Lima.' (id a1)" in shown
    assert main(["score", *files[:2]]) == 0
    assert "1 Place taken for Org\n         'Oslo' in 'Mara left" in capsys.readouterr().out
