"""spaCy's documents: `Doc.to_json`, training pairs, and the `.spacy` files that `DocBin` writes."""

import zlib
from collections.abc import Iterator
from typing import Any

from hf_wordpair.formats.files import MAX_UNPACKED_BYTES, InputFile, too_large
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftEntity, DraftRelation, Fields, as_objects, first_has, other_keys, piece

KEYS = ("text", "ents", "start", "end", "label")
SPAN_GROUP = "sc"  # where the span categorizer keeps its labels


def recognises(row: Fields) -> bool:
    has_tokens = first_has(row.get("tokens"), "start") and "entities" not in row
    is_doc = "ents" in row or (isinstance(row.get("spans"), dict) and (has_tokens or SPAN_GROUP in row["spans"]))
    return isinstance(row.get("text"), str) and is_doc


def as_document(text: str, annotations: Fields) -> Fields:
    """Return a training pair as `Doc.to_json` would give it."""
    entities = {"ents": annotations["entities"]} if "entities" in annotations else {}
    return {"text": text, "ents": None} | other_keys(annotations, "entities", "text") | entities


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    groups = dict(row.get("spans") or {})
    main = SPAN_GROUP if len(groups) != 1 or row.get("ents") else next(iter(groups))
    lists = [each for each in (row.get("ents"), groups.pop(main, None)) if each is not None]
    for name in groups:
        report.note(f"not used: spaCy's groups of spans other than {SPAN_GROUP!r}", where, name)
    if not lists:
        report.note(UNLABELLED, where)
        return
    spans = [_span(item) for each in lists for item in as_objects(each)]
    yield Draft(where, row["text"], spans, extra=other_keys(row, "text", "ents", "spans", "tokens", "sents"))


def _span(item: Any) -> DraftEntity:
    start, end, label = (item["start"], item["end"], item["label"]) if isinstance(item, dict) else item[:3]
    concept = {"concept": item["kb_id"]} if isinstance(item, dict) and item.get("kb_id") else {}
    return DraftEntity(piece(start, end), label, key=(start, end), extra=concept)


def parse_docbin(file: InputFile, report: Report) -> Iterator[Draft]:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        remedy = 'install hf-wordpair with its `spacy` extra, as in pip install ".[spacy]"'
        raise ValueError(f"{file.path} holds spaCy's documents; to read it, {remedy}") from None
    content = file.content()
    try:
        is_too_large = len(zlib.decompressobj().decompress(content, MAX_UNPACKED_BYTES + 1)) > MAX_UNPACKED_BYTES
        documents = [] if is_too_large else list(DocBin(store_user_data=True).from_bytes(content).get_docs(Vocab()))
    except Exception as error:  # spaCy lets the errors of its parts through
        raise ValueError(f"{file.path} is damaged, or is not a spaCy DocBin ({type(error).__name__})") from None
    if is_too_large:
        raise too_large(file.path)
    for number, document in enumerate(documents, 1):
        for draft in parse(document.to_json(), f"{file.path}, document {number}", report):
            draft.links = list(_links(document, draft.where, report))
            yield draft


def _links(document: Any, where: str, report: Report) -> Iterator[DraftRelation]:
    """spaCy's project for relations keeps them in `doc._.rel`, by the first token of each end."""
    keys = {entity.start: (entity.start_char, entity.end_char) for entity in document.ents}
    for (head, tail), scores in (document.user_data.get(("._.", "rel", None, None)) or {}).items():
        for label in (label for label, score in scores.items() if score == 1):
            if head in keys and tail in keys:
                yield DraftRelation(keys[head], keys[tail], label)
            else:
                report.note("left out: relations with an end that is not an entity", where, label)
