"""The benchmark corpora, as they lie in a data folder (docs/accuracy.md describes it)."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from convert_sofc import read_corpus
from finnish import generate

from hf_wordpair.formats import read_records
from hf_wordpair.modeling.records import Record
from hf_wordpair.splits import hold_out

Splits = dict[str, list[Record]]


class Corpus(NamedTuple):
    title: str
    credit: str
    read: Callable[[Path, int], Splits]  # the data folder and a fold
    average: str = "micro"
    symmetric: tuple[str, ...] = ()


def _named(pattern: str) -> Callable[[Path, int], Splits]:
    names = {"train": "train", "validation": "dev", "test": "test"}
    return lambda data, _: {split: read_records(data / pattern.format(name)) for split, name in names.items()}


def _with_held_out(train: list[Record], test: list[Record], share: float) -> Splits:
    train, validation = hold_out(train, share, seed=0)
    return {"train": train, "validation": validation, "test": test}


def _ade(data: Path, fold: int) -> Splits:
    folds = [read_records(data / f"ade/ade_split_{index}_test.json") for index in range(10)]
    test = folds.pop(fold)
    return _with_held_out([record for other in folds for record in other], test, 0.1)


def _genia(data: Path, _: int) -> Splits:
    return _with_held_out(read_records(data / "genia/dev.json"), read_records(data / "genia/test.json"), 0.2)


def _sofc(data: Path, _: int) -> Splits:
    return {{"dev": "validation"}.get(name, name): records for name, records in read_corpus(data / "sofc").items()}


def _klue(data: Path, _: int) -> Splits:
    """All three parts are drawn from its validation split."""
    records = read_records(data / "klue/klue-ner-v1.1_dev.tsv")
    random.Random(0).shuffle(records)
    return {"train": records[:1000], "validation": records[1000:1300], "test": records[3000:]}


def _finnish(*_: object) -> Splits:
    train = generate(300, seed=0)
    names = frozenset(entity["text"] for record in train for entity in record["entities"])
    return {"train": train, "validation": generate(100, 1, names), "test": generate(500, 2, names)}


CORPORA = {
    "conll04": Corpus("CoNLL04", "Roth and Yih 2004", _named("conll04/conll04_{}.json")),
    "scierc": Corpus(
        "SciERC",
        "Luan, He, Ostendorf and Hajishirzi 2018",
        _named("scierc/{}.json"),
        symmetric=("COMPARE", "CONJUNCTION"),
    ),
    "ade": Corpus("ADE", "Gurulingappa et al. 2012", _ade, "macro"),
    "genia": Corpus("GENIA", "Kim, Ohta, Tateisi and Tsujii 2003", _genia),
    "scienceie": Corpus("ScienceIE", "Augenstein et al. 2017", _named("scienceie/{}")),
    "sofc": Corpus("SOFC-Exp", "Friedrich et al. 2020", _sofc, "macro"),
    "finnish": Corpus("Made-up Finnish", "a template", _finnish),
    "klue": Corpus("KLUE", "Park et al. 2021", _klue),
}
