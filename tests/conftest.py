"""Tiny encoders and models, built offline in seconds."""

import pytest


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny random BERT."""
    from tiny import save_encoder

    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def checkpoint(encoder, tmp_path_factory):
    """The folder of a word-pair model that has learned `tiny.RECORDS`."""
    from tiny import train

    return train(encoder, tmp_path_factory.mktemp("wordpair"))


@pytest.fixture(scope="session")
def mrc_checkpoint(encoder, tmp_path_factory):
    """The folder of an MRC-I2DP model that has learned the entities of `tiny.RECORDS`."""
    from tiny import train

    return train(encoder, tmp_path_factory.mktemp("mrc"), architecture="mrc")


@pytest.fixture(scope="session", params=["checkpoint", "mrc_checkpoint"])
def either_checkpoint(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def extract(checkpoint):
    import hf_wordpair

    return hf_wordpair.load(checkpoint, precision="float32", device="cpu")
