"""Push, then load by repository id. Importing torch is the cost, so each process does several things."""

import json
from pathlib import Path

from loopback_hub import WRITE_TOKEN
from tiny import RECORDS, found

import hf_wordpair
from hf_wordpair.formats.folders import PRIVATE_NAMES

TEXT = "Idris Kane runs Zentrix."

PUBLISH = """
import json, sys, hf_wordpair
from hf_wordpair.cli import main

for name, folder in zip(["wordpair", "mrc"], sys.argv[2:]):
    assert main(["push", folder, name]) == 0
    for source, copy in [(folder, "stock"), (f"mara/{name}", "reloaded")]:
        extract = hf_wordpair.load(source)
        extract.model.push_to_hub(f"{name}-{copy}")
        extract.tokenizer.push_to_hub(f"{name}-{copy}")
    print(json.dumps(hf_wordpair.load(f"mara/{name}-reloaded")(sys.argv[1])))
"""

RECEIVE = """
import json, re, runpy, sys
from pathlib import Path
import pytest

sys.modules["hf_wordpair"] = None  # whoever receives the model has not installed it
from huggingface_hub import snapshot_download
from transformers import AutoModel, AutoTokenizer, pipeline

text, answers = sys.argv[1], {}
for name in ["wordpair", "mrc"]:
    folder = Path(snapshot_download(f"mara/{name}", local_dir=name))
    snippet = re.search("```python(.*?)```", (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    names = {}
    exec(snippet.replace("Your text, of any length.", text), names)
    assert names["checkpoint"] == f"mara/{name}"

    handler = runpy.run_path(folder / "handler.py")["EndpointHandler"](str(folder))
    answers[name] = [names["record"], handler({"inputs": text}), *handler({"inputs": [text], "parameters": None})]
    people = handler({"inputs": text, "parameters": {"labels": ["Person"]}})
    assert [entity["label"] for entity in people["entities"]] == ["Person"]
    with pytest.raises(ValueError, match="Send JSON such as"):
        handler({"text": text})

    model = AutoModel.from_pretrained(f"mara/{name}-stock", trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained(f"mara/{name}-stock", trust_remote_code=True)
    assert model(**tokenizer([text], padding=True, return_tensors="pt")).logits.ndim == 4
    model.push_to_hub(f"{name}-passed-on")
    tokenizer.push_to_hub(f"{name}-passed-on")
    for copy in ["stock", "reloaded", "passed-on"]:
        answers[name].append(pipeline(model=f"mara/{name}-{copy}", trust_remote_code=True)(text))
print(json.dumps(answers))
"""

TRAIN = """
import os, sys
from hf_wordpair.cli import main

command = ["train", *sys.argv[2:], "--push_to_hub"]
assert main([*command, "--output_dir", "no-token"]) == 1
command += ["--hub_token", sys.argv[1]]
assert main([*command, "--output_dir", "refused", "--hub_model_id", "idris/news"]) == 1
assert main([*command, "--output_dir", os.path.abspath("news")]) == 0
"""


def assert_nothing_private(hub, *secrets):
    for repo_id, repository in hub.repositories.items():
        for name, content in repository.files().items():
            assert Path(name).suffix in (".json", ".safetensors", ".py", ".md", ".txt")
            for secret in (WRITE_TOKEN, *secrets):
                assert str(secret).encode() not in content, f"{repo_id}/{name} holds {secret}"


def test_every_way_of_pushing_gives_a_repository_that_answers_as_the_folder_does(
    python, hub, checkpoint, mrc_checkpoint, tmp_path_factory
):
    folders = {"wordpair": checkpoint, "mrc": mrc_checkpoint}
    expected = {name: hf_wordpair.load(folder)(TEXT) for name, folder in folders.items()}
    assert found(expected["wordpair"])[1] == [("Idris Kane", "works_for", "Zentrix")]

    published = python("-c", PUBLISH, TEXT, *folders.values()).stdout.splitlines()
    assert [json.loads(line) for line in published[1::2]] == list(expected.values())

    *printed, answers = python("-c", RECEIVE, TEXT).stdout.splitlines()
    assert json.loads(answers) == {name: [record] * 6 for name, record in expected.items()}
    assert any(line.startswith("Idris Kane works_for Zentrix") for line in printed)
    assert_nothing_private(hub, tmp_path_factory.getbasetemp())


def test_training_checks_the_repository_first_and_uploads_the_finished_model_once(
    python, hub, encoder, tmp_path, tmp_path_factory
):
    secret = {"text": "Quill bought a submarine.", "entities": [{"start": 0, "end": 5, "label": "Org"}]}
    (tmp_path / "train.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in [*RECORDS, secret] * 2))
    data = ["--train_file", tmp_path / "train.jsonl", "--test_file", tmp_path / "train.jsonl"]
    settings = ["--model_name_or_path", encoder, "--max_steps", 4, "--eval_steps", 2, "--depth", 0, "--use_cpu"]

    errors = python("-c", TRAIN, WRITE_TOKEN, *data, *settings, token="").stderr

    assert "needs a Hugging Face token" in errors
    assert "does not let this token write to idris/news" in errors
    assert not [path for name in ("no-token", "refused") for path in tmp_path.glob(f"{name}/*")]
    assert list(hub.repositories) == ["mara/news"]
    repository = hub.repositories["mara/news"]
    assert repository.private
    assert len(repository.commits) == 2
    assert {*repository.files(), *PRIVATE_NAMES, ".gitignore"} == {path.name for path in (tmp_path / "news").iterdir()}
    assert repository.files().keys().isdisjoint(PRIVATE_NAMES)
    assert repository.files()["model.safetensors"] == (tmp_path / "news/model.safetensors").read_bytes()
    assert b'checkpoint = "mara/news"' in repository.files()["README.md"]
    assert b"On the `test` data" in repository.files()["README.md"]
    assert_nothing_private(hub, tmp_path_factory.getbasetemp(), "submarine")


TRAINER = """
import sys, hf_wordpair

data = [{"text": "Oslo", "entities": [{"start": 0, "end": 4, "label": "Place"}]}]
model, tokenizer = hf_wordpair.build(sys.argv[1], data)
args = hf_wordpair.ExtractionArguments("news", eval_strategy="no")
trainer = hf_wordpair.ExtractionTrainer(model, args, processing_class=tokenizer)
print(trainer.push_to_hub(commit_message="First try", revision="experiment", private=False, blocking=False).result())
trainer.save_model()
"""


def test_the_trainers_push_goes_where_it_is_told_and_only_once(python, hub, encoder):
    url = python("-c", TRAINER, encoder).stdout.strip()
    repository = hub.repositories["mara/news"]
    assert url.endswith(repository.branches["experiment"]) and "config.json" in repository.files("experiment")
    assert (repository.files("main"), repository.private, repository.messages) == ({}, False, ["First try"])
