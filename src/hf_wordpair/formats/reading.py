"""Read records from files, folders, datasets and lists."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from hf_wordpair.modeling.records import Record

from . import arrow
from .characters import excerpt
from .files import DEFAULT_ENCODING, InputFile, check_encoding, open_input
from .folders import Walker, splits_on_the_way
from .json_files import json_rows
from .labelled.draft import Draft
from .labelled.offsets import OFFSET_UNITS
from .labelled.registry import FORMATS, TEXT_FORMATS, UnknownFormatError, parse_rows
from .labelled.validation import choose_answers, to_record
from .recognition import PACKAGED_KINDS, holds_predictions, recognise
from .report import Report, file_identity
from .sources import DATASET, NOT_LABELLED, PREDICTIONS, NamedRows, Source, labelled_files, one_split, split_sources

Purpose = Literal["any", "training", "gold", "predictions"]


class NothingLabelledError(ValueError):
    """The data was read, and held no labelled text."""


def read_records(
    *sources: Source,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    offset_unit: str | None = None,
    keep_empty: bool = False,
    purpose: Purpose = "any",
    report: Report | None = None,
) -> list[Record]:
    """Return the labelled texts of the sources, in order, as checked records.

    Args:
        sources: Files, folders, `"dataset:NAME:SPLIT"` names, `datasets.Dataset` objects or lists of dicts.
        format: One of `FORMATS`. By default it is recognised from the data.
        encoding: That of text files.
        offset_unit: What character offsets count, where the file does not store each span's text.
        keep_empty: Take brat and doccano texts with no entity as labelled. Those tools do not say whether they are.
        purpose: Which files of a folder are read. `"gold"` passes over a model's predictions. `"training"` also keeps
            out held-out data: files named as such, and those already read under the same `report`. `"any"` reads
            predictions only where there is nothing else, and `"predictions"` reads gold only then.
        report: Receives what was repaired or left out. By default that is logged.

    >>> read_records([{"tokens": ["Oslo", "grew"], "ner_tags": ["B-LOC", "O"]}])
    [{'text': 'Oslo grew', 'entities': [{'start': 0, 'end': 4, 'label': 'LOC', 'text': 'Oslo'}], 'relations': []}]
    """
    for value, choices in ((format, FORMATS), (offset_unit, OFFSET_UNITS), (purpose, get_args(Purpose))):
        if value is not None and value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    findings = report or Report()
    reader = _Reader(format, check_encoding(encoding), purpose, findings)
    records: list[Record] = []
    for source in sources:
        for draft in choose_answers(reader.parse(source), findings):
            if draft.looks_unlabelled and not keep_empty:
                finding = "left out: texts with no entity, which may be unlabelled (--keep_empty keeps them)"
                findings.note(finding, draft.where)
            else:
                records.append(to_record(draft, offset_unit, findings))
    paths = [str(source) for source in sources if isinstance(source, str | os.PathLike)]
    if not records and (paths or findings.counts):
        raise NothingLabelledError(f"{', '.join(paths) or 'the data'}: found no labelled text\n{findings}".strip())
    if report is None:
        findings.log()
    return records


def read_splits(
    dataset_name: str | os.PathLike[str], config_name: str | None = None, **options: Any
) -> dict[str, list[Record]]:
    """Return each split of a dataset on the Hub, one saved with `save_to_disk`, or a folder of data files.

    Splits are named train, validation and test where their names allow. `options` are those of `read_records`.

    >>> list(read_splits("conll04/"))
    ['train', 'validation', 'test']
    """
    findings = options.get("report") or Report()
    splits = split_sources(str(dataset_name), config_name, findings)
    records = {}
    for name, sources in splits.items():
        chosen: dict[str, Any] = {"purpose": "training" if name == "train" else "gold", **options, "report": findings}
        try:
            records[name] = read_records(*sources, **chosen)
        except NothingLabelledError:
            findings.note("left out: splits with no labelled text", str(dataset_name), name)
    if not records:
        raise NothingLabelledError(f"{dataset_name}: found no labelled text\n{findings}")
    if options.get("report") is None:
        findings.log()
    return records


class _Reader:
    """From what a user names to drafts, reading each file once."""

    def __init__(self, format: str | None, encoding: str, purpose: Purpose, report: Report) -> None:
        self.format, self.encoding, self.purpose, self.report = format, encoding, purpose, report
        self.walker = Walker(report)
        self.held_out = set(report.inputs) if purpose == "training" else set()

    def parse(self, source: Source) -> Iterator[Draft]:
        if isinstance(source, Mapping):
            keys = excerpt(list(source))
            raise ValueError(f"expected a list of rows or one split, not a mapping with the keys {keys}")
        if not isinstance(source, str | os.PathLike):
            rows = source if isinstance(source, NamedRows) else NamedRows("the data", source)
            numbered = [(f"{rows.name}, row {index}", row) for index, row in enumerate(rows)]
            yield from parse_rows(numbered, self.format, self.report)
        elif (match := DATASET.fullmatch(str(source))) or arrow.is_saved_dataset(Path(source)):
            name, config, split = match.group("name", "config", "split") if match else (str(source), None, None)
            for part in one_split(name, config, split, self.report):
                yield from self.parse(part)
        elif not (path := Path(source)).exists():
            raise FileNotFoundError(f"{path}: no such file or folder (name a dataset on the Hub as dataset:NAME:SPLIT)")
        elif path.is_dir():
            yield from self._parse_folder(path)
        elif self.walker.is_new(path):
            yield from self._parse_file(path)
            if self.purpose in ("training", "gold") and path.is_file() and holds_predictions(path):
                self.report.note("kept as gold: files that hold a model's predictions", str(path))

    def _parse_file(self, path: Path) -> list[Draft]:
        with open_input(path, self.encoding) as file:
            kind = recognise(file, expect_labels=True)
            if kind in PACKAGED_KINDS and not self.format:
                raise UnknownFormatError(path, f"it is {PACKAGED_KINDS[kind]}")
            if kind == "parquet":
                drafts = list(self.parse(NamedRows(str(path), arrow.load_parquet(path))))
            else:
                drafts = list(self._parse_text(file, self.format or kind))
        self.report.add_inputs(path)
        return drafts

    def _parse_text(self, file: InputFile, kind: str) -> Iterator[Draft]:
        if kind != "brat" and not file.first_line:
            raise UnknownFormatError(file.path, "the file is empty")
        if kind in TEXT_FORMATS:
            return TEXT_FORMATS[kind](file, self.report)
        if kind not in ("json", *FORMATS):
            start = excerpt(file.head.lstrip()[:100])
            raise UnknownFormatError(file.path, f"it starts with {start} and has no .ann file beside it")
        return parse_rows(list(json_rows(file)), self.format, self.report)

    def _parse_folder(self, folder: Path) -> Iterator[Draft]:
        files = labelled_files(self.walker.files_in(folder), self.report, only_brat=self.format == "brat")
        predictions = set(filter(holds_predictions, files))
        wants_predictions = self.purpose == "predictions"
        parsed = self._parse_files([path for path in files if (path in predictions) == wants_predictions])
        others = [path for path in files if (path in predictions) != wants_predictions]
        if parsed or self.purpose in ("training", "gold"):
            for path in others:
                self.report.skip(path, "files beside the predictions" if wants_predictions else PREDICTIONS)
        else:
            parsed = self._parse_files(others)
        self._refuse_mixed_splits(folder, list(parsed))
        for drafts in parsed.values():
            yield from drafts

    def _parse_files(self, files: list[Path]) -> dict[Path, list[Draft]]:
        parsed = {}
        for path in files:
            if file_identity(path) in self.held_out:
                self.report.skip(path, "validation or test data inside the folder of training data")
                continue
            try:
                if drafts := self._parse_file(path):
                    parsed[path] = drafts
            except UnknownFormatError:
                self.report.skip(path, NOT_LABELLED)
        return parsed

    def _refuse_mixed_splits(self, folder: Path, files: list[Path]) -> None:
        ways = [splits_on_the_way(folder, path) for path in files]
        named = {split: entry for way in reversed(ways) for split, entry in way}
        held_out_among_others = self.purpose == "training" and named.keys() - {"train"} and not all(ways)
        if len(named) > 1 or held_out_among_others:
            entries = ", ".join(sorted(entry.relative_to(folder).as_posix() for entry in named.values()))
            raise ValueError(
                f"{folder} holds several splits ({entries}{'' if len(named) > 1 else ' and other files'}), which "
                "must not be mixed; name the files to read, or train on it with --dataset_name"
            )
