"""No wrong model runs, or is published, in silence."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save
from tiny import RECORDS, save_encoder
from transformers import AutoModel, AutoTokenizer

import hf_wordpair
from hf_wordpair.publishing import files_to_publish

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


def change_bytes(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def change_json(change):
    def edit(path):
        content = json.loads(path.read_bytes())
        change(content)
        path.write_text(json.dumps(content))

    return edit


def change_weight(name, change):
    def edit(path):
        weights = {key: weight.clone() for key, weight in load_file(path).items()}
        change(weights[name])
        path.write_bytes(save(weights, {"format": "pt"}))

    return edit


def swap_tokens(tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["Mara"], vocabulary["Oslo"] = vocabulary["Oslo"], vocabulary["Mara"]


def zero_tail(content):
    return content[: len(content) * 9 // 10].ljust(len(content), b"\0")


WEIGHTS = {
    "NaN": change_weight("head.entities.bias", lambda weight: weight[1].fill_(torch.nan)),
    "infinity": change_weight(
        "encoder.embeddings.word_embeddings.weight", lambda weight: weight[9, 3].fill_(-torch.inf)
    ),
    "one zero matrix": change_weight("encoder.encoder.layer.0.output.dense.weight", torch.zero_),
    "zero tail": change_bytes(zero_tail),
    "all zero": change_bytes(lambda content: bytes(len(content))),
    "cut short": change_bytes(lambda content: content[:-100]),
    "pointer": change_bytes(lambda _: POINTER),
}
CONFIGS = {
    "a label more": change_json(lambda config: config["entity_labels"].append("Date")),
    "a unit more": change_json(lambda config: config.update(depth=1)),
    "a layer less": change_json(lambda config: config["encoder_config"].update(num_hidden_layers=0)),
}
DAMAGE = [
    *(("model.safetensors", name, damage) for name, damage in WEIGHTS.items()),
    *(("config.json", name, damage) for name, damage in CONFIGS.items()),
    ("config.json", "labels in another order", change_json(lambda config: config["entity_labels"].reverse())),
    ("config.json", "no encoder", change_json(lambda config: config.pop("encoder_config"))),
    ("tokenizer.json", "another vocabulary", change_json(swap_tokens)),
    ("tokenizer_config.json", "the encoder's own", change_json(lambda config: config.pop("entity_labels"))),
    ("encoder.onnx", "not a graph", lambda path: path.write_bytes(b"exported")),
    ("encoder.onnx", "pointer", lambda path: path.write_bytes(POINTER)),
    *(
        (file, name, WEIGHTS[name])
        for file in ("config.json", "tokenizer.json", "tokenizer_config.json")
        for name in ("cut short", "pointer")
    ),
]


@pytest.fixture
def copy(checkpoint, tmp_path):
    return shutil.copytree(checkpoint, tmp_path / "copy")


@pytest.mark.parametrize("opener", [hf_wordpair.load, files_to_publish])
@pytest.mark.parametrize(("file", "name", "damage"), DAMAGE, ids=[f"{file}: {name}" for file, name, _ in DAMAGE])
def test_damage_is_refused_on_opening_and_before_a_push_with_the_file_named(copy, opener, file, name, damage):
    damage(copy / file)
    with pytest.raises(ValueError, match=file) as refusal:
        opener(copy)
    assert name != "pointer" or "git lfs pull" in str(refusal.value)


@pytest.mark.parametrize("name", [*WEIGHTS, *CONFIGS])
def test_the_code_that_travels_refuses_damaged_weights_too(copy, name):
    WEIGHTS[name](copy / "model.safetensors") if name in WEIGHTS else CONFIGS[name](copy / "config.json")
    with pytest.raises(ValueError, match=r"model\.safetensors"):
        AutoModel.from_pretrained(copy)


def test_a_hole_in_a_large_matrix_is_found(tmp_path):
    model, _ = hf_wordpair.build(save_encoder(tmp_path / "encoder", intermediate_size=20_000), RECORDS)
    model.encoder.encoder.layer[0].intermediate.dense.weight.data[3000:12_000] = 0
    model.save_pretrained(tmp_path / "model")
    with pytest.raises(ValueError, match=r"intermediate\.dense\.weight is filled with zeros"):
        AutoModel.from_pretrained(tmp_path / "model")
    with pytest.raises(ValueError, match="filled with zeros"):
        model.push_to_hub("never")


@pytest.mark.parametrize("settings", [{"architecture": "mrc"}, {"table": "single"}])
def test_weights_that_start_at_zero_are_no_damage(tmp_path, settings):
    model, tokenizer = hf_wordpair.build(save_encoder(tmp_path / "encoder", "roberta"), RECORDS, **settings)
    model.encoder.embeddings.token_type_embeddings.weight.data.zero_()  # as in roberta-base
    hf_wordpair.ExtractionPipeline(model, tokenizer).save_pretrained(tmp_path / "model")
    torch.testing.assert_close(hf_wordpair.load(tmp_path / "model").model.state_dict(), model.state_dict())


@pytest.mark.parametrize("tokens", [-100, 100])
def test_an_old_checkpoint_refuses_a_vocabulary_of_another_size(tmp_path, tokens):
    def resize(tokenizer):
        names = list(tokenizer["model"]["vocab"])
        names = names[:tokens] if tokens < 0 else names + [f"new{n}" for n in range(tokens)]
        tokenizer["model"]["vocab"] = {name: index for index, name in enumerate(names)}

    folder = shutil.copytree(Path(__file__).parent / "fixtures/format-3/wordpair", tmp_path / "old")
    change_json(resize)(folder / "tokenizer.json")
    with pytest.raises(ValueError, match=r"tokenizer\.json is another encoder's"):
        hf_wordpair.load(folder)


def test_tokens_that_a_user_adds_leave_the_tokenizer_the_models_own(checkpoint):
    model, tokenizer = AutoModel.from_pretrained(checkpoint), AutoTokenizer.from_pretrained(checkpoint)
    tokenizer.add_tokens(["Korvex"])
    model.encoder.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    assert hf_wordpair.ExtractionPipeline(model, tokenizer)(RECORDS[0]["text"])["relations"]
