import json
import math

import pytest
from marked_records import saved
from tiny import RECORDS, make_trainer

import hf_wordpair
from hf_wordpair.checkpoints.private import read_trained_texts
from hf_wordpair.cli import main
from hf_wordpair.training.recipes import parse_recipe
from hf_wordpair.training.unlabelled import read_unlabelled

TEXTS = [each["text"] for each in RECORDS]
FEW = [RECORDS[0], RECORDS[8], RECORDS[16], RECORDS[27]]


@pytest.mark.parametrize("architecture", ["wordpair", "mrc"])
def test_a_student_learns_from_raw_text_what_its_labels_never_show(extract, encoder, tmp_path, architecture):
    trainer = make_trainer(encoder, tmp_path, FEW, arguments={"max_steps": 500}, architecture=architecture)
    trainer.learn_from(hf_wordpair.teach([extract], TEXTS, trainer.model.config))
    trainer.train()
    scores = trainer.score(RECORDS)
    assert scores["entities"]["micro"]["f1"] > 0.9
    assert architecture == "mrc" or scores["relations_strict"]["micro"]["f1"] > 0.8


@pytest.mark.parametrize(("chances", "taught"), [([0.9], 1), ([0.24], None), ([0.9, 0.05], 0.44), ([0.6, 0.35], 0.5)])
def test_teachers_chances_are_averaged_and_sharpened(checkpoint, chances, taught):
    teachers = [hf_wordpair.load(checkpoint, precision="float32") for _ in chances]
    for teacher, chance in zip(teachers, chances, strict=True):
        teacher.model.config.entity_calibration = [1e-3, math.log(chance / (1 - chance))]
    entities = hf_wordpair.teach(teachers, ["Oslo"], teachers[0].model.config)[0]["entities"]
    assert [each["score"] for each in entities] == ([pytest.approx(taught, abs=0.02)] * 3 if taught else [])


def test_raw_text_is_sampled_without_copies_or_labelled_sentences(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_wordpair.training.unlabelled.LEAST_CHARACTERS", 0)
    rows = [{"text": f"Line number {n % 500} stands here."} for n in range(1500)] + [{"text": f"Oh. {TEXTS[0]} Ah."}]
    flags = ["--train_file", "a", "--output_dir", "b", "--unlabelled_file", saved(tmp_path / "raw.jsonl", *rows)]
    everything = read_unlabelled(parse_recipe([*flags, "--unlabelled_ratio", "1000"]), RECORDS, RECORDS)
    assert sorted(each["text"] for each in everything) == sorted(row["text"] for row in rows[:500])
    sample = read_unlabelled(parse_recipe([*flags, "--unlabelled_ratio", "2"]), RECORDS, RECORDS)
    assert sum(len(each["text"]) for each in sample) == pytest.approx(2 * sum(map(len, TEXTS)), abs=30)


@pytest.mark.parametrize("teacher", ["none", "encoder", "checkpoint"])
def test_the_command_teaches_and_reports_the_gain(flags, teacher, request, tmp_path, capsys):
    (raw := tmp_path / "raw.txt").write_text("".join(f"{text[:-1]} today.\n\n" for text in TEXTS))
    named = [] if teacher == "none" else ["--teacher", str(request.getfixturevalue(teacher))]
    command = ["train", *flags, "--max_steps", "40", "--eval_steps", "40", "--unlabelled_file", str(raw), *named]
    assert main([*command, "--output_dir", str(tmp_path / "model")]) == 0
    output = capsys.readouterr()
    assert "labels alone" in output.out and "Gain in F1" in output.out
    assert ("may flatter its student" in output.err) == (teacher == "checkpoint")
    assert json.loads((tmp_path / "model/training.json").read_text())["unlabelled_windows"] == len(TEXTS)
    assert {"text": f"{TEXTS[0][:-1]} today."} in read_trained_texts(tmp_path / "model")


def test_a_teacher_that_lacks_a_label_is_refused_before_training(flags, mrc_checkpoint, tmp_path, capsys):
    (raw := tmp_path / "raw.txt").write_text("Something new.")
    more = ["--unlabelled_file", str(raw), "--teacher", str(mrc_checkpoint), "--output_dir", str(tmp_path / "model")]
    assert main(["train", *flags, *more]) == 1
    assert "lacks the labels ['based_in', 'works_for']" in capsys.readouterr().err
