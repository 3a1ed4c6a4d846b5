import json
import shutil
import subprocess
import time
from contextlib import suppress
from threading import Thread

import pytest
from safetensors.torch import load_file, save_file

from hf_wordpair.jobs.journal import open_journal


@pytest.fixture(scope="module")
def killed(command, corpus, tmp_path_factory):
    """What a job leaves when it is killed at work. Its input is a pipe that stays open, so it cannot end first."""
    output = tmp_path_factory.mktemp("killed") / "out.jsonl"
    journal = output.with_name("out.jsonl.partial") / "journal.jsonl"

    def feed():
        with suppress(BrokenPipeError):
            job.stdin.write(corpus[0].read_bytes())

    with subprocess.Popen(command("-", "--output", output), stdin=subprocess.PIPE, bufsize=0) as job:
        feeder = Thread(target=feed)
        feeder.start()
        try:
            deadline = time.monotonic() + 600
            while not (journal.exists() and journal.read_bytes().count(b"\n") >= 3):
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
        finally:
            job.kill()
            feeder.join()
    assert not output.exists()
    return journal.parent


@pytest.fixture
def unfinished(killed, tmp_path):
    return shutil.copytree(killed, tmp_path / killed.name)


@pytest.fixture
def output(unfinished):
    return unfinished.with_suffix("")


def test_the_same_command_resumes_a_killed_job_and_writes_what_an_undisturbed_one_does(command, corpus, output):
    job = subprocess.run(command("-", "--output", output), input=corpus[0].read_bytes(), capture_output=True)
    status, errors = job.returncode, job.stderr.decode()
    assert output.read_bytes() == corpus[1] and list(output.parent.iterdir()) == [output]
    assert "from the job that was resumed" in errors
    assert status == 1 and "line 3: " in errors and "2 row(s)" in errors  # rows that failed before the kill


def test_what_was_half_written_is_written_again(run, corpus, unfinished, output):
    for name, torn in [("records.jsonl", b'{"id": 7}\n{"text": "\xc3'), ("journal.jsonl", b'{"input": "4f')]:
        with (unfinished / name).open("ab") as file:
            file.write(torn)
    assert "resumed" in run(corpus[0], "--output", output, "--resume")[2]
    written, expected = (
        [json.loads(line)["id"] for line in each.splitlines()] for each in (output.read_bytes(), corpus[1])
    )
    assert written == expected


def test_another_job_is_refused_and_the_records_stay(run, checkpoint, corpus, unfinished, output, tmp_path):
    edited, shorter = tmp_path / "edited.jsonl", tmp_path / "shorter.jsonl"
    edited.write_bytes(corpus[0].read_bytes().replace(b"Oslo", b"Lima", 1))
    shorter.touch()
    retrained = shutil.copytree(checkpoint, tmp_path / "retrained")
    weights = load_file(checkpoint / "model.safetensors")
    weights[max(weights)] = weights[max(weights)] + 0.01
    save_file(weights, retrained / "model.safetensors", {"format": "pt"})
    before = (unfinished / "records.jsonl").read_bytes()

    for argv, model, cause in [
        ([corpus[0]], retrained, "another model"),
        ([corpus[0], "--threshold", "0.9"], checkpoint, "another --threshold"),
        ([edited], checkpoint, "other inputs"),
        ([shorter], checkpoint, "other inputs"),
        ([edited, "--overwrite", "--resume"], checkpoint, "other inputs"),
    ]:
        status, _, errors = run(*argv, "--output", output, model=model)
        assert status == 1 and cause in errors
    assert (unfinished / "records.jsonl").read_bytes() == before and not output.exists()


@pytest.mark.parametrize("options", [[], ["--flat"]])
def test_overwrite_starts_another_job_anew(run, pipe, output, options):
    pipe(b"Oslo")
    assert run("-", "--output", output, "--overwrite", *options)[0] == 0
    assert json.loads(output.read_text())["text"] == "Oslo"


def test_lost_records_are_noticed(run, corpus, unfinished, output):
    (unfinished / "records.jsonl").write_bytes(corpus[1][:100])
    assert "are missing" in run(corpus[0], "--output", output)[2] and not output.exists()


def test_two_jobs_cannot_write_one_output(run, corpus, tmp_path):
    with open_journal(tmp_path / "out.jsonl", overwrite=False):
        status, _, errors = run(corpus[0], "--output", tmp_path / "out.jsonl", "--overwrite")
    assert status == 1 and "another job is writing" in errors
