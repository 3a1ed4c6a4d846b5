"""From what a user names to drafts, reading each file once."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import arrow
from .characters import excerpt
from .files import InputFile, open_input
from .folders import Walker, splits_on_the_way
from .hub_cards import declared_features
from .json_files import json_rows
from .labelled import conll
from .labelled.draft import Draft
from .labelled.registry import FORMATS, TEXT_FORMATS, UnknownFormatError
from .labelled.rows import PlacedRow, parse_rows, recognise_row, unwrapped
from .labelled.tables import table_rows
from .labelled.units import settle_units
from .recognition import PACKAGED_KINDS, holds_predictions, recognise
from .report import Report, file_identity
from .sources import DATASET, NOT_LABELLED, PREDICTIONS, NamedRows, Source, labelled_files, one_split

Purpose = Literal["any", "training", "gold", "predictions"]


@dataclass
class Drafter:
    """The fields are the arguments of `read_records`."""

    format: str | None
    encoding: str
    offset_unit: str | None
    tag_columns: Sequence[str]
    purpose: Purpose
    report: Report

    def __post_init__(self) -> None:
        self.walker = Walker(self.report)
        self.held_out = set(self.report.inputs) if self.purpose == "training" else set()

    def parse(self, source: Source) -> Iterator[Draft]:
        if isinstance(source, Mapping):
            keys = excerpt(list(source))
            raise ValueError(f"expected a list of rows or one split, not a mapping with the keys {keys}")
        if not isinstance(source, str | os.PathLike):
            rows = source if isinstance(source, NamedRows) else NamedRows("the data", source)
            numbered = ((f"{rows.name}, row {index}", row) for index, row in enumerate(rows))
            yield from self._settled(self._parse_rows(numbered))
        elif (match := DATASET.fullmatch(str(source))) or arrow.is_saved_dataset(Path(source)):
            name, config, split = match.group("name", "config", "split") if match else (str(source), None, None)
            for part in one_split(name, config, split, self.report):
                yield from self.parse(part)
        elif not (path := Path(source)).exists():
            if not (matches := sorted(glob.glob(str(source)))):  # noqa: PTH207 (a pattern may be absolute)
                advice = "name a dataset on the Hub as dataset:NAME:SPLIT"
                raise FileNotFoundError(f"{path}: no such file or folder ({advice})")
            for each in matches:
                yield from self.parse(Path(each))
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
                advice = "save its sheet of labels as CSV" if kind == "xlsx" else ""
                raise UnknownFormatError(path, f"it is {PACKAGED_KINDS[kind]}", advice)
            if kind == "parquet":
                drafts = list(self.parse(NamedRows(str(path), arrow.load_parquet(path), declared_features(path))))
            else:
                drafts = self._settled(self._parse_text(file, kind))
        self.report.add_inputs(path)
        return drafts

    def _settled(self, drafts: Iterable[Draft]) -> list[Draft]:
        settle_units(listed := list(drafts), self.offset_unit)
        return listed

    def _parse_text(self, file: InputFile, found: str) -> Iterable[Draft]:
        kind = self.format or found
        if kind not in ("brat", "docbin") and not file.first_line:
            raise UnknownFormatError(file.path, "the file is empty")
        if kind == "conll" or (self.tag_columns and kind in ("text", "csv", "tsv") and "[" not in file.head[:200]):
            return conll.parse(file, self.report, self.tag_columns)
        if kind in TEXT_FORMATS:
            return TEXT_FORMATS[kind](file, self.report)
        if file.suffix in (".csv", ".tsv") and found != "json":
            rows = self._table_rows(file)
        elif kind in ("json", *FORMATS):
            rows = list(json_rows(file))
        else:
            seen = f"it starts with {excerpt(file.head.lstrip()[:100])}"
            raise UnknownFormatError(file.path, seen, _nearest_text_format(file))
        if features := declared_features(file.path):
            rows = [(where, next(arrow.plain_rows([row], features))) for where, row in rows]
        return self._parse_rows(rows)

    def _table_rows(self, file: InputFile) -> list[PlacedRow]:
        """A table that shows no labels, up to its end or its first fault, is some other table."""
        rows: list[PlacedRow] = []
        try:
            rows.extend(table_rows(file, self.report))
        except ValueError as error:
            if any(recognise_row(row) for _, row in unwrapped(rows)) or "annotation_id" in file.first_line:
                raise
            raise UnknownFormatError(file.path, "no row shows labels before a fault", str(error)) from None
        if not (self.format or self.tag_columns or any(recognise_row(row) for _, row in unwrapped(rows))):
            seen = f"it starts with {excerpt(file.first_line.strip(), 120)} and has no known column of tags or spans"
            raise UnknownFormatError(file.path, seen, _nearest_text_format(file))
        return rows

    def _parse_rows(self, rows: Iterable[PlacedRow]) -> list[Draft]:
        rows = list(unwrapped(rows))
        if self.tag_columns and rows and isinstance(rows[0][1], dict) and self.tag_columns[0] in rows[0][1]:
            if len(self.tag_columns) > 1:
                raise ValueError(f"{rows[0][0]}: lists of tags are read from one --tag_column alone")
            rows = [(where, row | {"ner_tags": row.get(self.tag_columns[0])}) for where, row in rows]
        return parse_rows(rows, self.format, self.report)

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


def _nearest_text_format(file: InputFile) -> str:
    if file.head.lstrip().startswith("<"):
        return "the only XML that is read is BioC, with a <collection> of passages"
    if file.suffix in (".csv", ".tsv") or "\t" in file.first_line:
        return "the nearest is conll, which has a word a line with a tag such as O or B-ORG (--tag_column names it)"
    return "the nearest is brat, but the file has no .ann file beside it" if file.suffix == ".txt" else ""
