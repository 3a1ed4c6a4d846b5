import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tiny import RECORDS

import hf_wordpair
from hf_wordpair.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXTRAS = {"spacy.md": "spacy", "plots.md": "matplotlib"}


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_the_python_snippets_run(page, encoder, checkpoint, mrc_checkpoint, tmp_path, monkeypatch):
    pytest.importorskip(EXTRAS.get(page.name, "hf_wordpair"))
    names = {
        "FacebookAI/roberta-base": encoder,
        "my-model": checkpoint,
        "runs/demo": checkpoint,
        "my-mrc-model": mrc_checkpoint,
    }
    for name, folder in names.items():
        shutil.copytree(folder, tmp_path / name)
    (tmp_path / "train.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    monkeypatch.chdir(tmp_path)
    Path("snippets.py").write_text("\n".join(snippets(page)), encoding="utf-8")
    runpy.run_path("snippets.py", run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_commands_exist(page):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text) if not (page.parent / link).exists()] == []
    assert set(re.findall(r"^hf-wordpair (\w+)", text, re.MULTILINE)) <= COMMANDS.keys()


def test_the_reference_has_every_command_and_public_name():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    assert {*COMMANDS, *hf_wordpair.__all__} <= listed


def test_commands_that_need_no_model_never_import_torch(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps(RECORDS[0]))
    commands = ["convert a.jsonl", "score a.jsonl a.jsonl", "show a.jsonl --output a.html", "graph a.jsonl --output g"]
    code = (
        "import sys; from hf_wordpair.cli import main;"
        f"assert not any(main(command.split()) for command in {commands}); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.DEVNULL).returncode == 0
