"""Open a command's output so that it appears whole or not at all, and replaces nothing unasked."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


def temporary_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.partial")


@contextmanager
def open_output(path: str | os.PathLike[str] | None = None, overwrite: bool = False) -> Iterator[TextIO]:
    """Open a file for UTF-8 text, or standard output if `path` is None or "-".

    Half of a surrogate pair, which JSON can hold and UTF-8 cannot, is written as its JSON escape.
    """
    if path is None or str(path) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        sys.stdout.flush()
        return
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file as the output")
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        with _open(target) as output:
            yield output
        return

    refuse_existing(target, overwrite)
    temporary = temporary_beside(target.resolve())
    try:
        with _open(temporary) as output:
            if target.exists():
                shutil.copymode(target, temporary)
            yield output
        refuse_existing(target, overwrite)
        temporary.replace(target.resolve())
    finally:
        temporary.unlink(missing_ok=True)


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} already exists; pass --overwrite to replace it, or name another output")
