"""Write records in another tool's format, and say what it cannot hold."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from hf_wordpair.modeling.records import Record

from .folders import sibling
from .labelled.brat import CONFIGURATION
from .labelled.registry import FILE_WRITERS, FOLDER_WRITERS, WRITABLE_FORMATS
from .output import open_output, temporary_beside
from .report import Report


def write_records(
    records: Sequence[Record],
    output: str | os.PathLike[str] | None = None,
    format: str = "records",
    overwrite: bool = False,
    report: Report | None = None,
) -> None:
    """Write to a file, to a folder for brat, or to standard output. Losses go to `report`, or else to the log."""
    findings = report or Report()
    if format in FILE_WRITERS:
        with open_output(output, overwrite) as file:
            FILE_WRITERS[format](records, file, findings)
    elif format not in FOLDER_WRITERS:
        raise ValueError(f"cannot write {format!r}; choose one of {', '.join(WRITABLE_FORMATS)}")
    elif output is None or str(output) == "-":
        raise ValueError(f"{format} is a folder of files; name the folder with --output")
    else:
        _write_folder(FOLDER_WRITERS[format](records, findings), Path(output), overwrite)
    if report is None:
        findings.log()


def _write_folder(files: Mapping[str, str], folder: Path, overwrite: bool) -> None:
    old_files = sorted(folder.iterdir()) if folder.exists() else []
    if old_files and not overwrite:
        raise FileExistsError(f"{folder} is not empty; pass --overwrite to replace it, or name another output")
    for path in old_files:
        is_document = path.suffix in (".txt", ".ann") and sibling(path, ".txt") and sibling(path, ".ann")
        if not is_document and path.name != CONFIGURATION and not path.name.startswith("."):
            raise FileExistsError(f"{folder} holds more than brat documents ({path.name}); name another output")

    temporary = temporary_beside(folder.resolve())
    temporary.mkdir()
    try:
        for name, content in files.items():
            (temporary / name).write_bytes(content.encode())
        if not folder.exists():
            temporary.rename(folder.resolve())
            return
        for path in old_files:
            if path.name not in files and not path.name.startswith("."):
                path.unlink()
        for name in files:
            shutil.move(temporary / name, folder / name)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
