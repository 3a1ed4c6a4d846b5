"""The one way to list a folder, and which split a name stands for."""

import os
import re
from collections import deque
from collections.abc import Callable, Hashable
from pathlib import Path

from .output import is_workplace
from .report import Report, file_identity

# What a model's folder keeps about its data.
HELD_OUT_NAME, PREDICTIONS_NAME = "private-held-out.jsonl", "private-predictions.jsonl"
TRAINED_TEXTS_NAME = "private-trained-texts.txt"
PRIVATE_NAMES = (HELD_OUT_NAME, PREDICTIONS_NAME, TRAINED_TEXTS_NAME)

_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "devel", "development", "testa"),
    "test": ("test", "testing", "testb"),
    "eval": ("eval", "evaluation"),  # the validation split, unless there is another
}


class Walker:
    """Gives each file of some inputs once, whatever links lead to it, and names all that it passes over."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._seen: set[Hashable] = set()

    def is_new(self, path: Path) -> bool:
        identity = file_identity(path)
        if identity is not None and identity in self._seen:
            self._report.skip(path, "second names of files and folders, which are read once")
            return False
        self._seen.add(identity)
        return True

    def files_in(self, root: Path, on_error: Callable[[OSError], None] | None = None) -> list[Path]:
        """Return the files below `root` in order of name, with numbers in numeric order.

        A broken link is among them, to fail when it is opened. A folder that cannot be listed raises its error,
        unless `on_error` takes it.
        """
        files, resolved = [], root.resolve()
        waiting = deque([root])
        while waiting:
            path = waiting.popleft()
            if path != root and (reason := _reason_to_skip(path, resolved)):
                self._report.skip(path, reason)
            elif not self.is_new(path):
                continue
            elif not os.path.isdir(path):  # noqa: PTH112 (does not raise for a path that may not be looked at)
                files.append(path)
            else:
                try:
                    entries = sorted(path.iterdir(), key=_natural_order)
                    links = {entry for entry in entries if entry.is_symlink()}
                except OSError as error:
                    if on_error is None:
                        raise
                    on_error(error)
                    continue
                # Links wait until the end, so that a file is read under its own name.
                waiting.extendleft(entry for entry in reversed(entries) if entry not in links)
                waiting.extend(entry for entry in entries if entry in links)
        return sorted(files, key=_natural_order)


def _reason_to_skip(path: Path, root: Path) -> str | None:
    if path.name.startswith((".", "~$")) or path.name == "__MACOSX":  # Office marks its open files with ~$
        return "hidden files and folders"
    if path.name in PRIVATE_NAMES:
        return "a model's notes on its own data"
    if path.is_file() or not path.exists():
        return None
    if not path.is_dir():
        return "pipes, sockets and devices inside a folder"
    if path.is_symlink() and root.is_relative_to(path.resolve()):
        return "links that lead back up the folder"
    return "unfinished work of hf-wordpair" if is_workplace(path) else None


def _natural_order(path: Path) -> list[tuple[str, str]]:
    return [(re.sub(r"\d+", lambda digits: digits[0].zfill(20), part), part) for part in path.parts]


def sibling(path: Path, suffix: str) -> Path | None:
    """Return the file of the same name with another extension, in lower or upper case."""
    return next(filter(Path.is_file, (path.with_suffix(suffix), path.with_suffix(suffix.upper()))), None)


def split_named_by(name: str) -> str | None:
    """Return the split of a name such as `conll04_dev.json`, or None if it names none or several."""
    words = set(re.findall(r"[^\W\d_]+", name.lower()))
    splits = [split for split, spellings in _SPLIT_WORDS.items() if words.intersection(spellings)]
    return splits[0] if len(splits) == 1 else None


def splits_on_the_way(root: Path, file: Path) -> list[tuple[str, Path]]:
    """Return each split that is named between a folder and a file in it, with the entry that names it.

    A brat file is one document, whose name says what it is about.
    """
    parts = file.relative_to(root).parts
    parts = parts[:-1] if file.suffix.lower() == ".ann" else parts
    named = ((split_named_by(part), depth) for depth, part in enumerate(parts, 1))
    return [(split, root.joinpath(*parts[:depth])) for split, depth in named if split]


def in_split_order[T](splits: dict[str, T]) -> dict[str, T]:
    if "validation" not in splits:
        splits = {"validation" if name == "eval" else name: split for name, split in splits.items()}
    return {name: splits[name] for name in _SPLIT_WORDS if name in splits} | splits
