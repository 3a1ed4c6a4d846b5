import json

import pytest
from tiny import RECORDS

from hf_wordpair.cli import main
from hf_wordpair.formats import read_records, write_records
from hf_wordpair.modeling.records import labels_in
from hf_wordpair.training.recipes import parse_recipe


def labels_printed(capsys):
    return labels_in([json.loads(line) for line in capsys.readouterr().out.splitlines()])


@pytest.fixture
def gold(tmp_path):
    write_records(RECORDS, tmp_path / "gold.jsonl")
    return str(tmp_path / "gold.jsonl")


def test_labels_are_merged_swapped_and_dropped_with_their_relations(gold, capsys):
    assert main(["convert", gold, "--rename", "Person=Org", "--rename", "Org=Person", "--drop", "Place"]) == 0
    first = json.loads((output := capsys.readouterr()).out.splitlines()[0])
    assert [entity["label"] for entity in first["entities"]] == ["Org", "Person"]
    assert "based_in" not in output.out and "dropped: 'Place'" in output.err
    assert main(["convert", gold, "--rename", "Place=Org", "--rename", "Persn=Org", "--drop", "works_for"]) == 0
    assert "may be misspelt\n          'Persn'" in capsys.readouterr().err


def test_of_two_answers_that_merge_the_surer_stays():
    entities = [{"start": 0, "end": 1, "label": label, "score": score} for label, score in (("A", 0.6), ("B", 0.9))]
    (record,) = read_records([{"text": "a", "entities": entities}], label_map={"A": "B"})
    assert [(entity["label"], entity["score"]) for entity in record["entities"]] == [("B", 0.9)]


@pytest.mark.parametrize("flags", [["--rename", "Org"], ["--rename", "Org=A", "--drop", "Org"]])
def test_a_contradictory_change_is_refused(gold, flags, capsys):
    assert main(["check", gold, *flags]) == 1
    assert "--rename" in capsys.readouterr().err


def test_predictions_are_changed_as_the_gold_is(checkpoint, gold, capsys):
    changes = ["--rename", "Org=Firm", "--drop", "Place"]
    for command in (["score", gold, gold], ["evaluate", str(checkpoint), gold]):
        assert main([*command, "--json", *changes]) == 0
        entities = json.loads(capsys.readouterr().out)["entities"]
        assert (set(entities["labels"]), entities["micro"]["f1"]) == ({"Firm", "Person"}, 1)
    assert main(["extract", str(checkpoint), gold, *changes]) == 0
    assert labels_printed(capsys) == ({"Firm", "Person"}, {"works_for"})


def test_a_recipe_holds_changes_and_flags_replace_them(tmp_path):
    (tmp_path / "a.yaml").write_text("rename: {A: X, B: X}\ndrop: [C, D]\ntrain_file: a\noutput_dir: b\n")
    assert parse_recipe([str(tmp_path / "a.yaml")]).reading["label_map"] == {"A": "X", "B": "X", "C": None, "D": None}
    assert parse_recipe([str(tmp_path / "a.yaml"), "--drop", "E"]).reading["label_map"] == {
        "A": "X",
        "B": "X",
        "E": None,
    }


def test_a_checkpoint_remembers_the_changes(flags, gold, tmp_path, capsys):
    model, changes = str(tmp_path / "model"), ["--rename", "Person=Org", "--rename", "Org=Person", "--drop", "Place"]
    assert main(["train", *flags, *changes, "--max_steps", "100", "--test_file", gold, "--output_dir", model]) == 0
    card = json.loads((tmp_path / "model/training.json").read_bytes())["scores"]["test"]
    assert card["entities"]["micro"]["f1"] > 0.5
    assert "`Place` dropped." in (tmp_path / "model/README.md").read_text("utf-8")
    for repeated in ([], changes):
        capsys.readouterr()
        assert main(["evaluate", model, gold, "--json", "--precision", "float32", *repeated]) == 0
        assert json.loads(capsys.readouterr().out) == card
    assert main(["extract", model, gold, "--given_entities"]) == 0
    assert labels_printed(capsys)[0] == {"Org", "Person"}

    further = ["train", *flags, "--model_name_or_path", model, "--max_steps", "1", "--output_dir", str(tmp_path / "b")]
    assert main([*further, "--rename", "works_for=leads"]) == 1
    assert "cannot be renamed" in capsys.readouterr().err
    assert main(further) == 0
    config = json.loads((tmp_path / "b/config.json").read_bytes())
    assert config["label_map"] == {"Person": "Org", "Org": "Person", "Place": None}
    assert config["entity_labels"] == ["Org", "Person"]
