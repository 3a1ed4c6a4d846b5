"""What was read, and what was repaired, left out or lost while reading or writing."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from .characters import excerpt, printable

logger = logging.getLogger(__name__)

EXAMPLES_SHOWN = 3
FILES_SHOWN = 200
UNLABELLED = "left out: texts that nobody has labelled"

_NOT_READ = "not read: "


def file_identity(file: Path | int) -> Hashable:
    """Return what all names of one file share: links, other spellings, a descriptor. None if there is no such file."""
    try:
        status = os.stat(file)  # noqa: PTH116 (also takes a descriptor)
    except OSError:
        return None
    if status.st_ino or isinstance(file, int):
        return status.st_dev, status.st_ino
    return file.resolve()  # some network drives number no files


class Report:
    """Counts each kind of finding, and remembers where the first few were.

    Attributes:
        counts, examples: by finding.
        skipped: each file or folder that was not read, with the reason.
        inputs: the `file_identity` of each file that was read. No writer replaces one of these.
        asked_labels, matched_labels: those that were to be renamed or dropped, and those of them that occurred.

    >>> report = Report()
    >>> records = read_records("export.json", report=report)
    >>> report.counts
    Counter({'repaired: entities with a space at an edge': 2})
    """

    def __init__(self, lists_all: bool = False) -> None:
        self.lists_all = lists_all
        self.asked_labels: set[str] = set()
        self.matched_labels: set[str] = set()
        self._places: dict[int, tuple[object, str]] = {}
        self.counts: Counter[str] = Counter()
        self.examples: defaultdict[str, list[str]] = defaultdict(list)
        self.inputs: set[Hashable] = set()
        self.skipped: list[tuple[Path, str]] = []

    def note(self, finding: str, where: str, value: object = None, count: int = 1) -> None:
        if not count:
            return
        self.counts[finding] += count
        examples = self.examples[finding]
        if self.lists_all:
            examples.append(where if value is None else f"{where}: {excerpt(value, 200)}")
        elif len(examples) < (FILES_SHOWN if finding.startswith(_NOT_READ) else EXAMPLES_SHOWN):
            example = where if value is None else f"{where}: {excerpt(value)}"
            examples += [] if example in examples else [example]

    def skip(self, path: Path, reason: str) -> None:
        """Name a file or a folder that is not read."""
        self.skipped.append((path, reason))
        self.note(_NOT_READ + reason, str(path))

    def add_inputs(self, *files: Path | int | None) -> None:
        self.inputs |= {file_identity(file) for file in files if file is not None} - {None}

    def add_place(self, record: Mapping[str, Any], where: str) -> None:
        self._places[id(record)] = record, where  # holding the record keeps its id from being used again

    def place_of(self, record: Mapping[str, Any], index: int) -> str:
        """Return where a record was read, or else its number among its fellows."""
        if id(record) in self._places:
            return self._places[id(record)][1]
        return f"record {index + 1}" + (f" (id {record['id']})" if "id" in record else "")

    def note_unmatched_labels(self) -> None:
        for label in sorted(self.asked_labels - self.matched_labels):
            self.note("not found: labels to rename or drop, which may be misspelt", excerpt(label))
        self.asked_labels.clear()

    def __str__(self) -> str:
        lines = []
        for finding, count in sorted(self.counts.items()):
            lines.append(f"{count:>7,} {finding}")
            lines.extend(f"          {printable(example)}" for example in self.examples[finding])
            if finding.startswith(_NOT_READ) and count > FILES_SHOWN:
                lines.append(f"          and {count - FILES_SHOWN:,} more")
        return "\n".join(lines)

    def log(self) -> None:
        self.note_unmatched_labels()
        if self.counts:
            logger.warning("%s", self)
