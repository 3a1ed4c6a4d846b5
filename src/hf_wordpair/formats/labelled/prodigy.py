"""Prodigy's `db-out`: `spans` and `relations` in character offsets, and the annotator's `answer`."""

from collections.abc import Iterator

from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftEntity, DraftRelation, Fields, as_objects, first_has, other_keys, piece

KEYS = ("text", "spans", "answer", "start", "end", "label")

_TOOL_KEYS = ("text", "tokens", "spans", "relations", "answer", "versions")
_NOT_ACCEPTED = {"reject": "left out: tasks that were rejected", "ignore": "left out: tasks that were skipped"}


def recognises(row: Fields) -> bool:
    answered = row.get("answer") in ("accept", "reject", "ignore")
    spans = row.get("spans", ())
    has_spans = spans in ([], None) or (first_has(spans, "start") and first_has(spans, "label"))
    return "text" in row and row.get("entities") is None and (answered or has_spans or "_input_hash" in row)


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    text, answer = row["text"], row.get("answer")
    # Spans in a task that Prodigy made and nobody answered are suggestions.
    if answer != "accept" and (answer or "_input_hash" in row or row.get("spans") is None):
        report.note(_NOT_ACCEPTED.get(str(answer), UNLABELLED), where)
        return
    if row.get("_view_id") == "ner":
        report.note("left out: yes-or-no answers about one span, which leave the rest of the text unlabelled", where)
        return
    spans = [
        DraftEntity(piece(span["start"], span["end"]), span["label"], (span["start"], span["end"]), _quote(span, row))
        for span in as_objects(row.get("spans")) or []
    ]
    known = {span.key for span in spans}
    links = []
    for relation in as_objects(row.get("relations")) or []:
        head, tail = ((relation[end]["start"], relation[end]["end"]) for end in ("head_span", "child_span"))
        if head in known and tail in known:
            links.append(DraftRelation(head, tail, relation["label"]))
        else:
            report.note("left out: relations with an end that is not an entity", where, relation["label"])
    extra = other_keys(row, *_TOOL_KEYS, *(key for key in row if key.startswith("_")))
    yield Draft(where, text, spans, links, extra, task=row.get("_input_hash"))


def _quote(span: Fields, row: Fields) -> str | None:
    if span.get("text") is not None or not row.get("tokens") or span.get("token_start") is None:
        return span.get("text")
    return " ".join(token["text"] for token in row["tokens"][span["token_start"] : span["token_end"] + 1])
