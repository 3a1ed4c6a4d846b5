"""What a user can name as labelled data, and how a dataset or a folder falls into splits."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import arrow
from .files import content_suffix
from .folders import Walker, in_split_order, split_named_by, splits_on_the_way
from .hub_cards import declared_splits
from .labelled import brat
from .recognition import LABELLED_SUFFIXES, holds_predictions
from .report import Report

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

# dataset:NAME, dataset:NAME:SPLIT or dataset:NAME:CONFIG:SPLIT, where NAME may start with a drive letter.
DATASET = re.compile(r"dataset:(?P<name>(?:[A-Za-z]:[\\/])?[^:]+)(?:(?::(?P<config>[^:]+))?:(?P<split>[^:]*))?")
NOT_LABELLED = "files that are not labelled data"
PREDICTIONS = "a model's predictions (name such a file to read it)"

_DERIVED_SUFFIXES = (".csv", ".spacy", ".xml", ".conllu")
_ORIGINAL_SUFFIXES = {*LABELLED_SUFFIXES} - {*_DERIVED_SUFFIXES, ".txt"}


class NamedRows:
    """A dataset's split, with the name that messages give it."""

    def __init__(self, name: str, dataset: Iterable[Mapping[str, Any]], features: Any = None) -> None:
        self.name, self.dataset, self.features = name, dataset, features

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        return arrow.plain_rows(self.dataset, self.features)


def labelled_files(files: Iterable[Path], report: Report, only_brat: bool = False) -> list[Path]:
    """Return the files that may be labelled data. A brat document is read through its `.ann` file."""
    chosen, files = [], list(files)
    originals = {path.with_suffix("") for path in files if path.suffix.lower() in _ORIGINAL_SUFFIXES}
    for path in files:
        suffix = content_suffix(path)
        if suffix in _DERIVED_SUFFIXES and path.with_suffix("") in originals:
            report.skip(path, "likely copies, in another format, of a file of the same name")
        elif suffix == ".ann" or (suffix in LABELLED_SUFFIXES and not only_brat and not brat.recognises(path)):
            chosen.append(path)
        elif not brat.recognises(path):
            report.skip(path, NOT_LABELLED)
    return chosen


def dataset_with_splits(source: str) -> tuple[str, str | None] | None:
    """Return the arguments of `read_splits` if the source is a whole dataset, and None if it is one split."""
    if match := DATASET.fullmatch(source):
        return None if match["split"] else (match["name"], match["config"])
    path = Path(source)
    if (path / "dataset_dict.json").is_file():
        return source, None
    if path.is_dir() and len(declared_splits(path, None) or _folder_splits(path, Report())) > 1:
        return source, None
    return None


def split_sources(name: str, config_name: str | None, report: Report) -> dict[str, list[Source]]:
    path = Path(name)
    if path.is_file():
        return {"train": [path]}
    if path.is_dir() and (declared := declared_splits(path, config_name)):
        return _under_usual_names({split: list(files) for split, files in declared.items()})
    if config_name and (path / config_name).is_dir():
        path, config_name = path / config_name, None
    if path.is_dir() and not config_name and not arrow.is_saved_dataset(path):
        return in_split_order(_folder_splits(path, report)) if _folder_splits(path, Report()) else {"train": [path]}
    if path.is_dir():
        report.add_inputs(*Walker(Report()).files_in(path))
    loaded = arrow.load_splits(str(path) if path.is_dir() else name, config_name)
    return _under_usual_names({split: [NamedRows(f"{name}, split {split}", rows)] for split, rows in loaded.items()})


def _under_usual_names(splits: dict[str, list[Source]]) -> dict[str, list[Source]]:
    usual = [split_named_by(split) for split in splits]
    names = [alias if alias and usual.count(alias) == 1 else split for alias, split in zip(usual, splits, strict=True)]
    return in_split_order(dict(zip(names, splits.values(), strict=True)))


def one_split(name: str, config_name: str | None, split: str | None, report: Report) -> list[Source]:
    splits = split_sources(name, config_name, report)
    if not split and len(splits) == 1:
        split = next(iter(splits))
    usual = split_named_by(split) if split and split.isalpha() else None
    sources = splits.get(split or "") or splits.get("validation" if usual == "eval" else usual or "")
    if not sources:
        raise ValueError(f"{name} has the splits {', '.join(splits)}; name one, as in dataset:{name}:SPLIT")
    return sources


def _folder_splits(folder: Path, report: Report) -> dict[str, list[Source]]:
    """Group the entries that name a split. Those deeper than a split's first are likely copies in another format."""

    def depth(entry: Path) -> tuple[int, bool]:
        parts = entry.relative_to(folder).parts
        return len(parts), len(parts) > 1 and parts[0] != "data"  # where a repository on the Hub keeps them

    # What lies within a split's own folder is named when that is read.
    passed_over = Report()
    named: defaultdict[str, dict[Path, None]] = defaultdict(dict)
    for path in labelled_files(Walker(passed_over).files_in(folder), passed_over):
        way = splits_on_the_way(folder, path)
        if not way:
            report.skip(path, "files whose names state no split")
        elif way[0][1] == path and holds_predictions(path):
            report.skip(path, PREDICTIONS)
        else:
            named[way[0][0]][way[0][1]] = None
    splits: dict[str, list[Source]] = {}
    for split, entries in named.items():
        least = min(map(depth, entries))
        splits[split] = [entry for entry in entries if depth(entry) == least]
        for entry in entries.keys() - splits[split]:
            report.skip(entry, "further copies of a split, deeper in the folder")
    read = {entry for entries in splits.values() for entry in entries}
    for path, reason in passed_over.skipped:
        if read.isdisjoint(path.parents):
            report.skip(path, reason)
    return splits
