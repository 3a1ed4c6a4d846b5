"""A score is never taken on what the model has trained on, and says how far it can be trusted."""

import json
import shutil
from itertools import product

import pytest
from huggingface_hub.utils import filter_repo_objects
from marked_records import saved
from tiny import COMPANIES, PEOPLE, PLACES, RECORDS, make_trainer, record, reworded

import hf_wordpair
from hf_wordpair.cli import main
from hf_wordpair.formats.folders import HELD_OUT_NAME, PREDICTIONS_NAME, PRIVATE_NAMES, TRAINED_TEXTS_NAME
from hf_wordpair.publishing.files import files_to_publish
from hf_wordpair.training.calibration import PRIORS

NEW = [record(f"[{who}|Person] left [{at}|Place].") for who, at in product(PEOPLE, PLACES)]


def train(model, data, folder, *more, steps=120):
    flags = f"--model_name_or_path {model} --bf16 false --learning_rate 4e-3 --max_steps {steps} --eval_steps {steps}"
    files = ["--train_file", saved(folder.with_suffix(".jsonl"), *data), "--output_dir", str(folder)]
    assert main(["train", *flags.split(), *files, *map(str, more)]) == 0
    return json.loads((folder / "training.json").read_text())


def texts(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def parent(encoder, tmp_path_factory):
    train(encoder, RECORDS, folder := tmp_path_factory.mktemp("parent") / "model", steps=250)
    return folder


def test_the_hold_out_is_scored_then_trained_on_and_can_be_shown(parent, tmp_path, capsys):
    summary = json.loads((parent / "training.json").read_text())
    held, predictions = str(parent / HELD_OUT_NAME), str(parent / PREDICTIONS_NAME)
    assert main(["score", held, predictions, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == summary["scores"]["validation"]
    assert main(["show", predictions, "--gold", held, "--output", str(tmp_path / "errors.html")]) == 0
    assert (summary["training_records"], summary["settings"]["closing_steps"]) == (len(RECORDS), 50)
    assert summary["calibration_answers"]["entities"] > 0
    assert hf_wordpair.load(parent).model.config.entity_calibration not in ([1, 0], list(PRIORS[0].weights))
    assert "just before the last steps" in (parent / "README.md").read_text()


def test_nothing_of_the_texts_is_pushed_or_read_as_data(parent, capsys):
    published = files_to_publish(parent)
    assert all((parent / name).exists() and name not in published for name in PRIVATE_NAMES)
    assert not any(
        text in (parent / name).read_text()
        for text in texts(parent / HELD_OUT_NAME)
        for name in ("README.md", "training.json")
    )
    assert not list(filter_repo_objects(PRIVATE_NAMES, ignore_patterns=(parent / ".gitignore").read_text().split()))
    assert len(hf_wordpair.read_records(parent.parent)) == len(RECORDS)


def test_a_child_is_validated_only_on_texts_that_its_parent_never_saw(parent, tmp_path, capsys):
    train(parent, RECORDS + NEW, tmp_path / "child", steps=20)
    held = texts(tmp_path / "child" / HELD_OUT_NAME)
    assert held and set(held) < {each["text"] for each in NEW}
    assert "The gain on the validation data" in capsys.readouterr().out
    assert main(["evaluate", str(tmp_path / "child"), str(parent.with_suffix(".jsonl")), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["seen_texts"] == len(RECORDS)


@pytest.mark.parametrize("is_listed", [True, False])
def test_continuing_on_the_same_data_gives_no_score(checkpoint, tmp_path, capsys, is_listed):
    shutil.copytree(checkpoint, tmp_path / "parent")
    if not is_listed:  # as from the Hub, or an earlier release
        (tmp_path / "parent" / TRAINED_TEXTS_NAME).unlink()
    assert train(tmp_path / "parent", RECORDS, tmp_path / "child", steps=2)["scores"] == {}
    output = capsys.readouterr()
    assert not output.out and "Nothing can be held out" in output.err and "follow a prior" in output.err


def test_a_hold_out_that_was_not_trained_on_stays_held_out(encoder, tmp_path):
    keeping = "--train_on_held_out", "false"
    train(encoder, RECORDS, tmp_path / "parent", *keeping, "--data_seed", 3, steps=2)
    train(tmp_path / "parent", RECORDS + NEW, tmp_path / "child", steps=2)
    assert set(texts(tmp_path / "parent" / HELD_OUT_NAME)) <= set(texts(tmp_path / "child" / HELD_OUT_NAME))


def test_given_validation_data_is_scored_without_the_training_texts(encoder, tmp_path):
    validation = saved(tmp_path / "validation.jsonl", *RECORDS[:5], *NEW)
    summary = train(encoder, RECORDS, tmp_path / "model", "--validation_file", validation, steps=2)
    assert summary["scores"]["validation"]["entities"]["micro"]["gold"] == 2 * len(NEW)
    assert "trained_on_held_out" not in summary


def test_compare_says_which_model_saw_the_gold(parent, checkpoint, tmp_path, capsys):
    gold = saved(tmp_path / "gold.jsonl", *RECORDS[:3], *NEW)
    assert main(["compare", gold, str(parent), str(checkpoint), "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["doubts"] == {"first": {"seen_texts": 3}, "second": {"seen_texts": 3}}
    assert f"{parent}, or its parent, trained on 3 of these 15 texts" in output.err


def test_the_card_and_evaluate_agree_when_new_data_lacks_old_labels(checkpoint, tmp_path, capsys):
    data = [record(f"{who} runs [{what}|Org] today.") for who, what in product(PEOPLE, COMPANIES)]
    test = saved(tmp_path / "test.jsonl", *reworded(data))
    scores = train(checkpoint, data, tmp_path / "child", "--test_file", test, steps=10)["scores"]["test"]
    capsys.readouterr()
    assert main(["evaluate", str(tmp_path / "child"), test, "--json", "--precision", "float32"]) == 0
    assert json.loads(capsys.readouterr().out) == scores
    assert list(scores["entities"]["labels"]) == ["Org"]


def test_continuing_with_a_threshold_drops_the_parents_calibration(parent, tmp_path):
    train(parent, NEW, tmp_path / "child", "--threshold", 0.4, steps=2)
    config = hf_wordpair.load(tmp_path / "child").model.config
    assert (config.entity_calibration, config.relation_calibration) == ([1, 0], [1, 0, 0])


def test_evaluating_after_the_last_steps_still_gives_the_fair_score(encoder, tmp_path):
    trainer = make_trainer(encoder, tmp_path, arguments={"max_steps": 60, "train_on_held_out": True}, validation=NEW)
    trainer.train()
    assert trainer.evaluate()["eval_entities_f1"] == trainer.summary["scores"]["validation"]["entities"]["micro"]["f1"]
    assert trainer.score(NEW)["seen_texts"] == len(NEW)


@pytest.mark.parametrize(("asked", "kept"), [(None, 3), (True, 1)])
def test_later_weights_win_unless_clearly_worse_or_the_best_are_asked_for(encoder, tmp_path, asked, kept):
    arguments = {"max_steps": 4, "eval_steps": 1, "save_strategy": "steps", "load_best_model_at_end": asked}
    trainer, history = make_trainer(encoder, tmp_path, arguments=arguments), iter([0.8, 0.79, 0.78, 0.5])
    trainer.compute_metrics = lambda _: {"f1": next(history)}
    trainer.train()
    assert trainer.state.best_global_step == kept


def test_folds_score_every_text_once_and_a_stopped_run_keeps_its_folds(encoder, tmp_path, monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(AssertionError):
        patch.setattr(hf_wordpair.ExtractionTrainer, "pool_folds", stop)
        patch.setattr("hf_wordpair.training.run._save", stop)
        train(encoder, RECORDS, tmp_path / "model", "--folds", 3)
    capsys.readouterr()
    summary = train(encoder, RECORDS, tmp_path / "model", "--folds", 3)
    assert capsys.readouterr().err.count("already done") == 3
    pooled = summary["scores"]["out-of-fold"]["entities"]["micro"]
    assert pooled["gold"] == sum(len(each["entities"]) for each in RECORDS) and pooled["f1"] > 0.5
    assert sorted(texts(tmp_path / "model" / PREDICTIONS_NAME)) == sorted(each["text"] for each in RECORDS)
    assert summary["training_records"] == len(RECORDS)
    assert not [path for path in (tmp_path / "model").iterdir() if path.is_dir()]
