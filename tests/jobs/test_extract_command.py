import json
import sys
from unittest.mock import ANY

import pytest
from tiny import RECORDS, found

from hf_wordpair.cli import main
from hf_wordpair.formats import write_records

SENTENCE = "Mara Voss runs Norvia Labs."
ENTITIES = [("Mara Voss", "Person"), ("Norvia Labs", "Org")]
FOUND = (ENTITIES, [("Mara Voss", "works_for", "Norvia Labs")])


def json_lines(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def test_a_piped_sentence_gives_a_record_with_either_model(run, pipe, either_checkpoint):
    pipe(f"{SENTENCE}\n".encode())
    status, (record,), errors = run("-", model=either_checkpoint)
    assert (status, found(record)[0], errors) == (0, ENTITIES, "")


def test_other_keys_pass_through_and_old_labels_are_replaced(run, tmp_path):
    old = {"entities": [{"start": 0, "end": 4, "label": "Old"}], "relations": [{"head": 0, "tail": 0, "label": "old"}]}
    _, (record,), _ = run(json_lines(tmp_path / "a.jsonl", {"id": None, "text": SENTENCE, "odd": "\ud83d", **old}))
    assert (record["id"], record["odd"], found(record)) == (None, "\ud83d", FOUND)


def test_given_entities_are_kept_and_a_row_that_the_model_refuses_spoils_no_other(run, tmp_path):
    rows = [{"id": n, "text": SENTENCE, "entities": RECORDS[0]["entities"]} for n in range(7)]
    rows[1]["entities"] = [{"start": 0, "end": 99, "label": "Org"}]
    del rows[5]["entities"]
    status, records, errors = run(json_lines(tmp_path / "a.jsonl", *rows), "--given_entities")
    assert status == 1 and [record["id"] for record in records] == [0, 2, 3, 4, 6]
    assert all(record["entities"] == RECORDS[0]["entities"] and found(record) == FOUND for record in records)
    assert "a.jsonl, line 2: " in errors and "a.jsonl, line 6: " in errors and "2 row(s)" in errors


def test_half_of_a_surrogate_pair_in_a_text_does_not_stop_the_job(run, tmp_path):
    status, records, _ = run(json_lines(tmp_path / "a.jsonl", {"text": "Oslo \ud83d"}))
    assert (status, records[0]["text"]) == (0, "Oslo \ud83d")


@pytest.mark.parametrize("format", ["records", "doccano", "conll"])
def test_predictions_on_labelled_data_score_as_the_model_evaluates(run, checkpoint, tmp_path, capsys, format):
    gold, predicted = str(tmp_path / "gold.data"), str(tmp_path / "predicted.jsonl")
    write_records(RECORDS, gold, format)
    options = ["--threshold", "Org=1"]  # so that gold which leaked into the predictions would show
    assert run(gold, "--output", predicted, *options)[0] == 0
    assert main(["score", gold, predicted, "--json"]) == 0
    scored = capsys.readouterr().out
    assert main(["evaluate", str(checkpoint), gold, "--json", "--precision", "float32", *options]) == 0
    assert {**json.loads(scored), "seen_texts": ANY} == json.loads(capsys.readouterr().out)


def test_mistakes_in_paths_are_found_before_the_model_is_loaded(run, tmp_path):
    source, taken = json_lines(tmp_path / "a.jsonl", SENTENCE), json_lines(tmp_path / "taken.jsonl", "mine")
    (tmp_path / "empty").mkdir()
    for argv, message in [
        ([source, tmp_path / "typo.txt"], "typo.txt: no such file"),
        ([tmp_path / "empty"], "holds no file to read"),
        ([source, "--output", taken], "--overwrite"),
        ([source, "--output", taken, "--resume"], "--overwrite"),
        ([source, "--output", tmp_path], "is a folder"),
        ([source, "--output", source, "--overwrite"], "both an input and the output"),
    ]:
        status, _, errors = run(*argv, model=tmp_path / "empty")
        assert status == 1 and message in errors
    assert taken.read_text() == '"mine"\n' and len(list(tmp_path.iterdir())) == 3


def test_an_output_inside_an_input_folder_is_never_read(run, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(SENTENCE)
    output = tmp_path / "out.jsonl"
    assert run(tmp_path, "--output", output)[0] == 0
    first = output.read_text()
    output.chmod(0o600)
    assert run(tmp_path, "--output", output, "--overwrite")[0] == 0
    assert output.read_text() == first and json.loads(first)["id"] == "a.txt"
    assert output.stat().st_mode & 0o777 == 0o600
    with output.open("a") as redirected, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", redirected)
        assert run(tmp_path)[0] == 0
    assert output.read_text() == first * 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "out.jsonl"]


def test_a_job_in_which_everything_fails_leaves_no_file(run, tmp_path):
    source = json_lines(tmp_path / "a.jsonl", {"body": SENTENCE})
    assert run(source, "--output", tmp_path / "out.jsonl")[0] == 1
    assert list(tmp_path.iterdir()) == [source]


def test_a_terminal_gets_a_progress_bar(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "%|" in run(json_lines(tmp_path / "a.jsonl", SENTENCE))[2]


def test_the_view_is_for_people(checkpoint, pipe, capsys):
    pipe(SENTENCE.encode())
    assert main(["extract", str(checkpoint), "-", "--view"]) == 0
    assert "Mara Voss ─works_for→ Norvia Labs" in capsys.readouterr().out
