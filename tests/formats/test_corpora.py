"""The public corpora are read completely. They are not part of the repository, so these tests may be skipped."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the corpora are not here")


@pytest.mark.parametrize(
    ("source", "texts", "entities", "relations", "listed_twice"),
    [
        ("conll04/conll04_train.json", 922, 3377, 1283, 0),
        ("conll04/conll04_dev.json", 231, 893, 343, 0),
        ("conll04/conll04_test.json", 288, 1079, 422, 0),
        ("scierc/train.json", 1861, 5598, 3219 - 4, 4),
        ("scierc/dev.json", 275, 811, 455, 0),
        ("scierc/test.json", 551, 1685, 974, 0),
        ("ade", 4272, 10839, 6821, 0),
        ("genia/dev.json", 1669, 5365, 0, 0),
        ("genia/test.json", 1854, 5506, 0, 0),
        # A line with three or more synonyms gives a relation for each pair.
        ("scienceie/train", 350, 6732, 673 + 23, 0),
        ("scienceie/dev", 50, 1162 - 8, 168, 8),
        ("scienceie/test", 100, 2052, 207 + 2, 0),
        ("formats/conll", 1009, 836, 0, 0),
        ("formats/pubtator", 50, 925, 0, 0),
        ("formats/prodigy", 45, 139, 81 - 1 - 14, 1),  # 14 say "No-rel"
    ],
)
def test_a_corpus_gives_its_known_counts(read, source, texts, entities, relations, listed_twice):
    result = read(DATA / source)
    assert (len(result.records), len(result.spans), len(result.relations)) == (texts, entities, relations)
    assert (result.count("listed twice"), result.count("left out")) == (listed_twice, 0)


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_scierc_is_the_same_from_dygie_and_spert(read, split):
    dygie, spert = read(DATA / f"scierc/{split}.json"), read(DATA / f"scierc/spert/scierc_{split}.json")
    assert dygie.texts == spert.texts
    for ours, theirs in zip(dygie.records, spert.records, strict=True):
        assert ours["entities"] == theirs["entities"]
        # The two releases spell USED-FOR and Used-for.
        assert ours["relations"] == [link | {"label": link["label"].upper()} for link in theirs["relations"]]


def test_the_sofc_converter_gives_the_known_counts(read, tmp_path):
    subprocess.run([sys.executable, ROOT / "benchmarks/convert_sofc.py", DATA / "sofc", tmp_path], check=True)
    splits = [read(tmp_path / f"{split}.jsonl") for split in ("train", "dev", "test")]
    assert [(len(split.records), len(split.spans)) for split in splits] == [(568, 2962), (135, 650), (173, 978)]
