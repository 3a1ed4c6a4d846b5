"""Write records in another tool's format, and say what it cannot hold."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hf_wordpair.modeling.records import Record

from .folders import sibling
from .json_files import to_json, write_json_array, write_json_lines
from .labelled import brat, label_studio_writer
from .labelled.registry import FILE_WRITERS, WRITABLE_FORMATS
from .output import InputFiles, OutputFolder, check_name, open_output
from .report import Report

# Lists the documents that we wrote into a brat folder, so that they can be told from the user's.
_WRITTEN_NAME = ".hf-wordpair.json"


def write_records(
    records: Sequence[Record],
    output: str | os.PathLike[str] | None = None,
    format: str = "records",
    overwrite: bool = False,
    report: Report | None = None,
    project: str | os.PathLike[str] | None = None,
) -> None:
    """Write records to a file, to a folder for brat, or to standard output.

    Args:
        output: its ending must not name another format. Records are JSON Lines, or an array in a `.json` file.
        format: one of `WRITABLE_FORMATS`.
        overwrite: replace an existing output.
        report: receives what the format cannot hold, which is otherwise logged. No file that was read under the
            same report is replaced.
        project: a file with a Label Studio project's labelling configuration, whose names the tasks then use.

    >>> write_records(read_records("export.json"), "corpus.conll", format="conll")
    """
    findings = report or Report()
    check_output_name(output, format)
    if project is not None and format != "label_studio":
        raise ValueError("--project is for --to label_studio")
    if project is not None:
        findings.add_inputs(Path(project))
        names = label_studio_writer.read_project(Path(project))
        with open_output(output, overwrite, findings.inputs) as file:
            label_studio_writer.write(records, file, findings, names)
    elif format == "records":
        stream_records(records, output, overwrite, findings.inputs)
    elif format != "brat":
        with open_output(output, overwrite, findings.inputs) as file:
            FILE_WRITERS[format].write(records, file, findings)
    elif output is None or str(output) == "-":
        raise ValueError(f"{format} is a folder of files; name the folder with --output")
    else:
        _write_brat(brat.write(records, findings), Path(output), overwrite, findings)
    if report is None:
        findings.log()


def stream_records(
    records: Iterable[Record], output: str | os.PathLike[str] | None, overwrite: bool, inputs: InputFiles
) -> None:
    with open_output(output, overwrite, inputs) as file:
        if names_an_array(output):
            write_json_array(map(to_json, records), file)
        else:
            write_json_lines(records, file)


def names_an_array(output: str | os.PathLike[str] | None) -> bool:
    return Path(output or "").suffix.lower() == ".json"


def check_output_name(output: str | os.PathLike[str] | None, format: str) -> None:
    if format not in WRITABLE_FORMATS:
        raise ValueError(f"cannot write {format!r}; choose one of {', '.join(WRITABLE_FORMATS)}")
    if format == "brat":
        check_name(output, "a folder of brat files")
        return
    writer = FILE_WRITERS[format]
    advice = ". `hf-wordpair convert --to` writes other formats, `show` a page, and `graph` CSV tables"
    check_name(output, writer.content, writer.suffixes, advice)


def _write_brat(files: Mapping[str, str], folder: Path, overwrite: bool, report: Report) -> None:
    with OutputFolder(folder) as output:
        present = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        if present and not overwrite:
            raise FileExistsError(f"{folder} is not empty; pass --overwrite to write into it, or name another output")
        for path in present:
            if not (path.suffix == ".conf" or (brat.recognises(path) and sibling(path, ".txt"))):
                raise FileExistsError(f"{folder} holds more than brat documents ({path.name}); name another output")

        ours = _unchanged_since_written(folder, present)
        contents = {name: content.encode(errors="replace") for name, content in files.items()}
        for name in sorted(contents.keys() & {brat.CONFIGURATION, brat.VISUAL_CONFIGURATION}):
            if (folder / name).exists() and name not in ours:
                del contents[name]
                report.note("kept: the folder's own configuration, which may lack some labels", name)
        for path in present:
            if path.suffix.lower() == ".ann" and path.name not in ours and path.name not in contents:
                report.note("kept: documents that were in the folder, and that we did not write as they are", str(path))
        with output.replacing(overwrite=True, inputs=report.inputs, obsolete=sorted(ours)) as staging:
            for name, content in contents.items():
                (staging / name).write_bytes(content)
            (staging / _WRITTEN_NAME).write_text(json.dumps({name: _digest(each) for name, each in contents.items()}))


def _unchanged_since_written(folder: Path, present: list[Path]) -> set[str]:
    """A document stays whole if either of its two files was edited."""
    try:
        written = dict(json.loads((folder / _WRITTEN_NAME).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return set()
    edited = {path.stem for path in present if written.get(path.name) != _digest(path.read_bytes())}
    return {path.name for path in present if path.stem not in edited}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
