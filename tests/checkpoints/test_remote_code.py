import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tiny import RECORDS, make_trainer, nearly, save_encoder

import hf_wordpair

ROOT = Path(__file__).parents[2]
TEXTS = [each["text"] for each in RECORDS]
INSTALLED_WITH_TRANSFORMERS = {"torch", "transformers", "tokenizers", "safetensors", "numpy", "regex"}

PLAIN_TRANSFORMERS = """
import json, shutil, sys
sys.modules.update(dict.fromkeys(["hf_wordpair", "datasets", "accelerate", "evaluate"]))
from transformers import AutoModel, AutoTokenizer, pipeline

texts, results = json.loads(sys.argv[1]), []
for folder in sys.argv[2:]:
    model = AutoModel.from_pretrained(folder, trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    assert len(model(**tokenizer(texts, padding=True, return_tensors="pt")).logits) == len(texts)
    model.save_pretrained(folder + "-again")
    tokenizer.save_pretrained(folder + "-again")
    shutil.rmtree(folder)
    results.append(pipeline(model=folder + "-again", trust_remote_code=True)(texts, precision="float32"))
print(json.dumps(results))
"""


@pytest.mark.parametrize(
    "path", sorted([*ROOT.glob("modeling/*.py"), *ROOT.glob("tokenization/*.py")]), ids=lambda p: p.name
)
def test_travelling_code_imports_only_siblings_and_what_transformers_installs(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            assert node.level == 1
            assert path.with_name(f"{node.module}.py").is_file()
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for name in [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]:
                assert name.split(".")[0] in sys.stdlib_module_names | INSTALLED_WITH_TRANSFORMERS


def test_travelling_files_have_unique_names():
    modeling, tokenization = (
        {path.name for path in ROOT.glob(f"{side}/*.py")} for side in ("modeling", "tokenization")
    )
    assert modeling & tokenization == {"__init__.py"}


def test_a_checkpoint_saved_twice_gives_the_trained_scores_with_no_toolkit_encoder_or_network(tmp_path):
    encoder, expected = save_encoder(tmp_path / "encoder"), []
    folders = [str(tmp_path / architecture) for architecture in ("wordpair", "mrc")]
    for folder in folders:
        trainer = make_trainer(encoder, folder, architecture=Path(folder).name)
        trainer.train()
        expected.append(nearly(trainer.predict(RECORDS)))
        trainer.save_model()
    shutil.rmtree(encoder)
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-c", PLAIN_TRANSFORMERS, json.dumps(TEXTS), *folders]
    output = subprocess.run(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout
    assert all(results[0]["entities"] for results in expected)
    assert json.loads(output) == expected
    assert [hf_wordpair.load(f"{folder}-again")(TEXTS, precision="float32") for folder in folders] == expected
