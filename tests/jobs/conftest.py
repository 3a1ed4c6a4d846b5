import io
import json
import os
import subprocess
import sys

import pytest

from hf_wordpair.cli import main


@pytest.fixture
def pipe(monkeypatch):
    """Put bytes on standard input."""
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.fixture
def run(checkpoint, capsys, monkeypatch):
    """Run the command in this process. Return its status, its records and its standard error."""
    monkeypatch.setenv("MKL_CBWR", os.environ.get("MKL_CBWR", "AUTO"))  # or the command's setting outlives the test

    def run(*argv, model=checkpoint):
        capsys.readouterr()
        status = main(["extract", str(model), *map(str, argv), "--precision", "float32", "--device", "cpu"])
        output, errors = capsys.readouterr()
        return status, [json.loads(line) for line in output.split("\n")[:-1]], errors

    return run


@pytest.fixture(scope="session")
def command(checkpoint):
    """The command line for a process of its own."""
    start = [sys.executable, "-m", "hf_wordpair", "extract", checkpoint]
    return lambda *argv: [*start, *argv, "--precision", "float32", "--device", "cpu"]


@pytest.fixture(scope="session")
def corpus(command, tmp_path_factory):
    """Five chunks of JSON Lines with two bad rows, and what one undisturbed process writes from a pipe."""
    import random

    from tiny import RECORDS

    from hf_wordpair.jobs.chunks import CHUNK_ROWS

    chance = random.Random(0)
    texts = (" ".join(r["text"] for r in chance.sample(RECORDS, chance.choice([1, 1, 2]))) for _ in iter(int, 1))
    lines = [json.dumps({"id": number, "text": next(texts)}) for number in range(4 * CHUNK_ROWS + 30)]
    lines[2] = lines[CHUNK_ROWS + 2] = "{broken"
    folder = tmp_path_factory.mktemp("corpus")
    source, output = folder / "texts.jsonl", folder / "whole.jsonl"
    source.write_text("\n".join(lines) + "\n")
    assert subprocess.run(command("-", "--output", output), input=source.read_bytes()).returncode == 1
    ids = [json.loads(line)["id"] for line in output.read_bytes().splitlines()]
    assert ids == [number for number, line in enumerate(lines) if line != "{broken"]
    return source, output.read_bytes()
