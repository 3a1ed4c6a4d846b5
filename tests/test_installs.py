"""The committed code, installed in fresh environments outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from tiny import RECORDS, found, nearly

import hf_wordpair

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
TESTED_TORCH = next(line for line in (ROOT / "constraints.txt").read_text().split() if line.startswith("torch=="))
TEXT = RECORDS[0]["text"]
REMOTE = (
    "import json, sys; from transformers import pipeline;"
    "print(json.dumps(pipeline(model=sys.argv[1], trust_remote_code=True)(sys.argv[2], precision='float32')))"
)


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(folder, *requirements):
    if not folder.exists():
        venv.create(folder, with_pip=True)
    run(folder / "bin/pip", "install", "--quiet", "--no-compile", *requirements)


def lowest(requirements):
    return [requirement.split(",")[0].replace(">=", "==") for requirement in requirements]


def assert_opens_as_remote_code(python, checkpoint):
    result = run(python, "-c", REMOTE, checkpoint, TEXT, env={**os.environ, "HF_HUB_OFFLINE": "1"})
    assert [json.loads(result)] == nearly(hf_wordpair.load(checkpoint)([TEXT], precision="float32"))


def assert_trains_and_extracts(environment, encoder, architecture):
    Path("data.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    command = environment / "bin/hf-wordpair"
    flags = f"--train_file data.jsonl --validation_file data.jsonl --max_steps 400 --architecture {architecture}"
    run(command, "train", *flags.split(), "--model_name_or_path", encoder, "--output_dir", architecture)
    assert found(json.loads(run(command, "extract", architecture, "-", input=TEXT)))[0] == found(RECORDS[0])[0]
    assert_opens_as_remote_code(sys.executable, architecture)


def test_torch_and_transformers_alone_open_a_checkpoint_and_a_git_install_trains(
    encoder, checkpoint, mrc_checkpoint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    install(tmp_path / "env", TESTED_TORCH, "transformers")
    for saved in (checkpoint, mrc_checkpoint):
        assert_opens_as_remote_code(tmp_path / "env/bin/python", saved)
    install(tmp_path / "env", f"git+{ROOT.as_uri()}")
    assert_trains_and_extracts(tmp_path / "env", encoder, "wordpair")


def test_a_wheel_on_the_lowest_versions_exchanges_checkpoints_with_the_newest(
    encoder, checkpoint, mrc_checkpoint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run("git", "clone", "--quiet", ROOT, "source")
    run(sys.executable, "-m", "build", "source", "--outdir", "dist")
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    install(tmp_path / "env", *Path("dist").glob("*.whl"), *lowest(declared))
    for architecture, saved in (("wordpair", checkpoint), ("mrc", mrc_checkpoint)):
        assert_opens_as_remote_code(tmp_path / "env/bin/python", saved)
        assert_trains_and_extracts(tmp_path / "env", encoder, architecture)


@pytest.mark.skipif(not shutil.which("python3.11"), reason="needs Python 3.11")
def test_a_checkpoint_opens_on_an_old_python_with_the_lowest_versions_that_it_asks_for(
    checkpoint, mrc_checkpoint, tmp_path
):
    run("python3.11", "-m", "venv", tmp_path / "env", cwd=tmp_path)
    install(tmp_path / "env", *lowest((checkpoint / "requirements.txt").read_text().split()))
    for saved in (checkpoint, mrc_checkpoint):
        assert_opens_as_remote_code(tmp_path / "env/bin/python", saved)
