import json
import shlex
from functools import partial

import pytest
from loopback_hub import READ_TOKEN, WRITE_TOKEN, Repository

from hf_wordpair.publishing import files_to_publish


@pytest.fixture
def push(python):
    return partial(python, "-m", "hf_wordpair", "push")


def contents(folder):
    kept_here = (".gitignore", "private-")
    return {path.name: path.read_bytes() for path in folder.glob("*.*") if not path.name.startswith(kept_here)}


def test_a_push_is_one_commit_of_the_checkpoint_alone_to_a_private_repository(push, hub, folder):
    own = contents(folder)
    (folder / "checkpoint-10").mkdir()
    strays = ("training_args.bin", "train.jsonl", "notes.py", "modeling_mine.py", ".env", "checkpoint-10/config.json")
    for stray in strays:
        (folder / stray).write_text("secret")

    result = push(folder, "news", token=f"{WRITE_TOKEN}\n")

    repository = hub.repositories["mara/news"]
    assert repository.private
    assert len(repository.commits) == 2
    assert result.stdout == f"{hub.url}/mara/news/commit/{repository.branches['main']}\n"
    assert repository.files() == {**own, "README.md": own["README.md"].replace(b'= "."', b'= "mara/news"')}


def test_a_push_keeps_edits_to_the_card_and_changes_nothing_in_the_folder(push, hub, folder):
    card = (folder / "README.md").read_text(encoding="utf-8") + '\nFür Händler.\ncheckpoint = "mine"\n'
    (folder / "README.md").write_text(card, encoding="utf-8-sig", newline="\r\n")
    before = contents(folder)
    push(folder, "mara/news")
    expected = card.replace('= "."', '= "mara/news"').replace("\n", "\r\n")
    assert hub.repositories["mara/news"].files()["README.md"].decode() == expected
    assert contents(folder) == before


def test_a_second_push_removes_the_earlier_models_export_and_scores_but_no_other_file(push, hub, folder):
    repository = hub.repositories["mara/news"] = Repository(private=True)
    repository.files().update({"encoder.onnx": b"old", "training.json": b"old", "LICENSE": b"mine"})
    (folder / "training.json").unlink()
    assert "stays private" in push(folder, "news", "--public").stderr
    assert repository.files().keys() == {*contents(folder), "LICENSE"}


def test_a_model_becomes_public_only_when_asked(push, hub, folder):
    push(folder, "news", "--public")
    assert not hub.repositories["mara/news"].private
    assert "already exists and is public" in push(folder, "news", status=1).stderr
    assert len(hub.repositories["mara/news"].commits) == 2


@pytest.mark.parametrize(
    ("name", "token", "message"),
    [
        ("news", "", "needs a Hugging Face token"),
        ("news", "hf_expired", "Invalid credentials"),
        ("idris/news", WRITE_TOKEN, "does not let this token write to idris/news"),
        ("mara/old", READ_TOKEN, "does not let this token write to mara/old"),
        ("my news", WRITE_TOKEN, "Repo id must use alphanumeric"),
    ],
)
def test_a_repository_that_cannot_be_written_to_is_found_before_any_upload(push, hub, folder, name, token, message):
    hub.repositories["mara/old"] = Repository(private=True)
    error = push(folder, name, token=token, status=1).stderr
    assert message in error
    assert not token or token not in error
    assert hub.repositories == {"mara/old": Repository(private=True)}


@pytest.mark.parametrize("fault", ["error", "hang up"])
def test_a_failed_upload_names_the_command_that_completes_it(push, hub, folder, fault):
    hub.commit_fault = fault
    error = push(folder, "news", "--public", "--revision", "draft", status=1).stderr
    hub.commit_fault = None
    program, command, *arguments = shlex.split(error.partition("run: ")[2])
    assert (program, command) == ("hf-wordpair", "push")
    push(*arguments)
    assert hub.repositories["mara/news"].files("draft").keys() == contents(folder).keys()
    assert hub.repositories["mara/news"].files("main") == {}


def test_a_wrong_folder_makes_no_repository(push, hub, encoder):
    assert "not an hf-wordpair checkpoint" in push(encoder, "news", status=1).stderr
    assert not hub.repositories


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json", "tables.py", "words.py"])
def test_a_checkpoint_that_would_not_load_is_refused(folder, name):
    (folder / name).unlink()
    with pytest.raises(FileNotFoundError, match=f"holds no {name}"):
        files_to_publish(folder)


@pytest.mark.parametrize("data", [[{"text": "secret"}], {"text": "secret"}])
@pytest.mark.parametrize("lines", [1, 2])
def test_the_users_files_are_not_taken_for_ours_by_their_names(folder, data, lines):
    ours = contents(folder)
    for name in ("README.md", "handler.py"):
        (folder / name).unlink()
    (folder / "training.json").write_text(f"{json.dumps(data)}\n" * lines)
    (folder / "requirements.txt").write_text("secret")
    chosen = files_to_publish(folder)
    assert chosen.keys() == ours.keys() - {"training.json"}
    assert (chosen["handler.py"], chosen["requirements.txt"]) == (ours["handler.py"], ours["requirements.txt"])
    assert b"No scores were recorded" in chosen["README.md"]
