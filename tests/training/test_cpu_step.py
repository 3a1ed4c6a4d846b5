import pytest
import torch
from tiny import RECORDS

import hf_wordpair
from hf_wordpair.training.cpu_step import drop_out, quick_step


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    states = torch.ones(301, 333, requires_grad=True)
    dropped = drop_out(states, share)
    dropped.sum().backward()
    assert (dropped == 0).float().mean() == pytest.approx(share, abs=0.005)
    assert dropped.detach().mean() == pytest.approx(1, abs=0.01)
    assert states.grad.equal(dropped)


def test_a_quick_step_leaves_the_model_as_it_was(encoder):
    model, tokenizer = hf_wordpair.build(encoder, RECORDS)
    inputs = tokenizer([each["text"] for each in RECORDS], padding=True, return_tensors="pt")
    before = model.eval()(**inputs).logits
    with quick_step(model.train()):
        assert not model(**inputs).logits.equal(model(**inputs).logits)
    assert model.eval()(**inputs).logits.equal(before)
