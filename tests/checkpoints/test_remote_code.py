import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny import RECORDS, found, make_trainer, nearly, save_encoder

import hf_wordpair

ROOT = Path(__file__).parents[2]
TRAVELLING = sorted([*ROOT.glob("modeling/*.py"), *ROOT.glob("tokenization/*.py")])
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


@pytest.mark.parametrize("path", TRAVELLING, ids=lambda path: path.name)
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


@pytest.mark.parametrize("path", TRAVELLING, ids=lambda path: path.name)
def test_travelling_code_uses_private_names_only_of_its_own_or_with_a_fallback(path):
    trees = {each: ast.parse(each.read_text(encoding="utf-8")) for each in TRAVELLING}
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {"_fields", "_replace"}  # public in a named tuple
    own |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}

    def unguarded(node):
        is_suppressed = isinstance(node, ast.With) and ast.unparse(node.items[0]) == "suppress(Exception)"
        if is_suppressed or (isinstance(node, ast.Try) and node.handlers):
            return
        is_private = isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.endswith("__")
        if is_private and (node.attr not in own or ast.unparse(node.value) == "super()"):
            yield node.attr
        for child in ast.iter_child_nodes(node):
            yield from unguarded(child)

    assert list(unguarded(trees[path])) == []


@pytest.mark.parametrize("name", ["_reorder_linear_weight", "_linear_pointwise", "_is_avx512_bf16_supported"])
def test_a_private_call_that_fails_gives_way_to_stock_code(checkpoint, monkeypatch, name):
    def changed(*_):
        raise RuntimeError("another signature")

    monkeypatch.setattr(torch.cpu if "avx" in name else torch.ops.mkldnn, name, changed)
    assert list(map(found, hf_wordpair.load(checkpoint)(TEXTS))) == list(map(found, RECORDS))


HOST = """
import os, sys, threading, torch
from transformers import pipeline

def threads_of_a_new_thread():
    seen = []
    (thread := threading.Thread(target=lambda: seen.append(torch.get_num_threads()))).start()
    thread.join()
    return seen[0]

torch.set_num_threads(2)
torch.rand(1000, 1000).exp()  # starts the pool of threads
import torch._dynamo, transformers.modeling_utils  # these set variables of their own
environment, texts = dict(os.environ), [sys.argv[2] * 40] * 20
extract = pipeline(model=sys.argv[1], trust_remote_code=True)
expected = extract(texts, precision="float32")
extract(texts)
assert (dict(os.environ), torch.get_num_threads(), threads_of_a_new_thread()) == (environment, 2, 2)
if not (child := os.fork()):
    import signal; signal.alarm(60)
    before, answers = torch.get_num_threads(), extract(texts, precision="float32")
    counts = [len(each["entities"]) for each in (*answers, *expected)]
    os._exit(0 if (before, torch.get_num_threads(), set(counts)) == (2, 2, {80}) else 1)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_remote_code_leaves_its_host_as_it_was_and_works_after_a_fork(checkpoint, tmp_path):
    environment = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    command = [sys.executable, "-c", HOST, checkpoint, f"{TEXTS[0]} "]
    assert subprocess.run(command, env=environment | {"HF_HOME": str(tmp_path)}).returncode == 0


@pytest.mark.parametrize(
    "imports",
    [
        "import hf_wordpair; from transformers import AutoModel, AutoTokenizer",
        "from transformers import AutoModel, AutoTokenizer; import hf_wordpair",
        "import hf_wordpair.modeling.tables; from transformers import AutoModel, AutoTokenizer",
    ],
)
def test_with_the_package_imported_the_auto_classes_need_no_remote_code(imports, checkpoint, mrc_checkpoint, tmp_path):
    ignore = shutil.ignore_patterns("*.py")
    folders = [shutil.copytree(each, tmp_path / each.name, ignore=ignore) for each in (checkpoint, mrc_checkpoint)]
    code = f"""{imports}
import sys
for folder in sys.argv[1:]:
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    record = hf_wordpair.ExtractionPipeline(model, tokenizer)({TEXTS[0]!r})
    print(type(tokenizer).__name__, type(model).__name__, len(record["entities"]))
"""
    output = subprocess.run(
        [sys.executable, "-c", code, *folders], stdout=subprocess.PIPE, stdin=subprocess.DEVNULL
    ).stdout
    assert output.decode().splitlines() == [
        "WordPairTokenizer WordPairForJointExtraction 2",
        "MRCI2DPTokenizer MRCI2DPForEntityExtraction 2",
    ]
