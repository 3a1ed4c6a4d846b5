"""Read records from files, folders, datasets and lists."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hf_wordpair.modeling.records import Record

from . import arrow, folders
from .draft import Draft
from .files import JSON_SUFFIXES
from .offsets import OFFSET_UNITS
from .parsing import UnknownFormatError, parse_file, parse_rows
from .report import Report, excerpt
from .table import FORMATS
from .validation import choose_answers, to_record

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

# dataset:NAME, dataset:NAME:SPLIT or dataset:NAME:CONFIG:SPLIT, where NAME may start with a drive letter.
_DATASET = re.compile(r"dataset:(?P<name>(?:[A-Za-z]:[\\/])?[^:]+)(?:(?::(?P<config>[^:]+))?:(?P<split>[^:]*))?")
_DATA_SUFFIXES = (*JSON_SUFFIXES, ".parquet", ".ann", ".txt", ".tsv", ".conll", ".iob", ".iob2", ".bio", ".pubtator")
_NOT_READ = "not read: files that are not labelled data"


def read_records(
    *sources: Source,
    format: str | None = None,
    offset_unit: str | None = None,
    keep_empty: bool = False,
    report: Report | None = None,
) -> list[Record]:
    """Return the labelled texts of the sources, in order, as checked records.

    Args:
        sources: Files, folders, `"dataset:NAME:SPLIT"` names, `datasets.Dataset` objects or lists of dicts.
        format: One of `FORMATS`. By default it is recognised from the data.
        offset_unit: What character offsets count, where the file does not store each span's text.
        keep_empty: Take brat and doccano texts with no entity as labelled. Those tools do not say whether they are.
        report: Receives what was repaired or left out. By default that is logged.

    >>> read_records([{"tokens": ["Oslo", "grew"], "ner_tags": ["B-LOC", "O"]}])
    [{'text': 'Oslo grew', 'entities': [{'start': 0, 'end': 4, 'label': 'LOC', 'text': 'Oslo'}], 'relations': []}]
    """
    for value, choices in ((format, FORMATS), (offset_unit, OFFSET_UNITS)):
        if value is not None and value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    findings = report or Report()
    records: list[Record] = []
    for source in sources:
        for draft in choose_answers(_parse(source, format, findings), findings):
            if draft.maybe_unlabelled and not draft.spans and not draft.links and not keep_empty:
                finding = "left out: texts with no entity, which may be unlabelled (--keep_empty keeps them)"
                findings.note(finding, draft.where)
            else:
                records.append(to_record(draft, offset_unit, findings))
    paths = [str(source) for source in sources if isinstance(source, str | os.PathLike)]
    if not records and (paths or findings.counts):
        raise ValueError(f"{', '.join(paths) or 'the data'}: found no labelled text\n{findings}".strip())
    if report is None:
        findings.log()
    return records


def read_splits(
    dataset_name: str | os.PathLike[str], config_name: str | None = None, **options: Any
) -> dict[str, list[Record]]:
    """Return each split of a dataset on the Hub, one saved with `save_to_disk`, or a folder of data files.

    Splits are named train, validation and test where their names allow. `options` are those of `read_records`.
    """
    findings = options.get("report") or Report()
    splits = _split_sources(str(dataset_name), config_name, findings)
    records = {name: read_records(*sources, **options | {"report": findings}) for name, sources in splits.items()}
    if options.get("report") is None:
        findings.log()
    return records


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


def _split_sources(name: str, config_name: str | None, report: Report) -> dict[str, list[Source]]:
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
            return _split_sources(str(nested), None, report) if has_splits else {"train": [path]}
        for entry in entries.get(None, []):
            report.note("not read: files and folders whose names state no split", str(entry))
        splits = {split: [*paths] for split, paths in entries.items() if split}
    return {split: splits[split] for split in folders.in_split_order(list(splits))}


def _parse(source: Source, format: str | None, report: Report) -> Iterator[Draft]:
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
        yield from _parse(_Rows(str(path), arrow.load_parquet(path)), format, report)
    else:
        yield from parse_file(path, format, report)


def _parse_split(
    name: str, config_name: str | None, split: str | None, format: str | None, report: Report
) -> Iterator[Draft]:
    splits = _split_sources(name, config_name, report)
    if not split and len(splits) == 1:
        split = next(iter(splits))
    sources = splits.get(split or "") or splits.get(folders.split_named_by(split or "") or "")
    if not sources:
        raise ValueError(f"{name} has the splits {', '.join(splits)}; name one, as in dataset:{name}:SPLIT")
    for source in sources:
        yield from _parse(source, format, report)


def _parse_folder(folder: Path, format: str | None, report: Report) -> Iterator[Draft]:
    for path in folders.files_in(folder, report):
        suffix = path.suffix.lower()
        if suffix not in _DATA_SUFFIXES or (format == "brat" and suffix != ".ann"):
            report.note(_NOT_READ, str(path))
            continue
        try:
            yield from _parse(path, format, report)
        except UnknownFormatError:
            report.note(_NOT_READ, str(path))
