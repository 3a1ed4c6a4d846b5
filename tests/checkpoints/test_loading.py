import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import RECORDS, found, nearly
from transformers import pipeline

import hf_wordpair
from hf_wordpair.modeling.configuration_extraction import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def copy(checkpoint, tmp_path):
    return shutil.copytree(checkpoint, tmp_path / "copy")


def edit(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def test_every_format_version_has_fixtures():
    assert {folder.name for folder in FIXTURES.iterdir()} == {f"format-{n + 1}" for n in range(FORMAT_VERSION)}


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_checkpoint_gives_what_it_gave_and_does_so_when_saved_again(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_bytes())
    model, tokenizer = hf_wordpair.build(folder, RECORDS)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "config.json").read_bytes())["format_version"] == FORMAT_VERSION
    for checkpoint in (folder, tmp_path):
        results = hf_wordpair.load(checkpoint)([each["text"] for each in expected], precision="float32")
        assert results == nearly(expected)


def test_a_finished_checkpoint_holds_no_pickle_and_no_local_path(either_checkpoint, tmp_path_factory):
    for path in either_checkpoint.iterdir():
        assert path.suffix in {".safetensors", ".json", ".jsonl", ".py", ".md", ".txt"} or path.name == ".gitignore"
        assert str(tmp_path_factory.getbasetemp()).encode() not in path.read_bytes()


def test_a_newer_format_is_named_as_the_cause(copy):
    edit(copy / "config.json", format_version=FORMAT_VERSION + 1)
    with pytest.raises(ValueError, match="Upgrade hf-wordpair"):
        hf_wordpair.load(copy)


def test_load_runs_no_code_whatever_the_config_says(copy, extract):
    for path in [*copy.glob("*.py"), copy / "custom.py"]:
        path.write_text("raise SystemExit('checkpoint code ran')")
    asks = {
        "trust_remote_code": True,
        "auto_map": {"AutoModel": "custom.Model", "AutoConfig": "custom.Config", "AutoTokenizer": ["custom.T", None]},
        "attn_implementation": "./custom",
        "_attn_implementation": "./custom",
        "quantization_config": {"quant_method": "custom"},
    }
    encoder = json.loads((copy / "config.json").read_text())["encoder_config"]
    edit(copy / "config.json", **asks, encoder_config={**encoder, **asks})
    edit(copy / "tokenizer_config.json", auto_map=asks["auto_map"], trust_remote_code=True)
    assert found(hf_wordpair.load(copy)(RECORDS[0]["text"])) == found(RECORDS[0])

    edit(copy / "config.json", encoder_config={**encoder, **asks, "model_type": "custom"})
    with pytest.raises(ValueError, match="custom"):
        hf_wordpair.load(copy)


def test_missing_or_damaged_weights_are_an_error(copy):
    weights = load_file(copy / "model.safetensors")
    del weights["head.entities.bias"]
    save_file({name: weight.clone() for name, weight in weights.items()}, copy / "other")
    (copy / "other").replace(copy / "model.safetensors")
    with pytest.raises(ValueError, match=r"lacks 1 of the model's weights"):
        hf_wordpair.load(copy)
    (copy / "other").write_bytes(b"cut short")
    (copy / "other").replace(copy / "model.safetensors")
    with pytest.raises(ValueError, match="damaged"):
        hf_wordpair.load(copy)


def test_what_is_not_our_checkpoint_is_named(encoder, tmp_path):
    with pytest.raises(ValueError, match="not an hf-wordpair checkpoint"):
        hf_wordpair.load(encoder)
    with pytest.raises(FileNotFoundError, match=r"no config\.json"):
        hf_wordpair.load(tmp_path)


def test_an_encoder_with_only_half_precision_bin_weights_trains_in_float32(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder", ignore=shutil.ignore_patterns("*.safetensors"))
    weights = {name: weight.half() for name, weight in load_file(encoder / "model.safetensors").items()}
    torch.save(weights, folder / "pytorch_model.bin")
    edit(folder / "config.json", dtype="float16")
    model, _ = hf_wordpair.build(folder, RECORDS)
    assert torch.equal(model.get_input_embeddings().weight, weights["embeddings.word_embeddings.weight"].float())


@pytest.mark.parametrize("name", ["wordpair", "mrc"])
@pytest.mark.parametrize(("version", "commit"), [(1, "278b884"), (2, "d383b82"), (3, "63b7e05")])
def test_an_old_checkpoints_own_pipeline_runs_the_installed_model_and_tokenizer(version, commit, name, tmp_path):
    """Once the package is imported, transformers takes only the pipeline from a checkpoint's code."""
    archive = subprocess.run(["git", "archive", f"{commit}:modeling"], cwd=FIXTURES.parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    folder = shutil.copytree(FIXTURES / f"format-{version}" / name, tmp_path / f"{name}{version}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as code:
        code.extractall(folder, filter="data")
    expected = json.loads((folder / "expected.json").read_bytes())
    extract = pipeline(model=str(folder), trust_remote_code=True)
    assert extract([each["text"] for each in expected], precision="float32") == nearly(expected)
