"""What a model's folder keeps about its data. These files are never uploaded."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.formats.folders import HELD_OUT_NAME, PREDICTIONS_NAME, PRIVATE_NAMES, TRAINED_TEXTS_NAME
from hf_wordpair.formats.json_files import write_json_lines
from hf_wordpair.formats.output import open_text
from hf_wordpair.modeling.records import Record

IGNORE_NAME = ".gitignore"


def read_trained_texts(checkpoint: str | os.PathLike[str]) -> KnownTexts | None:
    """Return the texts that a model and its parents trained on; None if it is from the Hub, or of formats 1 to 3."""
    path = Path(checkpoint, TRAINED_TEXTS_NAME)
    return KnownTexts(digests=path.read_text(errors="replace").split()) if path.is_file() else None


def read_held_out(checkpoint: str | os.PathLike[str]) -> KnownTexts:
    with suppress(OSError, ValueError, KeyError, TypeError):  # it only keeps texts on their side, and people edit it
        return KnownTexts(map(json.loads, Path(checkpoint, HELD_OUT_NAME).read_bytes().splitlines()))
    return KnownTexts()


def write_private(
    folder: Path, trained: KnownTexts | None, held_out: Sequence[Record] = (), predictions: Sequence[Record] = ()
) -> None:
    if trained is not None:
        (folder / TRAINED_TEXTS_NAME).write_text(_lines(sorted(trained.digests)))
    for name, records in ((HELD_OUT_NAME, held_out), (PREDICTIONS_NAME, predictions)):
        if records:
            with open_text(folder / name) as file:
                write_json_lines(records, file)


def ignore_private(folder: Path) -> None:
    """Git and `hf upload` both pass over what this file lists. A user's own is added to."""
    path = folder / IGNORE_NAME
    listed = path.read_bytes().decode(errors="replace").split() if path.is_file() else []
    if missing := [name for name in PRIVATE_NAMES if name not in listed]:
        with suppress(OSError), path.open("a") as file:  # no reason to lose a model
            file.write(_lines([""] * bool(listed) + missing))


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
