import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import RECORDS, reworded, save_encoder

import hf_wordpair
from hf_wordpair.cli import main
from hf_wordpair.training.recipes import parse_recipe
from hf_wordpair.training.run import finish, make_trainer, start

ROOT = Path(__file__).parents[2]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def test_a_recipe_trains_a_model_that_evaluate_scores_alike(flags, tmp_path, capsys):
    (tmp_path / "recipe.yaml").write_text("max_steps: 9999\ndepth: 0\neval_steps: 50\n")
    data, folder = str(tmp_path / "train.jsonl"), tmp_path / "model"
    recipe = [str(tmp_path / "recipe.yaml"), *flags, "--max_steps", "100", "--test_file", data]
    assert main(["train", *recipe, "--output_dir", str(folder)]) == 0
    output = capsys.readouterr()
    assert "held out" in output.err
    assert output.out.startswith("Scores on the validation data")
    assert not [path for path in folder.iterdir() if path.is_dir() or path.suffix in (".bin", ".pt")]
    summary = json.loads((folder / "training.json").read_text())
    assert (summary["settings"]["steps"], json.loads((folder / "config.json").read_text())["depth"]) == (100, 0)

    assert main(["evaluate", str(folder), data, "--json", "--precision", "float32"]) == 0
    assert json.loads(capsys.readouterr().out) == summary["scores"]["test"]
    assert summary["scores"]["test"]["entities"]["micro"]["f1"] > 0.5


def test_evaluate_scores_only_the_chosen_labels(checkpoint, tmp_path, capsys):
    assert main(["evaluate", str(checkpoint), write(tmp_path / "a.jsonl", RECORDS), "--json", "--labels", "Place"]) == 0
    entities = json.loads(capsys.readouterr().out)["entities"]
    assert (list(entities["labels"]), entities["micro"]["f1"]) == (["Place"], 1)


def test_evaluate_scores_a_chosen_relation_whatever_its_ends(checkpoint, tmp_path, capsys):
    gold = write(tmp_path / "a.jsonl", RECORDS)
    assert main(["evaluate", str(checkpoint), gold, "--json", "--labels", "Person", "works_for"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert list(scores["entities"]["labels"]) == ["Person"]
    assert scores["relations_strict"]["micro"]["correct"] == 16


def test_a_finished_model_is_replaced_only_on_request(flags, tmp_path, capsys):
    command = ["train", *flags, "--max_steps", "1", "--output_dir", str(tmp_path / "model")]
    assert [main(command), main(command), main([*command, "--overwrite"])] == [0, 1, 0]
    assert "pass --overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("epochs: 3", "unknown setting epochs"),
        ("a: [", "not valid YAML"),
        ("- a", "not a recipe"),
        ("", "not a recipe"),
        ("architecture: mrc\ndepth: 1", "no setting depth"),
        ("symmetric_relations: [married]", "not among the relations"),
        ("descriptions: company", "must map labels"),
        ("validation_file: absent.jsonl", "no such file"),
    ],
)
def test_a_mistake_in_a_recipe_gets_a_message(flags, tmp_path, capsys, recipe, message):
    (tmp_path / "recipe.yaml").write_text(recipe)
    assert main(["train", str(tmp_path / "recipe.yaml"), *flags, "--output_dir", str(tmp_path / "model")]) == 1
    assert message in capsys.readouterr().err


def test_recipe_values_mean_what_they_say(tmp_path):
    text = "\ufeffeval_strategy: no\r\nlearning_rate: 1e-5\r\nqueries:\r\n  NO: nitric oxide\r\nbf16: false\r\n"
    (tmp_path / "recipe.yaml").write_text(text, encoding="utf-8", newline="")
    recipe = parse_recipe([str(tmp_path / "recipe.yaml"), "--train_file", "a", "--output_dir", "b"])
    assert (recipe.training.eval_strategy, recipe.training.learning_rate, recipe.training.bf16) == ("no", 1e-5, False)
    assert recipe.model.given()["descriptions"] == {"NO": "nitric oxide"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/recipes/*-paper-*.yaml")), ids=lambda path: path.stem)
def test_each_papers_recipe_trains_with_our_additions_off(path, flags, encoder, tmp_path):
    command = [str(path), *flags, "--head_learning_rate", "4e-3", "--max_steps", "30", "--eval_steps", "30"]
    recipe = parse_recipe([*command, "--logging_steps", "10", "--output_dir", str(tmp_path / "model")])
    splits = start(recipe)
    finish(trainer := make_trainer(recipe, splits), recipe, splits)
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses[-1] < losses[0]
    model = hf_wordpair.load(tmp_path / "model").model
    assert (model.config.overlap, model.config.relation_arguments, model.config.symmetric_relations) == ("any", {}, [])
    assert (model.config.entity_calibration, trainer.summary.get("trained_on_held_out")) == ([1, 0], None)
    assert all(len(item) == 1 for item in trainer._get_train_sampler())
    pretrained = load_file(encoder / "model.safetensors")["embeddings.word_embeddings.weight"]
    assert not model.get_input_embeddings().weight.equal(pretrained)


def test_a_killed_run_resumes_and_ends_where_an_unbroken_one_does(flags, tmp_path, capsys):
    command = ["train", *flags, "--max_steps", "200", "--eval_steps", "13", "--output_dir"]
    killed, unbroken = tmp_path / "killed", tmp_path / "unbroken"
    environment = {**os.environ, "OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen([sys.executable, "-m", "hf_wordpair", *command, str(killed)], env=environment) as process:
        while process.poll() is None and not list(killed.glob("checkpoint-*/trainer_state.json")):
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    (killed / "checkpoint-195").mkdir()  # as a kill during a save leaves it
    (killed / "checkpoint-195" / "model.safetensors").write_bytes(b"cut short")

    assert main([*command, str(killed), "--seed", "1"]) == 1
    assert "unfinished run with other data or settings" in capsys.readouterr().err
    assert main([*command, str(killed)]) == 0
    assert "Resuming from" in capsys.readouterr().err
    assert main([*command, str(unbroken), "--resume_from_checkpoint", "false"]) == 0
    torch.testing.assert_close(*(load_file(each / "model.safetensors") for each in (killed, unbroken)), atol=0, rtol=0)


def test_an_interrupted_final_save_leaves_the_model_that_was_there(flags, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError("No space left on device")

    command = ["train", *flags, "--max_steps", "1", "--output_dir", str(tmp_path / "model"), "--overwrite"]
    assert main(command) == 0
    before = (tmp_path / "model" / "model.safetensors").read_bytes()
    monkeypatch.setattr("hf_wordpair.training.saving.card_for", fail)
    assert main([*command, "--seed", "1"]) == 1
    assert (tmp_path / "model" / "model.safetensors").read_bytes() == before
    assert (tmp_path / "model" / "config.json").exists()


@pytest.mark.parametrize("architecture", ["wordpair", "mrc"])
def test_two_processes_train_and_score_as_one_does(architecture, flags, tmp_path):
    still = save_encoder(tmp_path / "still", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    validation = write(tmp_path / "validation.jsonl", reworded(RECORDS[::5]))
    flags += f"--architecture {architecture} --model_name_or_path {still} --validation_file {validation}".split()
    flags += [
        "--dropout",
        "0",
        "--max_steps",
        "120",
        "--eval_steps",
        "60",
        "--dataloader_drop_last",
        "--train_on_held_out=true",
    ]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()
    two = ["--per_device_train_batch_size", "2", "--output_dir", str(tmp_path / "two")]
    subprocess.run([sys.executable, *launch, ROOT / "examples/train.py", *flags, *two], check=True, timeout=240)
    assert main(["train", *flags, "--per_device_train_batch_size", "4", "--output_dir", str(tmp_path / "one")]) == 0

    one, two = (json.loads((tmp_path / name / "training.json").read_text()) for name in ("one", "two"))
    assert (two["settings"]["batch_size"], two["settings"]["closing_steps"]) == (4, 24)
    assert two["scores"] == one["scores"]
    assert two["scores"]["validation"]["entities"]["micro"]["gold"] == sum(len(r["entities"]) for r in RECORDS[::5])
    assert two["scores"]["validation"]["entities"]["micro"]["f1"] > 0.5


@pytest.mark.parametrize("name", ["README.md", "requirements.txt", "training.json", "records.py", "encoder.onnx"])
def test_a_users_own_file_in_the_output_folder_is_never_replaced_unasked(flags, tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert main(["train", *flags, "--max_steps", "1", "--output_dir", str(tmp_path)]) == 1
    assert f"already holds {name}" in capsys.readouterr().err


def test_evaluating_twenty_times_the_texts_takes_about_the_same_memory(checkpoint, tmp_path):
    long = {**RECORDS[0], "text": RECORDS[0]["text"][:-1] + " and it rained" * 15}
    files = [write(tmp_path / f"{count}.jsonl", [long] * count) for count in (100, 2000)]
    code = (
        "import resource, sys; from hf_wordpair.cli import main\n"
        "for gold in sys.argv[2:]:\n"
        "    assert main(['evaluate', sys.argv[1], gold, '--threshold', '1']) == 0\n"
        "    print('peak', resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    # Started from a shell, which is small: a child of this process would inherit its peak.
    command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", code, checkpoint, *files]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    few, many = (int(line.split()[1]) for line in output.splitlines() if line.startswith("peak"))
    assert many < 1.15 * few


@pytest.mark.parametrize(
    ("flags", "chosen"), [([], None), (["--train_on_held_out"], True), (["--train_on_held_out", "false"], False)]
)
def test_training_on_the_hold_out_is_switched_as_the_stock_flags_are(flags, chosen):
    assert parse_recipe(["--train_file", "a", "--output_dir", "b", *flags]).training.train_on_held_out is chosen
