"""brat stand-off: each document is a `.txt` file with an `.ann` file beside it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from hf_wordpair.formats.characters import excerpt, one_line
from hf_wordpair.formats.files import InputFile, numbered_lines, open_input
from hf_wordpair.formats.folders import sibling
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record, labels_in

from .draft import Draft, DraftEntity, DraftRelation
from .losses import note_dropped_keys
from .provenance import LABELLER_KEY, PRELABELS_KEY, SUGGESTED_KEY, is_model_labelled, is_suggested, labels_digest

_ENTITY = re.compile(r"(?P<key>T\S*)\s+(?P<label>\S+) +(?P<pieces>\d+ +\d+(?:;\d+ +\d+)*)(?:\s(?P<quote>.*))?")
_RELATION = re.compile(r"R\S*\s+(?P<label>\S+) +(?P<first>[^\s:]+):(?P<head>\S+) +(?P<second>[^\s:]+):(?P<tail>\S+)")
_EQUIVALENCE = re.compile(r"\*\s+(?P<label>\S+)(?P<keys>(?: +\S+){2,})")
_UNUSED = {"E": "events", "A": "attributes", "M": "attributes", "N": "normalisations", "#": "notes"}
_UNUSED_LINE = re.compile(r"[EAMN#]\S*\t|[EAMN]\d+ |#")
_OWN_NOTE = re.compile(r"#\d+\tAnnotatorNotes T\d+\tmodel-labelled (?P<digest>d\w+)(?P<suggested>, suggested)?")
_WITHIN_A_LINE = re.compile(r"\S(?:[^\n\r\t\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_SAFE_NAME = re.compile(r"\w[\w.-]{0,50}")
# brat allows no other character in a type's name, so the rest are spelled in a way that reading undoes.
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]|_(?=u[0-9A-F]{4})|^-")
_SPELLED = re.compile(r"_u([0-9A-F]{4,5}|10[0-9A-F]{4})_")

CONFIGURATION, VISUAL_CONFIGURATION = "annotation.conf", "visual.conf"
MOST_EQUIVALENT = 100


def recognises(path: Path) -> bool:
    return path.suffix.lower() == ".ann" or (path.suffix.lower() == ".txt" and sibling(path, ".ann") is not None)


def parse(file: InputFile, report: Report) -> Iterator[Draft]:
    """Read the document of which this is either file."""
    text_path, labels_path = sibling(file.path, ".txt"), sibling(file.path, ".ann")
    if text_path is None or labels_path is None:
        raise ValueError(f"{file.path}: brat needs a .txt and an .ann file of the same name, side by side")
    report.add_inputs(text_path, labels_path)
    with open_input(text_path, file.encoding) as text, open_input(labels_path, file.encoding) as labels:
        draft = Draft(str(labels_path), text.text(), [], extra={"id": file.path.stem}, maybe_unlabelled=True)
        draft.had_byte_order_mark = text.magic.startswith(BOM_UTF8)
        lines = list(numbered_lines(labels))
    for where, line in lines:
        if not (line := line.strip()):
            continue
        if match := _ENTITY.fullmatch(line):
            pieces = [(int(start), int(end)) for start, end in map(str.split, match["pieces"].split(";"))]
            draft.spans.append(DraftEntity(pieces, _label(match["label"]), match["key"], match["quote"], where=where))
        elif match := _RELATION.fullmatch(line):
            ends = [match["head"], match["tail"]]
            head, tail = ends[::-1] if (match["first"], match["second"]) == ("Arg2", "Arg1") else ends
            _add_link(draft, DraftRelation(head, tail, _label(match["label"]), where=where), report)
        elif match := _EQUIVALENCE.fullmatch(line):
            if len(keys := match["keys"].split()) > MOST_EQUIVALENT:
                raise ValueError(f"{where}: more than {MOST_EQUIVALENT} entities are equivalent; split the line")
            if len(keys) > 2:
                report.note("kept: sets of three or more equivalents, as a relation for each pair", where)
            for head, tail in combinations(keys, 2):
                _add_link(draft, DraftRelation(head, tail, _label(match["label"]), where=where), report)
        elif match := _OWN_NOTE.fullmatch(line):
            draft.extra |= {PRELABELS_KEY: match["digest"]} | ({SUGGESTED_KEY: True} if match["suggested"] else {})
        elif _UNUSED_LINE.match(line):
            report.note(f"not used: brat {_UNUSED[line[0]]}", where)
        else:
            raise ValueError(f"{where}: {excerpt(line)} is not a brat annotation; correct or remove the line")
    yield draft


def _add_link(draft: Draft, link: DraftRelation, report: Report) -> None:
    if any(str(key).startswith(("E", "R")) for key in (link.head, link.tail)):
        report.note("left out: relations with an end that is not an entity", link.where, link.label)
    else:
        draft.links.append(link)


def write(records: Sequence[Record], report: Report) -> dict[str, str]:
    """Return the content of each file of the folder, by name. The ids name the files, if they all can."""
    names = [str(record.get("id", "")) for record in records]
    ids_kept = all(map(_SAFE_NAME.fullmatch, names)) and len({name.casefold() for name in names}) == len(names)
    if not ids_kept:
        names = [str(number).zfill(len(str(len(records)))) for number in range(1, len(records) + 1)]
    files = {}
    for index, (name, record) in enumerate(zip(names, records, strict=True)):
        where = report.place_of(record, index)
        note_dropped_keys(record, where, "brat", report, kept=[LABELLER_KEY, *["id"] * ids_kept])
        if not record["entities"]:
            report.note("kept: texts with no entity, which read back only with --keep_empty", where)
        files[f"{name}.txt"] = record["text"]
        files[f"{name}.ann"] = "".join(f"{line}\n" for line in _annotations(record))
    spelled = sorted(label for labels in labels_in(records) for label in labels if _name(label) != label)
    for label in spelled:
        report.note(
            "changed: labels that brat forbids, spelled so that they read back as they were", _name(label), label
        )
    # brat shows a type under the name that this file gives it.
    shown = "".join(f"{_name(label)} | {one_line(label).replace('|', '/')}\n" for label in spelled)
    files |= {VISUAL_CONFIGURATION: f"[labels]\n{shown}\n[drawing]\n"} if shown else {}
    return files | {CONFIGURATION: _configuration(records)}


def _name(label: str) -> str:
    return _NOT_IN_A_NAME.sub(lambda character: f"_u{ord(character[0]):04X}_", label)


def _label(name: str) -> str:
    return _SPELLED.sub(lambda code: chr(int(code[1], 16)), name)


def _annotations(record: Record) -> Iterator[str]:
    for number, entity in enumerate(record["entities"], 1):
        label = _name(entity["label"])
        pieces = list(_WITHIN_A_LINE.finditer(record["text"], entity["start"], entity["end"]))
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        yield f"T{number}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}"
    for number, relation in enumerate(record["relations"], 1):
        label = _name(relation["label"])
        yield f"R{number}\t{label} Arg1:T{relation['head'] + 1} Arg2:T{relation['tail'] + 1}"
    if record["entities"] and is_model_labelled(record):
        yield f"#1\tAnnotatorNotes T1\tmodel-labelled {labels_digest(record)}{', suggested' * is_suggested(record)}"


def _configuration(records: Sequence[Record]) -> str:
    """Declare the labels, without which brat marks every annotation as an error."""
    entities, relations = (set(map(_name, labels)) for labels in labels_in(records))
    lines = ["[entities]", *sorted(entities), "", "[relations]"]
    lines += [f"{label}\tArg1:<ENTITY>, Arg2:<ENTITY>" for label in sorted(relations)]
    lines += ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>", "", "[events]", "", "[attributes]", ""]
    return "\n".join(lines)
