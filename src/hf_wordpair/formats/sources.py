"""From what a user names (a file, a folder, a dataset, a list) to drafts."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import arrow, folders
from .files import JSON_SUFFIXES
from .labelled.draft import Draft
from .parsing import UnknownFormatError, parse_file, parse_rows
from .report import Report, excerpt

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

# dataset:NAME, dataset:NAME:SPLIT or dataset:NAME:CONFIG:SPLIT, where NAME may start with a drive letter.
_DATASET = re.compile(r"dataset:(?P<name>(?:[A-Za-z]:[\\/])?[^:]+)(?:(?::(?P<config>[^:]+))?:(?P<split>[^:]*))?")
_DATA_SUFFIXES = (*JSON_SUFFIXES, ".parquet", ".ann", ".txt", ".tsv", ".conll", ".iob", ".iob2", ".bio", ".pubtator")
_NOT_READ = "not read: files that are not labelled data"


def dataset_with_splits(source: str) -> tuple[str, str | None] | None:
    """Return the arguments of `read_splits` if the source is a whole dataset, and None if it is one split."""
    if match := _DATASET.fullmatch(source):
        return None if match["split"] else (match["name"], match["config"])
    path = Path(source)
    if (path / "dataset_dict.json").is_file() or (path.is_dir() and len(folders.splits_in(path).keys() - {None}) > 1):
        return source, None
    return None


class _Rows:
    """A dataset's split, with the name that messages give it."""

    def __init__(self, name: str, dataset: Iterable[Mapping[str, Any]]) -> None:
        self.name, self.dataset = name, dataset

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        return arrow.plain_rows(self.dataset)


def split_sources(name: str, config_name: str | None, report: Report) -> dict[str, list[Source]]:
    path = Path(name)
    if path.is_file():
        return {"train": [path]}
    if config_name or not path.is_dir() or arrow.is_saved_dataset(path):
        loaded = arrow.load_splits(name, config_name)
        usual = [folders.split_named_by(split) for split in loaded]
        splits: dict[str, list[Source]] = {
            (alias if alias and usual.count(alias) == 1 else split): [_Rows(f"{name}, split {split}", dataset)]
            for alias, (split, dataset) in zip(usual, loaded.items(), strict=True)
        }
    else:
        entries = folders.splits_in(path)
        if entries.keys() <= {None}:
            nested = path / "data"  # the layout of a repository on the Hub
            has_splits = nested.is_dir() and folders.splits_in(nested).keys() - {None}
            return split_sources(str(nested), None, report) if has_splits else {"train": [path]}
        for entry in entries.get(None, []):
            report.note("not read: files and folders whose names state no split", str(entry))
        splits = {split: [*paths] for split, paths in entries.items() if split}
    return folders.in_split_order(splits)


def parse_source(source: Source, format: str | None, report: Report) -> Iterator[Draft]:
    if isinstance(source, Mapping):
        raise ValueError(f"expected a list of rows or one split, not a mapping with the keys {excerpt(list(source))}")
    if not isinstance(source, str | os.PathLike):
        rows = source if isinstance(source, _Rows) else _Rows("the data", source)
        yield from parse_rows([(f"{rows.name}, row {index}", row) for index, row in enumerate(rows)], format, report)
    elif match := _DATASET.fullmatch(str(source)):
        yield from _parse_split(match["name"], match["config"], match["split"], format, report)
    elif not (path := Path(source)).exists():
        raise FileNotFoundError(f"{path}: no such file or folder (name a dataset on the Hub as dataset:NAME:SPLIT)")
    elif arrow.is_saved_dataset(path):
        yield from _parse_split(str(path), None, None, format, report)
    elif path.is_dir():
        yield from _parse_folder(path, format, report)
    elif path.suffix.lower() == ".parquet":
        yield from parse_source(_Rows(str(path), arrow.load_parquet(path)), format, report)
    else:
        yield from parse_file(path, format, report)


def _parse_split(
    name: str, config_name: str | None, split: str | None, format: str | None, report: Report
) -> Iterator[Draft]:
    splits = split_sources(name, config_name, report)
    if not split and len(splits) == 1:
        split = next(iter(splits))
    usual = folders.split_named_by(split) if split and split.isalpha() else None
    sources = splits.get(split or "") or splits.get("validation" if usual == "eval" else usual or "")
    if not sources:
        raise ValueError(f"{name} has the splits {', '.join(splits)}; name one, as in dataset:{name}:SPLIT")
    for source in sources:
        yield from parse_source(source, format, report)


def _parse_folder(folder: Path, format: str | None, report: Report) -> Iterator[Draft]:
    for path in folders.files_in(folder, report):
        suffix = path.suffix.lower()
        if suffix not in _DATA_SUFFIXES or (format == "brat" and suffix != ".ann"):
            report.note(_NOT_READ, str(path))
            continue
        try:
            yield from parse_source(path, format, report)
        except UnknownFormatError:
            report.note(_NOT_READ, str(path))
