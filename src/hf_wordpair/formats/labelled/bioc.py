"""BioC, in XML or JSON: a document's passages, each with its offset and its annotations."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from hf_wordpair.formats.files import InputFile
from hf_wordpair.formats.report import Report

from .draft import UNTYPED_LABEL, Draft, DraftEntity, DraftRelation, Fields, first_has, whole_number
from .lookup import find
from .offsets import align
from .passages import Passages

KEYS = ("passages", "offset", "annotations")

_TAIL_ROLES = ("arg2", "object", "tail", "target")
_PARTS = ("passage", "sentence", "annotation", "location", "relation", "node")


def recognises(row: Fields) -> bool:
    return first_has(row.get("passages"), "offset")


def is_xml(head: str) -> bool:
    return bool(re.match(r"\s*(<[?!][^>]*>\s*)*<collection[\s>]", head)) and "<passage" in head


def parse_xml(file: InputFile, report: Report) -> Iterator[Draft]:
    """The parser fetches nothing, and limits the growth of entities."""
    try:
        documents = ElementTree.fromstring(file.text().lstrip()).findall("document")
    except ElementTree.ParseError as error:
        raise ValueError(f"{file.path}: not valid XML ({error}); export or copy it again") from None
    for number, document in enumerate(documents, 1):
        where = f"{file.path}, document {document.findtext('id') or number}"
        try:
            yield from parse(_as_json(document), where, report)
        except KeyError as error:
            raise ValueError(f"{where}: {error} is missing, and BioC needs it") from None
        except ValueError as error:
            raise ValueError(f"{where}: {str(error).removeprefix(f'{where}: ')}") from None


def _as_json(element: ElementTree.Element, depth: int = len(_PARTS)) -> Fields:
    fields: Fields = {"infons": {infon.get("key"): infon.text for infon in element.findall("infon")}, **element.attrib}
    fields |= {name: found.text or "" for name in ("id", "offset", "text") if (found := element.find(name)) is not None}
    return fields | {
        f"{name}s": [_as_json(part, depth - 1) for part in element.findall(name) if depth] for name in _PARTS
    }


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    passages, spans = Passages(), []
    relations = list(row.get("relations") or ())
    for passage in row["passages"]:
        sentences = passage.get("sentences") or []
        offset, parts = whole_number(passage["offset"]), Passages()
        for part in [passage] if passage.get("text") else sentences:
            parts.add(part.get("text") or "", whole_number(part["offset"]) - offset)
        annotations = [each for part in (passage, *sentences) for each in part.get("annotations") or ()]
        relations += [each for part in (passage, *sentences) for each in part.get("relations") or ()]
        placed = [_span(each, offset) for each in annotations if each.get("locations")]
        report.note("left out: entities with no place in the text", where, count=len(annotations) - len(placed))
        # Offsets may count bytes, which only the passage's own text can undo.
        start = passages.add(parts.text, offset) if parts.text else 0
        for span, pieces in zip(placed, align(Draft(where, parts.text, placed), report), strict=True):
            span.pieces = [(start + left, start + right) for left, right in pieces]
        spans += placed
    keys = {span.key for span in spans}
    if len(keys) < len(spans):  # some tools number each passage's annotations anew
        keys = set()
        for span in spans:
            span.key = None
    links = []
    for relation in relations:
        nodes = sorted(relation.get("nodes") or (), key=lambda node: str(node.get("role")).lower() in _TAIL_ROLES)
        ends = [node["refid"] for node in nodes]
        label = find(relation.get("infons"), "type|relation|relation type")
        if len(ends) == 2 and keys.issuperset(ends) and label:
            links.append(DraftRelation(ends[0], ends[1], label))
        else:
            report.note("not used: BioC relations that do not join two mentions", where, label)
    yield Draft(where, passages.text, spans, links, {"id": row["id"]} if row.get("id") else {})


def _span(annotation: Fields, passage_offset: int) -> DraftEntity:
    pieces = []
    for location in annotation["locations"]:
        start = whole_number(location["offset"]) - passage_offset
        pieces.append((start, start + whole_number(location["length"])))
    infons = annotation.get("infons")
    concept = find(infons, "identifier|MESH|concept_id")
    quote = annotation.get("text") if len(pieces) == 1 else None  # tools join several pieces in several ways
    label = find(infons, "type") or UNTYPED_LABEL
    return DraftEntity(pieces, label, annotation.get("id"), quote, {"concept": concept} if concept else {})
