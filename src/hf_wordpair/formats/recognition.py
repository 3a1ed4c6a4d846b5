"""What a file holds. Every command asks here, so no two of them read one file in different ways."""

import json
from contextlib import suppress
from pathlib import Path

from .files import InputFile, check_not_a_pointer, open_input
from .json_files import JSON_SUFFIXES, json_rows, starts_as_json
from .labelled import bioc, brat, conll, pubtator, webanno
from .labelled.rows import recognise_row

TEXT_SUFFIXES = (".txt", ".text", ".md")
TOOL_SUFFIXES = (*conll.SUFFIXES, ".pubtator", ".spacy", ".bioc")
# The files of a folder that are opened at all.
LABELLED_SUFFIXES = (*JSON_SUFFIXES, ".parquet", ".ann", ".txt", ".tsv", ".csv", ".xml", *TOOL_SUFFIXES)
# The files that a library turns into text, and what a message calls each kind.
PACKAGED_SUFFIXES = {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".pdf": "pdf",
    ".docx": "docx",
    ".eml": "eml",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
PACKAGED_KINDS = {
    "html": "a web page",
    "pdf": "a PDF document",
    "docx": "a Word document",
    "eml": "an e-mail",
    "xlsx": "an Excel workbook",
}
DOCUMENT_SUFFIXES = (
    *TEXT_SUFFIXES,
    *PACKAGED_SUFFIXES,
    *JSON_SUFFIXES,
    ".csv",
    ".tsv",
    ".parquet",
    *TOOL_SUFFIXES,
)

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also what Office wraps an encrypted file in
_UNREAD_KINDS = {
    b"PK\x03\x04": "a ZIP archive; unpack it, or if it is an Office document, end its name in .docx or .xlsx",
    _OLD_OFFICE: "an Office document that is encrypted, or of before 2007; save it as a plain .docx or .xlsx",
    b"{\\rtf": "an RTF document; save it as plain text",
    b"SQLite f": "a database; export its table as CSV",
    **dict.fromkeys((b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"), "compressed; unpack it"),
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF89a", b"II*\x00", b"MM\x00*"), "an image, which has no text"),
}
_OUR_PAGE = '<meta name="generator" content="hf-wordpair">'
# So many texts with entities and no score show that a model did not find them.
_UNSCORED_ROWS = 100


def recognise(file: InputFile, expect_labels: bool) -> str:
    """Return parquet, json, csv, tsv, text, or one of `TEXT_FORMATS` or `PACKAGED_KINDS`; refuse any other kind.

    Unless labels are expected, a file is taken for labelled only on strong evidence: prose can look like tags.
    """
    suffix = file.suffix
    if suffix == ".parquet" or file.magic.startswith(b"PAR1\x15"):
        return "parquet"
    if file.magic.startswith(b"%PDF-"):
        return "pdf"
    if suffix in PACKAGED_SUFFIXES and not file.magic.startswith((_OLD_OFFICE, b"version ")):
        return PACKAGED_SUFFIXES[suffix]
    if suffix == ".spacy" and not file.magic.startswith(b"version "):
        return "docbin"
    check_is_text(file)
    if suffix not in TEXT_SUFFIXES and file.first_line.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        return "html"
    may_be_json = expect_labels or suffix not in (*TEXT_SUFFIXES, ".csv", ".tsv")
    if brat.recognises(file.path):
        return "brat"
    if suffix in JSON_SUFFIXES or (starts_as_json(file.first_line) and (may_be_json or _is_a_pair(file.first_line))):
        return "json"
    if webanno.recognises(file.first_line):
        return "webanno"
    if suffix in conll.SUFFIXES:
        return "conll"
    # Looking ahead in a pipe would keep a person waiting for the answer to a line.
    if (expect_labels or file.is_regular) and suffix != ".md":
        if bioc.is_xml(file.head):
            return "bioc_xml"
        if suffix == ".pubtator" or pubtator.recognises(file.head, expect_labels):
            return "pubtator"
        if conll.recognises(file.head, expect_labels, suffix == ".csv"):
            return "conll"
    return suffix[1:] if suffix in (".csv", ".tsv") else "text"


def _is_a_pair(line: str) -> bool:
    """OpenNRE names its JSON Lines `.txt`."""
    with suppress(ValueError, RecursionError):
        return recognise_row(json.loads(line)) == "opennre"
    return False


def check_is_text(file: InputFile) -> None:
    for magic, kind in _UNREAD_KINDS.items():
        if file.magic.startswith(magic):
            raise ValueError(f"{file.path} is {kind}")
    check_not_a_pointer(file.path, file.first_line)


def holds_predictions(path: Path) -> bool:
    """Tell whether this file holds records whose answers have scores, or is a page that `show` drew."""
    unscored = 0
    with suppress(ValueError, OSError, TypeError, KeyError), open_input(path) as file:
        if file.suffix in (".html", ".htm"):
            return _OUR_PAGE in file.head
        for _, row in json_rows(file) if starts_as_json(file.first_line) else ():
            answers = row["entities"] + row["relations"]
            if "text" in row and any("score" in answer and "label" in answer for answer in answers):
                return True
            if (unscored := unscored + bool(answers)) == _UNSCORED_ROWS:
                break
    return False
