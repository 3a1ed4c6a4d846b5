import os
import subprocess
import sys

import pytest

from hf_wordpair.splits import hold_out


def sentences(count, documents):
    return [{"id": n, "text": f"Sentence {n}", "document": f"d{n % documents}"} for n in range(count)]


@pytest.mark.parametrize("seed", range(10))
def test_documents_and_copies_of_a_text_stay_on_one_side(seed):
    records = sentences(100, 20) + [{"id": 100 + n, "text": f"SENTENCE  {n}"} for n in range(20)]
    train, validation = hold_out(records, 0.2, seed)
    assert len(validation) == 24
    assert sorted(train + validation, key=lambda record: record["id"]) == records
    assert not {record["id"] % 20 for record in train} & {record["id"] % 20 for record in validation}


@pytest.mark.parametrize("fraction", [0.01, 0.99])
def test_neither_side_is_empty(fraction):
    assert [len(side) for side in hold_out(sentences(6, 2), fraction, 0)] == [3, 3]


def test_one_long_document_gives_a_contiguous_block():
    ids = [record["id"] for record in hold_out(sentences(50, 1), 0.2, 0)[1]]
    assert ids == list(range(ids[0], ids[0] + 10))


@pytest.mark.parametrize("records", [[], sentences(1, 1), sentences(4, 1), [{"text": "Same"}] * 30])
def test_too_few_documents_is_an_error(records):
    with pytest.raises(ValueError, match="too few documents"):
        hold_out(records, 0.2, 0)


def test_the_seed_alone_decides():
    def held(seed, hash_seed):
        script = f"from hf_wordpair.splits import hold_out; print(hold_out({sentences(40, 20)}, 0.2, {seed})[1])"
        return subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": hash_seed})

    assert held(0, "1") == held(0, "2") != held(1, "1")
