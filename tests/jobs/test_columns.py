import os
import signal

import pandas
import pyarrow
import pytest
from datasets import Dataset
from tiny import RECORDS, found

from hf_wordpair import BatchExtractor, add_columns

TEXTS = [each["text"] for each in RECORDS]


@pytest.mark.parametrize("kind", [pandas.DataFrame, Dataset.from_dict, pyarrow.table])
def test_a_table_gains_two_columns_and_keeps_its_own(extract, kind, caplog):
    table = add_columns(kind({"body": [TEXTS[0], None, ""], "entities": [1, 2, 3]}), extract, text_column="body")
    rows = (
        table.to_dict("records")
        if kind is pandas.DataFrame
        else table.to_pylist()
        if kind is pyarrow.table
        else list(table)
    )
    assert found(rows[0]) == found(RECORDS[0])
    assert [(row["input_entities"], row["entities"], row["relations"]) for row in rows[1:]] == [
        (2, None, None),
        (3, [], []),
    ]
    assert "no 'body', and get no answer: [1]" in caplog.text


def test_a_bad_row_is_named(extract):
    table = pandas.DataFrame({"text": ["Oslo", 3, None]}, index=["a", "b", "c"])
    with pytest.raises(ValueError, match="Row 'b'"):
        add_columns(table, extract)
    with pytest.raises(ValueError, match="Row 'c'"):
        extract(table)
    with pytest.raises(ValueError, match="no 'body' among"):
        add_columns(table, extract, "body")


def test_the_columns_have_one_type_even_if_the_first_batch_finds_nothing(extract):
    mapped = Dataset.from_dict({"text": ["It rained.", TEXTS[0]], "n": [1, 2]}).map(extract, batched=True, batch_size=1)
    assert found(mapped[1]) == found(RECORDS[0]) and mapped["n"][1] == 2
    empty, full = (BatchExtractor(extract)(pyarrow.table({"text": [text]})) for text in ("", TEXTS[0]))
    assert empty.schema == full.schema


@pytest.mark.slow
def test_a_ray_cluster_answers_every_row_once_although_a_worker_is_killed(checkpoint, tmp_path):
    ray = pytest.importorskip("ray")
    killed = tmp_path / "killed"

    class Mortal(BatchExtractor):
        def __call__(self, table):
            if 150 in table["n"].to_pylist() and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().__call__(table)

    ray.init(address="local", num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        rows = ray.data.from_items([{"n": n, "body": TEXTS[n % len(TEXTS)]} for n in range(300)], override_num_blocks=6)
        settings = {"batch_format": "pyarrow", "batch_size": 50, "compute": ray.data.ActorPoolStrategy(size=2)}
        answers = rows.map_batches(Mortal, fn_constructor_args=[str(checkpoint), "body"], **settings).take_all()
    finally:
        ray.shutdown()
    answers.sort(key=lambda row: row["n"])
    assert killed.exists() and list(map(found, answers)) == [found(RECORDS[n % len(TEXTS)]) for n in range(300)]
