import io
import json
import sys

import pytest

from hf_wordpair.cli import main


@pytest.fixture
def pipe(monkeypatch):
    """Put bytes on standard input."""
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.fixture
def run(checkpoint, capsys):
    """Run the command in this process. Return its status, its records and its standard error."""

    def run(*argv, model=checkpoint):
        capsys.readouterr()
        status = main(["extract", str(model), *map(str, argv), "--precision", "float32", "--device", "cpu"])
        output, errors = capsys.readouterr()
        return status, [json.loads(line) for line in output.split("\n")[:-1]], errors

    return run


@pytest.fixture(scope="session")
def corpus(checkpoint, tmp_path_factory):
    """Five chunks of JSON Lines with two bad rows, and the bytes that one undisturbed process writes for them."""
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
    flags = ["--output", str(output), "--precision", "float32", "--device", "cpu"]
    assert main(["extract", str(checkpoint), str(source), *flags]) == 1
    ids = [json.loads(line)["id"] for line in output.read_bytes().splitlines()]
    assert ids == [number for number, line in enumerate(lines) if line != "{broken"]
    return source, output.read_bytes()
