"""A folder gives the same files to labelled data and to extraction: each once, or named with the reason."""

import os

import pytest

from hf_wordpair.formats import Report, read_records, read_splits
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import InputOptions


def labelled(text, **extra):
    return [{"text": text, "entities": [{"start": 0, "end": len(text), "label": "X", **extra}], "relations": []}]


def as_labelled(*sources):
    report = Report()
    return [record["text"] for record in read_records(*sources, report=report)], str(report)


def as_documents(*sources):
    options = InputOptions()
    return [row.fields["text"] for row in Inputs(list(map(str, sources)), options)], str(options.report)


@pytest.fixture(params=[as_labelled, as_documents])
def walk(request):
    return request.param


def test_no_name_makes_data_vanish(walk, save, tmp_path):
    names = [
        "2020.partial/a.jsonl",
        "license_agreements.jsonl",
        "part2.jsonl",
        "part10.jsonl",
        "readme_sentences.jsonl",
    ]
    for name in names:
        save(name, labelled(name))
    assert walk(tmp_path) == (names, "")


def test_every_file_that_is_not_read_is_named(walk, save, tmp_path):
    save("a.jsonl", labelled("a"))
    others = [save(name, "x") for name in (".hidden.jsonl", "LICENSE", *(f"scan{n}.png" for n in range(9)))]
    os.mkfifo(tmp_path / "pipe.jsonl")
    texts, report = walk(tmp_path)
    assert texts == ["a"]
    assert all(str(path) in report for path in (*others, tmp_path / "pipe.jsonl"))


def test_links_never_double_a_file(walk, save, tmp_path):
    for name in ("v1/a.jsonl", "v2/b.jsonl"):
        save(f"d/{name}", labelled(name))
    save("elsewhere/c.jsonl", labelled("c"))
    links = {"latest": "v1", "v1/other": "../v2", "v2/other": "../v1", "v1/up": "../..", "z": "../elsewhere"}
    for name, target in (links | {"zz": "z", "a.jsonl": "v1/a.jsonl"}).items():
        (tmp_path / "d" / name).symlink_to(target)
    texts, report = walk(tmp_path / "d")
    assert texts == ["v1/a.jsonl", "v2/b.jsonl", "c"]
    assert all(f"d/{name}" in report for name in ("latest", "v1/other", "v1/up", "zz", "a.jsonl"))
    assert walk(tmp_path / "d/v1/a.jsonl", tmp_path / "d", tmp_path / "d/z")[0] == texts


def test_a_link_to_missing_data_is_an_error(save, tmp_path):
    save("a.jsonl", labelled("a"))
    (tmp_path / "b.jsonl").symlink_to("gone")
    with pytest.raises(FileNotFoundError, match=r"b\.jsonl"):
        read_records(tmp_path)
    assert "b.jsonl" in list(Inputs([str(tmp_path)], InputOptions()))[1].message


@pytest.mark.parametrize("name", ["found.jsonl", "found.txt"])
def test_earlier_predictions_are_neither_input_nor_gold(walk, save, tmp_path, name):
    save("gold.jsonl", labelled("gold"))
    found = save(name, [{"text": "", "entities": [], "relations": []}] * 500 + labelled("found", score=0.9))
    texts, report = walk(tmp_path)
    assert texts == ["gold"] and str(found) in report and "predictions" in report
    assert read_records(tmp_path, purpose="predictions") == read_records(found)


def test_a_folder_of_predictions_alone_can_be_shown_and_is_no_gold(save, tmp_path):
    found = save("found.jsonl", labelled("found", score=0.9))
    assert read_records(tmp_path) == read_records(found, purpose="training")
    with pytest.raises(ValueError, match="a model's predictions"):
        read_records(tmp_path, purpose="gold")


def test_splits_in_different_subfolders_are_never_mixed(save, tmp_path):
    for name in ("en/train.jsonl", "de/train.jsonl", "held/test.jsonl", "old/copy/train.jsonl"):
        save(name, labelled(name))
    save("test_found.jsonl", labelled("found", score=0.9))
    with pytest.raises(ValueError, match=r"several splits \(de/train.jsonl, held/test.jsonl\)"):
        read_records(tmp_path)
    splits = read_splits(tmp_path, report=(report := Report()))
    assert {name: [each["text"] for each in records] for name, records in splits.items()} == {
        "train": ["de/train.jsonl", "en/train.jsonl"],
        "test": ["held/test.jsonl"],
    }
    assert "old/copy/train.jsonl" in str(report) and "test_found.jsonl" in str(report)


def test_training_on_a_folder_keeps_held_out_files_out(save, tmp_path):
    for name in ("a.jsonl", "test.jsonl"):
        save(name, labelled(name))
    with pytest.raises(ValueError, match=r"test\.jsonl and other files"):
        read_records(tmp_path, purpose="training")
    read_records(tmp_path / "test.jsonl", report=(report := Report()))
    assert [each["text"] for each in read_records(tmp_path, purpose="training", report=report)] == ["a.jsonl"]
