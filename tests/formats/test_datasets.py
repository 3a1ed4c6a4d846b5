import datasets
import pytest
import yaml
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value

from hf_wordpair.formats import read_records, read_splits, to_dataset


def tagged(word, tag=1):
    features = Features({"tokens": List(Value("string")), "ner_tags": List(ClassLabel(names=["O", "B-Loc"]))})
    return Dataset.from_dict({"tokens": [[word]], "ner_tags": [[tag]]}, features=features)


def texts(splits):
    return {name: [record["text"] for record in records] for name, records in splits.items()}


def test_records_become_a_dataset_after_many_empty_ones(record):
    records = [{"id": number, "text": "", "entities": [], "relations": []} for number in range(2000)]
    record["entities"][0]["score"] = 0.1
    dataset = to_dataset([*records, record | {"id": "last"}, record])
    assert read_records(dataset)[-3:] == [records[-1] | {"id": "1999"}, record | {"id": "last"}, record]
    assert to_dataset(records)[5]["id"] == 5
    assert len(to_dataset([])) == 0


def test_none_in_a_dataset_is_an_absent_key(read, record):
    result = read(Dataset.from_list([record, {"text": "Nobody looked."}]))
    assert (result.records, result.count("nobody has labelled")) == ([record], 1)


def test_class_numbers_and_objects_of_lists_are_decoded(read):
    spans = {"start": List(Value("int32")), "end": List(Value("int32")), "label": List(ClassLabel(names=["Loc"]))}
    columns = {"text": ["Oslo"], "entities": [{"start": [0], "end": [4], "label": [0]}]}
    dataset = Dataset.from_dict(columns, features=Features({"text": Value("string"), "entities": spans}))
    assert read(dataset).mentions == read(tagged("Oslo").with_format("numpy")).mentions == [("Oslo", "Loc")]


def test_a_saved_dataset_gives_its_labelled_splits_under_the_usual_names(read, tmp_path):
    DatasetDict(dev=tagged("Rome"), training=tagged("Oslo"), test=tagged("Bern", -1)).save_to_disk(tmp_path)
    assert list(texts(read_splits(tmp_path)).items()) == [("train", ["Oslo"]), ("validation", ["Rome"])]
    assert read(f"dataset:{tmp_path}:dev").texts == read(tmp_path / "dev").texts == ["Rome"]
    with pytest.raises(ValueError, match="has the splits train, validation, test"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_a_cloned_hub_dataset_is_read_as_its_card_says(read, tmp_path, monkeypatch, save, suffix):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    card = {"configs": [], "dataset_info": []}
    for language, label in (("en", "B-Loc"), ("de", "B-Ort")):
        files = [{"split": split, "path": f"{language}/{split}-*"} for split in ("train", "test")]
        tags = {"name": "ner_tags", "sequence": {"class_label": {"names": {"0": "O", "1": label}}}}
        card["configs"].append({"config_name": language, "data_files": files})
        card["dataset_info"].append({"config_name": language, "features": [tags, {"name": "tokens", "list": "string"}]})
        for split, word in (("train", "Oslo"), ("test", "Rome")):
            path = save(f"repo/{language}/{split}-00000-of-00001.{suffix}", [{"tokens": [word], "ner_tags": [1]}])
            if suffix == "parquet":
                Dataset.from_dict({"tokens": [[word]], "ner_tags": [[1]]}).to_parquet(path)
    folder = save("repo/README.md", f"---\n{yaml.dump(card)}---\n# Names: a *corpus*\n").parent
    assert (
        texts(read_splits(folder, "en")) == texts(read_splits(folder / "en")) == {"train": ["Oslo"], "test": ["Rome"]}
    )
    assert read(f"dataset:{folder}:de:test").mentions == [("Rome", "Ort")]
    assert read(f"{folder}/en/train-*.{suffix}").mentions == [("Oslo", "Loc")]
    with pytest.raises(ValueError, match=r"configurations \['en', 'de'\]"):
        read_splits(folder)


def test_a_folder_of_files_is_split_by_name_and_never_mixed(save, tmp_path):
    for name in ("train", "eval", "train_dev"):
        save(f"corpus_{name}.conll", f"{name} O\n")
    assert texts(read_splits(tmp_path)) == {"train": ["train"], "validation": ["eval"]}
    with pytest.raises(ValueError, match="several splits"):
        read_records(tmp_path)
