import os
import socket
import subprocess
import sys

import torch
from datasets import Dataset, Features, List, Value
from tiny import RECORDS, found

from hf_wordpair.jobs.processes import claim_device

# Python runs this as it starts, so the command under test is the user's own.
COUNT_CHUNKS = """
import os
if "RANK" in os.environ:
    from hf_wordpair.jobs import processes

    def counted(extract, chunk, original=processes.extract_chunk):
        with open(os.path.join(os.path.dirname(__file__), "rank" + os.environ["RANK"]), "a") as file:
            print(len(chunk), file=file)
        return original(extract, chunk)

    processes.extract_chunk = counted
"""


def test_two_processes_share_the_work_and_write_what_one_does(checkpoint, corpus, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "sitecustomize.py").write_text(COUNT_CHUNKS)
    (tmp_path / "texts.jsonl").write_bytes(corpus[0].read_bytes())
    launch = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port} -m hf_wordpair"
    flags = "texts.jsonl --output out.jsonl --precision float32 --device cpu"
    job = subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", *launch.split(), "extract", checkpoint, *flags.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert "2 row(s)" in job.stderr and job.returncode == 1 and job.stderr.count("skipped: ") == 2, job.stderr
    assert (tmp_path / "out.jsonl").read_bytes() == corpus[1].replace(b'"stdin"', b'"texts.jsonl"')
    assert [(tmp_path / f"rank{n}").read_text().split() for n in (0, 1)] == [["512", "512", "30"], ["512", "512", "0"]]


def test_each_process_takes_a_gpu_of_its_own_unless_one_is_named(monkeypatch):
    chosen = []
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 4)
    monkeypatch.setattr(torch.accelerator, "set_device_index", chosen.append)
    assert claim_device(None) is None
    for name, value in {"WORLD_SIZE": "8", "RANK": "7", "LOCAL_RANK": "3"}.items():
        monkeypatch.setenv(name, value)
    assert [claim_device(asked) for asked in (None, "cuda", "cuda:1", "cpu")] == ["cuda:3", "cuda:3", "cuda:1", "cpu"]
    assert chosen == [3, 3]


def test_the_pipeline_works_in_datasets_map_with_several_workers(extract):
    texts = ["It rained."] * 8 + [record["text"] for record in RECORDS]  # the first batch finds nothing
    expected = extract(texts)
    dataset = Dataset.from_dict({"text": texts, "n": range(len(texts))})

    integer, string, score = Value("int64"), Value("string"), Value("float64")
    found_features = {
        "entities": List({"start": integer, "end": integer, "label": string, "text": string, "score": score}),
        "relations": List({"head": integer, "tail": integer, "label": string, "score": score}),
    }

    def annotate(batch):
        records = extract(batch["text"])
        return {key: [record[key] for record in records] for key in found_features}

    features = Features(dataset.features | found_features)
    mapped = dataset.map(annotate, batched=True, batch_size=8, num_proc=2, features=features)
    assert [found(row) for row in mapped] == [found(record) for record in expected]
    assert list(mapped["n"]) == list(range(len(texts))) and any(mapped["relations"])
