import pytest
from tiny import RECORDS

from hf_wordpair.formats import write_records


@pytest.fixture
def flags(encoder, tmp_path):
    write_records(RECORDS, data := tmp_path / "train.jsonl")
    return f"--model_name_or_path {encoder} --train_file {data} --bf16 false --use_cpu --learning_rate 4e-3".split()
