import json

import pytest
from marked_records import marked, saved

from hf_wordpair.cli import main

OSLO = marked("Oslo grew.", ("Oslo", "Place"))
PAIR = marked("Mara met Ilse.", ("Mara", "Person"), ("Ilse", "Person"), relations=[(0, 1, "met")])


@pytest.fixture
def run(tmp_path, capsys):
    def run(gold, predicted, *flags):
        status = main(["score", saved(tmp_path / "g.jsonl", *gold), saved(tmp_path / "p.jsonl", *predicted), *flags])
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in flags else out, err, status

    return run


def test_records_are_paired_by_text_whatever_their_order_and_ids(run):
    scores, _, _ = run([OSLO | {"id": 1}, PAIR | {"id": 2}], [PAIR | {"id": 1}, OSLO | {"id": 2}], "--json")
    assert scores["entities"]["micro"]["f1"] == scores["relations_strict"]["micro"]["f1"] == 1


def test_ids_tell_equal_texts_apart(run):
    gold = [OSLO | {"id": "a"}, marked("Oslo grew.", id="b")]
    assert run(gold, gold[::-1], "--json")[0]["entities"]["micro"]["f1"] == 1


@pytest.mark.parametrize("predicted", [[PAIR, OSLO], [PAIR, OSLO, marked("Oslo  grew.")]])
def test_a_gold_text_with_no_prediction_of_its_own_is_an_error(run, predicted):
    out, err, status = run([PAIR, OSLO, OSLO], predicted)
    assert (out, status) == ("", 1)
    assert "p.jsonl lacks 1 of the 3 texts" in err and "record 3: 'Oslo grew.'" in err


def test_predictions_for_texts_with_no_gold_are_counted_and_left_out(run):
    scores, err, _ = run([OSLO], [PAIR, OSLO], "--json")
    assert scores["entities"]["micro"]["predicted"] == 1 and "has 1 other records" in err


def test_swapped_files_are_pointed_out(run):
    assert "swapped" in run([marked("Oslo grew.", ("Oslo", "Place", 0.9))], [OSLO])[1]


def test_symmetric_relations_are_right_backwards_and_a_misspelt_one_is_refused(run):
    backwards = PAIR | {"relations": [{"head": 1, "tail": 0, "label": "met"}]}
    assert "Errors in relations: 1 reversed" in run([PAIR], [backwards])[0]
    assert "Errors" not in run([PAIR], [backwards], "--symmetric_relations", "met")[0]
    assert "relations are ['met']" in run([PAIR], [backwards], "--symmetric_relations", "Met")[1]


def test_the_format_flag_describes_the_gold_only(run):
    spert = {"tokens": ["Oslo", "grew."], "entities": [{"type": "Place", "start": 0, "end": 1}], "relations": []}
    assert run([spert], [OSLO], "--format", "spert", "--json")[0]["entities"]["micro"]["f1"] == 1
