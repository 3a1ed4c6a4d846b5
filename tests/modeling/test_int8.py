import pickle
import platform

import pytest
import torch
from tiny import RECORDS, save_encoder
from torch import nn

import hf_wordpair
from hf_wordpair.modeling.int8 import Int8Linear

pytestmark = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="int8 is for x86")
TEXTS = [each["text"] for each in RECORDS]


@pytest.fixture(scope="module")
def wide_encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    save_encoder(folder, hidden_size=256, intermediate_size=512)
    return str(folder)


@pytest.fixture
def without_bfloat16(monkeypatch):
    monkeypatch.setattr("hf_wordpair.modeling.precision.has_native_bfloat16", lambda _: False)


def untrained(encoder, **settings):
    torch.manual_seed(0)
    return hf_wordpair.ExtractionPipeline(*hf_wordpair.build(encoder, RECORDS, **settings))


def is_int8(network):
    return any(isinstance(module, Int8Linear) for module in network.modules())


def test_huge_features_and_huge_tokens_do_not_flatten_the_rest():
    torch.manual_seed(0)
    linear, states = nn.Linear(256, 256), torch.randn(2, 20, 256)
    states[..., 7] *= 60
    linear.weight.data[:, 7] /= 60
    layer = Int8Linear(linear, states.abs().amax((0, 1)), torch.float32)
    states[0, 0] *= 1000
    states[0, 1] = 0
    assert ((layer(states) - linear(states)).norm(dim=-1) / linear(states).norm(dim=-1)).max() < 0.03


def test_the_largest_products_do_not_overflow():
    linear = nn.Linear(256, 256, bias=False)
    nn.init.ones_(linear.weight)
    assert Int8Linear(linear, torch.ones(256), torch.float32)(torch.ones(3, 256)).allclose(torch.tensor(256.0))


@pytest.mark.parametrize("settings", [{}, {"table": "single"}, {"architecture": "mrc", "one_pass": False}])
def test_without_bfloat16_the_default_is_int8_and_close_to_float32(wide_encoder, without_bfloat16, settings):
    extract = untrained(wide_encoder, **settings)
    before = {name: weight.clone() for name, weight in extract.model.state_dict().items()}
    inputs = extract.tokenizer(TEXTS, padding=True, return_tensors="pt")
    quick, exact = (extract.network(precision) for precision in ("auto", "float32"))
    assert is_int8(quick) and not is_int8(exact) and not is_int8(extract.model)
    assert 0 < (quick(**inputs).logits - exact(**inputs).logits).abs().max() < 0.2
    assert all(weight.equal(before[name]) for name, weight in extract.model.state_dict().items())
    assert pickle.loads(pickle.dumps(extract))(TEXTS) == extract(TEXTS)


@pytest.mark.parametrize("name, broken", [("MIN_SIMILARITY", 1.1), ("_pack", None)])
def test_int8_that_disagrees_or_fails_is_not_used(wide_encoder, without_bfloat16, monkeypatch, name, broken):
    monkeypatch.setattr(f"hf_wordpair.modeling.int8.{name}", broken)
    extract = untrained(wide_encoder)
    assert not is_int8(extract.network("auto"))
    with pytest.raises(ValueError, match="int8 needs"):
        extract(TEXTS, precision="int8")
