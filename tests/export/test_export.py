import json
import logging
import pickle
import shutil
import sys

import pytest
import torch
from tiny import RECORDS, found, save_encoder, train

import hf_wordpair
from hf_wordpair.checkpoints.onnx_encoder import OnnxEncoder
from hf_wordpair.cli import main
from hf_wordpair.publishing import files_to_publish

exporting = pytest.importorskip("hf_wordpair.export.exporting", reason="needs the export extra")

TEXTS = [each["text"] for each in RECORDS]


def test_an_export_opens_like_any_checkpoint_and_gives_its_answers(either_checkpoint, tmp_path, capsys):
    (tmp_path / "texts.txt").write_text(" ".join(TEXTS * 2))
    command = ["export", str(either_checkpoint), "--output", str(tmp_path / "fast")]
    assert main([*command, "--texts", str(tmp_path / "texts.txt")]) == 0
    assert capsys.readouterr().out.startswith("int8: ")
    assert sys.prefix.encode() not in (tmp_path / "fast" / "encoder.onnx").read_bytes()

    fast, expected = hf_wordpair.load(tmp_path / "fast"), list(map(found, hf_wordpair.load(either_checkpoint)(TEXTS)))
    assert isinstance(fast.network("auto").encoder, OnnxEncoder)
    assert list(map(found, fast(TEXTS))) == list(map(found, map(pickle.loads(pickle.dumps(fast)), TEXTS))) == expected
    assert main(["extract", str(tmp_path / "fast"), str(tmp_path / "texts.txt")]) == 0
    assert len(json.loads(capsys.readouterr().out)["entities"]) == 2 * sum(len(entities) for entities, _ in expected)
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_an_encoder_that_shares_weights_between_layers_exports_even_without_vnni(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_wordpair.checkpoints.onnx_encoder.products_overflow", lambda: True)
    encoder = save_encoder(tmp_path / "encoder", "albert", embedding_size=16, num_hidden_layers=2)
    assert exporting.export(str(train(encoder, tmp_path / "model")), tmp_path / "fast", TEXTS * 2).format == "int8"


def test_an_export_warns_once_and_leaves_the_programs_logging_alone(checkpoint, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(exporting, "MIN_ANSWERS", 10_000)
    assert main(["export", str(checkpoint), "--output", str(tmp_path / "fast")]) == 0
    assert (capsys.readouterr().err.count("Too few answers"), logging.root.handlers) == (1, [])


def test_int8_that_disagrees_gives_way_to_float32_and_a_bad_export_is_refused(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "MIN_SIMILARITY", 0.9999995)
    assert exporting.export(str(checkpoint), tmp_path / "exact").format == "float32"

    trace = exporting.trace
    untrained = hf_wordpair.build(save_encoder(tmp_path / "other"), RECORDS)[0].encoder
    monkeypatch.undo()
    monkeypatch.setattr(exporting, "trace", lambda _, *example: trace(untrained, *example))
    with pytest.raises(ValueError, match="nothing was written"):
        exporting.export(str(checkpoint), tmp_path / "bad")
    assert not (tmp_path / "bad").exists()


@pytest.fixture(scope="module")
def exported(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert exporting.export(str(checkpoint), folder).format == "int8"
    return folder


@pytest.fixture(params=["sealed", "as formats 1 to 3 have it"])
def copy(exported, tmp_path, request):
    folder = shutil.copytree(exported, tmp_path / "copy")
    if request.param != "sealed":
        graph = exporting.onnx.load(folder / "encoder.onnx")
        graph.ClearField("metadata_props")
        (folder / "encoder.onnx").write_bytes(graph.SerializeToString())
    return folder


def runs_the_export(extract, precision="auto"):
    return isinstance(extract.network(precision).encoder, OnnxEncoder)


def train_further(extract):
    with torch.no_grad():
        for weight in extract.model.encoder.parameters():
            weight += 1e-4


@pytest.mark.parametrize("name", ["copy", "elsewhere"])
def test_saving_an_export_keeps_both_its_encoders(copy, checkpoint, name):
    expected, target = hf_wordpair.load(copy)(TEXTS), copy.with_name(name)
    hf_wordpair.load(copy).save_pretrained(target)
    again = hf_wordpair.load(target)
    assert runs_the_export(again) and again(TEXTS) == expected
    again.model.save_pretrained(target)
    assert hf_wordpair.load(target)(TEXTS, precision="float32") == hf_wordpair.load(checkpoint)(
        TEXTS, precision="float32"
    )


def test_an_export_of_other_weights_is_refused(copy):
    train_further(extract := hf_wordpair.load(copy))
    extract.model.save_pretrained(copy)
    for opener in (hf_wordpair.load, files_to_publish):
        with pytest.raises(ValueError, match=r"encoder\.onnx is damaged, or was exported from other weights"):
            opener(copy)


def test_an_export_that_was_cut_short_is_refused(copy):
    (copy / "encoder.onnx").write_bytes((copy / "encoder.onnx").read_bytes()[:-300])
    with pytest.raises(ValueError, match=r"encoder\.onnx is damaged"):
        hf_wordpair.load(copy)


def test_an_export_gives_way_to_the_weights_in_float32_and_after_more_training(copy):
    extract = hf_wordpair.load(copy)
    assert runs_the_export(extract) and not runs_the_export(extract, "float32")
    train_further(extract)
    assert not runs_the_export(extract)
    extract.save_pretrained(copy)
    assert not runs_the_export(hf_wordpair.load(copy))


def test_an_export_is_published_with_its_model(exported):
    assert files_to_publish(exported)["encoder.onnx"] == exported / "encoder.onnx"
