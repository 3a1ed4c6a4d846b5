import datetime
import json
import random
from unittest.mock import ANY

import pytest
from marked_records import marked

from hf_wordpair.metrics import EVALUATE_MODULE, format_scores, score

TEXT = "Mara Voss runs Norvia Labs in Oslo."
MARA, LABS, OSLO = ("Mara Voss", "Person"), ("Norvia Labs", "Org"), ("Oslo", "Place")
GOLD = marked(TEXT, MARA, LABS, relations=[(0, 1, "runs")])


def errors(predicted, part):
    return {kind: count for kind, count in score([GOLD], [predicted])["errors"][part].items() if count}


def test_micro_pools_the_counts_and_macro_averages_the_labels_of_both_sides():
    result = score([GOLD, GOLD], [marked(TEXT, MARA, OSLO), marked(TEXT, LABS)])["entities"]
    for rates in (result["micro"], result["macro"]):
        assert all(low <= rates[rate] <= high for rate, (low, high) in rates.pop("intervals").items())
    assert result["micro"] == pytest.approx(
        {"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7, "gold": 4, "predicted": 3, "correct": 2}
    )
    assert result["macro"] == pytest.approx({"precision": 2 / 3, "recall": 1 / 3, "f1": 4 / 9})
    assert list(result["labels"]) == ["Org", "Person", "Place"]


def test_a_wrong_entity_type_is_right_under_boundaries_and_wrong_under_strict():
    result = score([GOLD], [marked(TEXT, MARA, ("Norvia Labs", "Place"), relations=[(0, 1, "runs")])])
    assert result["relations_boundaries"]["micro"]["f1"] == 1
    assert result["relations_strict"]["micro"]["f1"] == 0
    assert "Relations, boundaries" in format_scores(result) and "Relations, strict" in format_scores(result)


def test_order_and_repeats_within_a_record_change_nothing():
    shuffled = marked(TEXT, LABS, MARA, MARA, relations=[(1, 0, "runs"), (2, 0, "runs")])
    assert score([GOLD], [shuffled]) == score([GOLD], [GOLD])


@pytest.mark.parametrize("part", ["relations_strict", "relations_boundaries"])
def test_a_symmetric_relation_counts_once_in_either_direction(part):
    both = marked(TEXT, MARA, LABS, relations=[(0, 1, "runs"), (1, 0, "runs")])
    backwards = marked(TEXT, MARA, LABS, relations=[(1, 0, "runs")])
    micro = score([GOLD, both], [backwards, GOLD], symmetric=["runs"])[part]["micro"]
    assert (micro["gold"], micro["predicted"], micro["correct"]) == (2, 2, 2)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (LABS, {}),
        (("Norvia Labs", "Place"), {"wrong_label": 1}),
        (("Norvia", "Org"), {"wrong_boundary": 1}),
        (("Norvia", "Place"), {"missed": 1, "spurious": 1}),
        (("Oslo", "Org"), {"missed": 1, "spurious": 1}),
    ],
)
def test_entity_errors_are_named(second, expected):
    assert errors(marked(TEXT, MARA, second), "entities") == expected


@pytest.mark.parametrize(
    ("second", "relation", "expected"),
    [
        (LABS, (1, 0, "runs"), {"reversed": 1}),
        (LABS, (0, 1, "owns"), {"wrong_label": 1}),
        (("Norvia Labs", "Place"), (0, 1, "runs"), {"wrong_entity_label": 1}),
        (("Norvia", "Org"), (0, 1, "runs"), {"wrong_boundary": 1}),
        (OSLO, (0, 1, "runs"), {"missed": 1, "spurious": 1}),
    ],
)
def test_relation_errors_are_named(second, relation, expected):
    assert errors(marked(TEXT, MARA, second, relations=[relation]), "relations") == expected


def random_record(rng):
    starts = [rng.randrange(140) for _ in range(8)]
    entities = [
        {"start": s // 9 * 9, "end": s // 9 * 9 + rng.choice([9, 18]), "label": rng.choice("AB")} for s in starts
    ]
    relations = [{"head": rng.randrange(8), "tail": rng.randrange(8), "label": rng.choice("rs")} for _ in range(9)]
    return {"text": "x" * 160, "entities": entities, "relations": relations}


@pytest.mark.parametrize("seed", range(20))
def test_errors_account_for_every_item_and_nested_gold_is_all_that_overlaps(seed):
    rng = random.Random(seed)
    gold = random_record(rng)
    result = score([gold], [random_record(rng)], symmetric=["s"])
    for part, kinds in zip(("entities", "relations_strict"), result["errors"].values(), strict=True):
        micro, total = result[part]["micro"], sum(kinds.values())
        assert micro["gold"] == micro["correct"] + total - kinds["spurious"]
        assert micro["predicted"] == micro["correct"] + total - kinds["missed"]
    spans = {tuple(entity.values()) for entity in gold["entities"]}
    assert result["nested_entities"]["gold"] == len(
        {a for a in spans for b in spans - {a} if b[0] < a[1] > a[0] < b[1]}
    )


def test_nested_recall_counts_only_gold_that_overlaps():
    result = score([marked(TEXT, MARA, LABS, ("Norvia", "Place"))], [GOLD])
    assert result["nested_entities"] == {"recall": 0.5, "gold": 2, "correct": 1, "intervals": ANY}


@pytest.mark.parametrize(
    ("predicted", "message"),
    [([], "predicted records end after 0"), ([GOLD] * 2, "gold records end after 1"), ([marked("Mara")], "record 1")],
)
def test_records_that_do_not_line_up_are_refused(predicted, message):
    with pytest.raises(ValueError, match=message):
        score(iter([GOLD]), iter(predicted))


def test_nothing_to_find_gives_plain_json_with_zeros():
    result = score([{"text": "", "entities": []}], [marked("")])
    assert json.loads(json.dumps(result, allow_nan=False))["entities"]["macro"]["f1"] == 0


def test_the_table_leaves_out_relations_when_there_are_none():
    assert format_scores(score([marked(TEXT, MARA, ("Oslo", "地点"))], [marked(TEXT, MARA)])).splitlines() == [
        "Entities           Precision         Recall              F1  Gold  Predicted  Correct",
        "  Person       100.0 (6-100)  100.0 (6-100)  100.0 (12-100)     1          1        1",
        "  地点           0.0 (0-100)     0.0 (0-94)      0.0 (0-97)     1          0        0",
        "  all (micro)  100.0 (6-100)    50.0 (2-98)     66.7 (5-99)     2          1        1",
        "  all (macro)   50.0 (3-100)    50.0 (3-97)     50.0 (6-98)",
        "",
        "In brackets: 95% intervals, for other texts like these.",
        "Errors in entities: 1 missed",
    ]


def test_the_evaluate_module_takes_pipeline_output_and_gives_the_same_scores(tmp_path, monkeypatch):
    import evaluate

    monkeypatch.setattr(evaluate.config, "HF_MODULES_CACHE", tmp_path)
    metric = evaluate.load(EVALUATE_MODULE, cache_dir=str(tmp_path))
    found = marked(TEXT, (*MARA, 0.9), (*LABS, 0.8), relations=[(1, 0, "runs", 0.7)], id=3, day=datetime.date.min)
    metric.add(prediction=marked(TEXT), reference={"text": TEXT, "entities": []})
    result = metric.compute(predictions=[found], references=[GOLD], symmetric=["runs"])
    assert result == score([GOLD], [found], symmetric=["runs"])
