import json
import pickle
import sys

import pytest
from tiny import RECORDS, found, save_encoder, train

import hf_wordpair
from hf_wordpair.checkpoints.onnx_encoder import OnnxEncoder
from hf_wordpair.cli import main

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


def test_an_encoder_that_shares_weights_between_layers_exports(tmp_path):
    encoder = save_encoder(tmp_path / "encoder", "albert", embedding_size=16, num_hidden_layers=2)
    assert exporting.export(str(train(encoder, tmp_path / "model")), tmp_path / "fast", TEXTS * 2).format == "int8"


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
