"""Every command that writes, run into a folder of other people's files, with and without failures."""

import errno
import io
import json
import os
import random
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from tiny import RECORDS

import hf_wordpair
from hf_wordpair.cli import main
from hf_wordpair.formats import write_records

resource = pytest.importorskip("resource")

TRAIN = "train --model_name_or_path {encoder} --train_file {data} --max_steps 4 --eval_steps 2 --bf16 false"
COMMANDS = {
    "records": "convert {data} --output {out}/made.jsonl",
    "conll": "convert {data} --to conll --output {out}/made.conll",
    "brat": "convert {data} --to brat --output {out}",
    "show": "show {data} --output {out}/made.html",
    "graph": "graph {data} --output {out}",
    "extract": "extract {model} {data} --output {out}/made.jsonl",
    "extract an array": "extract {model} {data} --output {out}/made.json",
    "train": f"{TRAIN} --test_file {{data}} --output_dir {{out}}",
    "export": "export {model} --output {out}",
}
BRAT_FILES = ["mine.txt", "mine.ann", "visual.conf", ".hidden", ".git/config"]
OTHER_FILES = [
    *BRAT_FILES,
    *(
        "notes.md",
        "made.jsonl.bak",
        "2020.partial/a.txt",
        ".saving/kept",
        "unfinished_run.txt",
        "model.safetensors.old",
    ),
    *("checkpoint-77/trainer_state.json", "checkpoint-2/model.safetensors", "checkpoint-best/a", "checkpoint-4"),
]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def failing(monkeypatch, at, error):
    """Count the calls that change the disk, and make one of them fail."""
    calls = []

    def counted(function, is_change=lambda *_, **__: True):
        def call(*args, **kwargs):
            if is_change(*args, **kwargs):
                calls.append(function)
                if len(calls) == at:
                    raise error
            return function(*args, **kwargs)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "fsync", "mkdir", "chmod"):
            patch.setattr(os, name, counted(getattr(os, name)))
        patch.setattr(io, "open", counted(io.open, lambda _, mode="r", *__, **___: mode[0] != "r"))
        yield calls


@contextmanager
def full_disk(size):
    """Writes beyond this size fail in the kernel, as on a full disk, for compiled libraries too."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def names(encoder, checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(RECORDS, "data.jsonl")
    return {"encoder": encoder, "model": checkpoint, "data": "data.jsonl"}


@pytest.mark.parametrize("name", COMMANDS)
def test_other_files_are_untouched_whatever_fails(name, names, monkeypatch, capsys):
    if name == "export":
        exporting, traced = pytest.importorskip("hf_wordpair.export.exporting"), []
        trace = exporting.trace  # the slow step, which writes nothing
        monkeypatch.setattr(exporting, "trace", lambda *args: (traced or traced.append(trace(*args)) or traced)[0])
    chance = random.Random(name)

    def run(folder):
        return main([*COMMANDS[name].format(out=folder, **names).split(), "--overwrite"])

    assert run("earlier") == 0
    earlier = contents(Path("earlier"))
    with failing(monkeypatch, 0, None) as calls:
        assert run("earlier") == 0
    statuses = set()
    for trial in range(12):
        folder = Path(f"trial-{trial}")
        shutil.copytree("earlier", folder) if (has_earlier := chance.random() < 0.6) else folder.mkdir()
        pool = BRAT_FILES if name == "brat" else OTHER_FILES
        theirs = {Path(file): chance.randbytes(9) for file in [*pool[:2], *chance.sample(pool[2:], len(pool) // 2)]}
        for file, content in theirs.items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_bytes(content)

        error = chance.choice([OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
        largest = max(map(len, earlier.values()))
        with (
            failing(monkeypatch, chance.randint(1, len(calls)), error)
            if trial % 3
            else full_disk(chance.randrange(largest))
        ):
            statuses.add(run(folder))
        left = contents(folder)
        assert theirs.items() <= left.items()
        made = earlier.keys() & left.keys()
        assert made == earlier.keys() or (not made and not has_earlier)  # whole, or not at all
        if made and name in ("train", "export"):
            hf_wordpair.load(folder)
        elif made:
            assert earlier.items() <= left.items()

        assert run(folder) == 0
        left = contents(folder)
        assert theirs.items() <= left.items()
        assert left.keys() - theirs.keys() == earlier.keys()
    assert 1 in statuses and statuses <= {0, 1, 130}
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.parametrize("overwrite", ["", "--overwrite"])
@pytest.mark.parametrize(
    "command",
    [
        "convert data.jsonl --output data.jsonl",
        "convert data.jsonl --output link.jsonl",
        "convert data.jsonl --output hard.jsonl",
        "convert folder --output folder/a.jsonl",
        "convert brat --to brat --output brat",
        "convert brat/01.ann --output brat/01.txt",
        "show plain --output plain",
        "show data.jsonl --gold plain --output plain",
        "graph graph/triples.csv --output graph",
        "extract model data.jsonl --output link.jsonl",
        "extract model folder --output folder/a.jsonl",
        "extract model brat --output brat/02.txt",
        "extract model - --output data.jsonl",
        "extract model data.jsonl --output model/config.json",
        "export model --output model",
        "train --model_name_or_path model --train_file data.jsonl --output_dir model",
        "train --model_name_or_path model --train_file own/training.json --output_dir own --max_steps 1",
        "train own/README.md --model_name_or_path model --train_file data.jsonl --output_dir own",
    ],
)
def test_no_command_replaces_its_own_input(command, overwrite, names, tmp_path, monkeypatch, capsys):
    shutil.copytree(names["model"], "model")
    for copy in ("plain", "folder/a.jsonl", "graph/triples.csv", "own/training.json"):
        Path(copy).parent.mkdir(exist_ok=True)
        shutil.copyfile("data.jsonl", copy)
    Path("own/README.md").write_text("max_steps: 1")
    Path("link.jsonl").symlink_to("data.jsonl")
    Path("hard.jsonl").hardlink_to("data.jsonl")
    write_records(RECORDS, "brat", "brat")
    before = contents(tmp_path)
    with Path("data.jsonl").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert main(f"{command} {overwrite}".split()) == 1
    assert not overwrite or "both an input and the output" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["convert data.jsonl", "extract {model} data.jsonl", "extract {model} ."])
def test_standard_output_is_not_appended_to_an_input(command, names, monkeypatch):
    before = Path("data.jsonl").read_bytes()
    with Path("data.jsonl").open("a") as redirected, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", redirected)
        assert main(command.format(**names).split()) == 1
    assert Path("data.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "extract {model} data.jsonl --output facts.csv",
        "extract {model} data.jsonl --output facts.jsonl.gz",
        "convert data.jsonl --output facts.XLSX",
        "convert data.jsonl --output facts.conll",
        "convert data.jsonl --to label_studio --output facts.jsonl",
        "convert data.jsonl --to brat --output facts.zip",
        "show data.jsonl --output facts.pdf",
        "graph data.jsonl --output facts.csv",
    ],
)
def test_a_name_that_says_another_format_is_refused(command, names, tmp_path, capsys):
    assert main(command.format(**names).split()) == 1
    assert "would hold" in capsys.readouterr().err
    assert not list(tmp_path.glob("facts*"))


@pytest.mark.parametrize("command", ["extract {model}", "convert"])
def test_a_json_file_gets_json(command, names):
    for output in ("a.json", "a.jsonl"):
        assert main(f"{command} data.jsonl --output {output}".format(**names).split()) == 0
    lines = list(map(json.loads, Path("a.jsonl").read_bytes().splitlines()))
    assert json.loads(Path("a.json").read_bytes()) == lines and len(lines) == len(RECORDS)


def test_a_folder_with_the_name_of_a_jobs_unfinished_work_is_left_alone(names, capsys):
    Path("out.jsonl.partial").mkdir()
    Path("out.jsonl.partial/journal.jsonl").write_text("mine")
    assert main(["extract", str(names["model"]), "data.jsonl", "--output", "out.jsonl", "--overwrite"]) == 1
    assert "is not ours" in capsys.readouterr().err
    assert contents(Path("out.jsonl.partial")) == {Path("journal.jsonl"): b"mine"}
