import ast
import inspect
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import hf_wordpair

ROOT = Path(__file__).parents[1]
TOOLKIT = ROOT / "src/hf_wordpair"
# A part imports only from its own layer and from those after it.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"spacy_component"},
    {"__init__"},
    {"labelling", "serving"},
    {"training", "jobs", "export"},
    {"publishing"},
    {"checkpoints"},
    {"views", "graph"},
    {"metrics", "data", "splits"},
    {"formats"},
    {"modeling", "tokenization"},
]


def imports_by_part():
    """Imports inside functions count too."""
    edges = defaultdict(set)
    for path in TOOLKIT.rglob("*.py"):
        parts = path.relative_to(TOOLKIT).with_suffix("").parts
        package = ".".join(["hf_wordpair", *parts[:-1]])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{module}.{each.name}" for each in node.names]
            targets = {[*name.split("."), "__init__"][1] for name in names if name.split(".")[0] == "hf_wordpair"}
            edges[parts[0]] |= targets - {parts[0]}
    return edges


def test_imports_point_down_the_layers_and_form_no_circle():
    edges = imports_by_part()
    layer = {part: index for index, parts in enumerate(LAYERS) for part in parts}
    assert "formats" in edges["training"]
    assert [(part, target) for part in edges for target in edges[part] if layer[target] < layer[part]] == []
    assert set(TopologicalSorter(edges).static_order()) == layer.keys()


def test_at_most_five_modules_are_loose():
    assert len(list(TOOLKIT.glob("*.py"))) <= 5


def test_no_two_classes_share_a_name():
    paths = [path for folder in (TOOLKIT, ROOT / "modeling", ROOT / "tokenization") for path in folder.rglob("*.py")]
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in paths]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("name", hf_wordpair.__all__)
def test_every_public_name_shows_a_call(name):
    assert ">>> " in inspect.getdoc(getattr(hf_wordpair, name))
