"""What a run may do to its folder, which runs resume, and that a finished model is never lost."""

import io
import json
import shutil
import sys

import pytest
from tiny import RECORDS, make_trainer, record, reworded, save_encoder
from transformers import TrainerCallback

import hf_wordpair
from hf_wordpair.cli import main
from hf_wordpair.formats import write_records


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def command(flags, folder):
    return ["train", *flags, "--max_steps", "6", "--eval_steps", "2", "--output_dir", str(folder)]


@pytest.fixture
def at_step(monkeypatch):
    """Call a function once, in the middle of the next run."""

    def arrange(action, step=4):
        training_step = hf_wordpair.ExtractionTrainer.training_step

        def watched(trainer, *args, **kwargs):
            if trainer.state.global_step == step:
                monkeypatch.setattr(hf_wordpair.ExtractionTrainer, "training_step", training_step)
                action()
            return training_step(trainer, *args, **kwargs)

        monkeypatch.setattr(hf_wordpair.ExtractionTrainer, "training_step", watched)

    return arrange


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture
def interrupted(command, at_step):
    at_step(interrupt)
    assert main(command) == 130


def steps(folder):
    return sorted(int(path.parent.name.split("-")[1]) for path in folder.rglob("trainer_state.json"))


def test_a_copy_of_a_checkpoint_and_a_note_in_one_are_the_users(command, folder, at_step):
    def keep():
        shutil.copytree(folder / "checkpoint-4", folder / "checkpoint-77")
        (folder / "checkpoint-4/notes.txt").write_text("mine")

    at_step(keep)
    assert main(command) == 0
    assert steps(folder) == [77] and [path.name for path in (folder / "checkpoint-4").iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(("limit", "kept"), [(None, [1, 2, 3, 4]), (2, [3, 4]), (1, [4])])
def test_the_trainer_keeps_as_many_of_its_checkpoints_as_asked(encoder, folder, limit, kept):
    (folder / "checkpoint-2").mkdir(parents=True)
    (folder / "checkpoint-2/config.json").write_text("mine")
    arguments = {"max_steps": 4, "eval_strategy": "no", "save_strategy": "steps", "save_steps": 1}
    make_trainer(encoder, folder, arguments=arguments | {"save_total_limit": limit}).train()
    assert steps(folder) == kept and (folder / "checkpoint-2/config.json").read_text() == "mine"


@pytest.mark.parametrize("name", ["README.md", "training.json"])
def test_a_file_added_after_an_interruption_is_not_replaced_unasked(interrupted, command, folder, name):
    (folder / name).write_text("mine")
    assert main(command) == 1
    assert (folder / name).read_text() == "mine" and steps(folder)


def test_a_file_added_during_training_stays_and_the_model_is_saved_beside_it(command, folder, at_step, capsys):
    at_step(lambda: (folder / "README.md").write_text("mine"))
    assert main(command) == 1
    (spare,) = folder.glob("finished-model-*")
    assert (folder / "README.md").read_text() == "mine" and str(spare) in capsys.readouterr().err
    assert hf_wordpair.load(spare).model.config.entity_labels


def test_an_export_that_is_not_ours_is_not_removed(command, folder, capsys):
    folder.mkdir()
    (folder / "encoder.onnx").write_text("mine")
    assert main([*command, "--overwrite"]) == 1
    assert "belongs to no model of ours" in capsys.readouterr().err


def test_two_trainings_cannot_share_a_folder(command, encoder, folder, at_step, capsys):
    def second():
        assert main([*command, "--overwrite"]) == 1
        with pytest.raises(FileExistsError, match="another job is writing"):
            make_trainer(encoder, folder).train()

    at_step(second)
    assert main(command) == 0
    assert "another job is writing" in capsys.readouterr().err


def test_a_label_that_the_terminal_cannot_print_stops_nothing(command, tmp_path, monkeypatch):
    write_records([record(f"[Oslo|地名] {n}") for n in range(10)], tmp_path / "train.jsonl", overwrite=True)
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(command) == 0
    assert rb"\u5730\u540d" in terminal.buffer.getvalue()


@pytest.mark.parametrize(
    "step", ["run.print_results", "run.update_scores", "scoring_trainer.calibrate", "scoring_trainer.score"]
)
def test_the_model_is_saved_whatever_fails_after_training(command, folder, tmp_path, at_step, monkeypatch, step):
    def fail(*_):
        raise OSError("closed")

    at_step(lambda: monkeypatch.setattr(f"hf_wordpair.training.{step}", fail))
    write_records(reworded(RECORDS), data := str(tmp_path / "gold.jsonl"))
    assert main([*command, "--eval_strategy", "no", "--validation_file", data, "--test_file", data]) == 1
    assert json.loads((folder / "training.json").read_text())["settings"]["steps"] == 6
    assert hf_wordpair.load(folder).model.config.entity_labels


def test_a_disk_with_no_room_for_the_model_is_refused_before_training(command, at_step, monkeypatch, capsys):
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    at_step(interrupt, step=0)
    assert main(command) == 1
    assert "is full" in capsys.readouterr().err


@pytest.mark.parametrize("way", ["", "--resume_from_checkpoint true", "--resume_from_checkpoint {folder}/checkpoint-4"])
def test_a_resume_refuses_other_data_or_settings_on_every_path(interrupted, command, folder, tmp_path, way, capsys):
    write_records(RECORDS[1:], tmp_path / "other.jsonl")
    other_encoder = save_encoder(tmp_path / "other", seed=1)
    command += way.format(folder=folder).split()
    for change, named in [
        (f"--train_file {tmp_path}/other.jsonl", "training data"),
        (f"--validation_file {tmp_path}/other.jsonl", "validation data"),
        ("--eval_strategy no", "--eval_strategy"),
        ("--max_grad_norm 5", "--max_grad_norm"),
        ("--dropout 0.5", "model settings"),
        (f"--model_name_or_path {other_encoder}", "--model_name_or_path"),
    ]:
        assert main([*command, *change.split(), *["--overwrite"] * bool(way)]) == 1
        assert named in capsys.readouterr().err.partition("other data or settings")[2]
    assert main([*command, "--logging_steps", "1", "--per_device_eval_batch_size", "2"]) == 0
    assert "Resuming from" in capsys.readouterr().err


def test_asking_not_to_resume_starts_anew_only_with_overwrite(interrupted, command, capsys):
    command += ["--resume_from_checkpoint", "false"]
    assert [main(command), main([*command, "--overwrite"])] == [1, 0]
    assert "Resuming" not in capsys.readouterr().err


def test_a_run_does_not_remove_the_checkpoint_that_it_starts_from(interrupted, command, folder, capsys):
    assert main([*command, "--model_name_or_path", str(folder / "checkpoint-4"), "--overwrite"]) == 1
    assert "is an input" in capsys.readouterr().err and 4 in steps(folder)


def test_a_resume_in_python_refuses_other_data_too(encoder, checkpoint, folder):
    class Interrupt(TrainerCallback):
        on_save = staticmethod(lambda *_, **__: interrupt())

    arguments = {"max_steps": 4, "eval_steps": 2, "save_strategy": "steps"}
    first = make_trainer(encoder, folder, arguments=arguments)
    first.add_callback(Interrupt)
    with pytest.raises(KeyboardInterrupt):
        first.train()
    with pytest.raises(FileExistsError, match="training data"):
        make_trainer(encoder, folder, RECORDS[1:], RECORDS, arguments).train(resume_from_checkpoint=True)
    with pytest.raises(ValueError, match="nothing can resume from it"):
        make_trainer(encoder, folder, arguments=arguments).train(str(checkpoint))
    assert make_trainer(encoder, folder, arguments=arguments).train(resume_from_checkpoint=True).global_step == 4
