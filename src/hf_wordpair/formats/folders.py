"""Which files of a folder hold labelled data, and which split a name stands for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from .report import Report

T = TypeVar("T")

_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "devel", "development", "testa"),
    "test": ("test", "testing", "testb"),
    "eval": ("eval", "evaluation"),  # the validation split, unless there is another
}
_NOT_DATA = re.compile(r"(readme|licen[cs]e).*|.*\.conf|__macosx", re.IGNORECASE)


def split_named_by(name: str) -> str | None:
    """Return the split of a name such as `conll04_dev.json`, or None if it names none or several."""
    words = set(re.findall(r"[^\W\d_]+", name.lower()))
    splits = [split for split, spellings in _SPLIT_WORDS.items() if words.intersection(spellings)]
    return splits[0] if len(splits) == 1 else None


def in_split_order(splits: dict[str, T]) -> dict[str, T]:
    if "validation" not in splits:
        splits = {"validation" if name == "eval" else name: split for name, split in splits.items()}
    return {name: splits[name] for name in _SPLIT_WORDS if name in splits} | splits


def sibling(path: Path, suffix: str) -> Path | None:
    """Return the file of the same name with another extension, in lower or upper case."""
    return next(filter(Path.is_file, (path.with_suffix(suffix), path.with_suffix(suffix.upper()))), None)


def children(folder: Path) -> list[Path]:
    """Return a folder's entries with numbers in numeric order, without hidden ones and the texts of brat files."""
    paths = [
        path
        for path in folder.iterdir()
        if not path.name.startswith(".")
        and (path.suffix.lower() == ".ann" or not _NOT_DATA.fullmatch(path.name))
        and not (path.suffix.lower() == ".txt" and sibling(path, ".ann"))
    ]
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name))


def splits_in(folder: Path) -> dict[str | None, list[Path]]:
    """Group a folder's entries by the split that their names state. A brat file's name states none."""
    splits = defaultdict(list)
    for path in children(folder):
        splits[None if path.suffix.lower() == ".ann" else split_named_by(path.name)].append(path)
    return dict(splits)


def files_in(folder: Path, report: Report) -> Iterator[Path]:
    """Yield the files of a folder and its subfolders, unless that would mix training and test data."""
    splits = splits_in(folder)
    if len(named := [paths[0].name for split, paths in splits.items() if split]) > 1:
        raise ValueError(
            f"{folder} holds several splits ({', '.join(named)}), which must not be mixed; "
            "name the files to read, or train on it with --dataset_name"
        )
    for path in children(folder):
        if path.is_symlink() and folder.resolve().is_relative_to(path.resolve()):
            report.note("not read: links that lead back up the folder", str(path))
        elif path.is_dir():
            yield from files_in(path, report)
        else:
            yield path
