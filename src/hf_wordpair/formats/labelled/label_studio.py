"""Label Studio's exports: JSON, and JSON-MIN or CSV, which have a row for each answer."""

import re
from collections.abc import Iterator

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, DraftEntity, DraftRelation, Fields, first_has, other_keys, piece
from .tables import decoded

KEYS = ("data", "annotations", "result")
UNNAMED_RELATION = "related"
ANSWER_KEYS = ("annotations", "completions", "predictions", "drafts")
ID_KEY = "record_id"  # Label Studio numbers the tasks itself
NAMES_KEY = "label_studio"  # the project's own names, where they are not the usual ones

_MIN_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"([a-z][a-z0-9-]*://|/data/|/tasks/|/storage-data/)\S+")
_NOT_IN_PLAIN_TEXT = "left out: tasks labelled in HTML or paragraphs, whose offsets do not point into a plain text"


def recognises(row: Fields) -> bool:
    return _is_task(row) or ("entities" not in row and "annotation_id" in row) or bool(_region_keys(row))


def _is_task(row: Fields) -> bool:
    return isinstance(row.get("data"), dict) and "text" not in row


def _region_keys(row: Fields) -> list[str]:
    return [key for key, value in row.items() if first_has(value, "start") and any(map(_is_labelled, value))]


def _is_labelled(region: object) -> bool:
    return isinstance(region, dict) and not region.keys().isdisjoint(("labels", "hypertextlabels", "paragraphlabels"))


def _review(answer: Fields) -> int:
    """Return 1 if a reviewer accepted the answer, -1 if one rejected it, and otherwise 0."""
    if action := answer.get("last_action"):
        return {"accepted": 1, "fixed_and_accepted": 1, "rejected": -1}.get(action, 0)
    reviews = sorted(answer.get("reviews") or (), key=lambda review: str(review.get("created_at") or ""))
    return {True: 1, False: -1}.get(reviews[-1].get("accepted"), 0) if reviews else 0


def _changed(item: Fields) -> str:
    return str(item.get("updated_at") or "")


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    """Yield a task's answers so that the best is last: ground truth, then accepted by a reviewer, then the latest."""
    if not _is_task(row):
        yield from _parse_min(row, where, report)
        return
    data, annotations = row["data"], row.get("annotations") or row.get("completions") or []
    task = where if row.get("id") is None else ("task", row["id"])
    version = max(map(_changed, [row, *annotations]))
    submitted = [answer for answer in annotations if not answer.get("was_cancelled") and not answer.get("skipped")]
    usable = [answer for answer in submitted if _review(answer) >= 0]
    report.note("left out: answers that a reviewer rejected", where, count=len(submitted) - len(usable))
    if not submitted:
        report.note("left out: tasks that were skipped" if annotations else UNLABELLED, where)
    if not submitted and row.get("predictions"):
        report.note("not used: predictions that nobody has confirmed", where)
    for text in data.values() if not usable and (annotations or version) else ():
        if isinstance(text, str):
            yield Draft(where, text, [], task=task, version=version, is_withdrawn=True)
    usable.sort(key=lambda answer: (bool(answer.get("ground_truth")), _review(answer), _changed(answer)))
    for answer in usable:
        results = answer["result"]
        if any(_is_in_markup(result.get("value") or {}) for result in results) or (not results and "html" in data):
            report.note(_NOT_IN_PLAIN_TEXT, where)
            continue
        spans, links = _results(results, where, report)
        text_key = _text_key(data, spans)
        regions = [result for result in results if result.get("type") == "labels" and result.get("from_name")]
        names = {label: each["from_name"] for each in regions for label in each["value"].get("labels") or ()}
        extra = _extra(other_keys({"id": row.get("id")}) | other_keys(data, text_key))
        extra |= _own_names(text_key, regions[0].get("to_name", "text") if regions else "text", names)
        yield _draft(Draft(where, data[text_key], spans, links, extra, task, version))


def _parse_min(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    row = {
        key: decoded(value) if isinstance(value, str) and value.startswith("[{") else value
        for key, value in row.items()
    }
    keys = _region_keys(row)
    if not keys and not row.get("annotation_id"):
        report.note(UNLABELLED, where)
        return
    if any(_is_in_markup(region) for key in keys for region in row[key]):
        report.note(_NOT_IN_PLAIN_TEXT, where)
        return
    if damaged := [key for key, value in row.items() if isinstance(value, str) and value.startswith('[{"start"')]:
        raise ValueError(f"the labels under {excerpt(damaged[0])} are not whole JSON; a spreadsheet cuts long cells")
    finding = "kept: tasks of a JSON-MIN or CSV export, which has no relations (Label Studio's JSON export has them)"
    report.note(finding, where)
    spans = [span for key in keys for region in row[key] for span in _spans(region, None)]
    text_key = _text_key(other_keys(row, "id", *_MIN_KEYS), spans)
    names = {label: key for key in keys for region in row[key] for label in region.get("labels") or ()}
    extra = _extra(other_keys(row, text_key, *keys, *_MIN_KEYS)) | _own_names(text_key, "text", names)
    task = None if row.get("id") is None else ("task", row["id"])
    yield _draft(Draft(where, row[text_key], spans, [], extra, task, _changed(row)))


def _is_in_markup(region: Fields) -> bool:
    return "startOffset" in region


def _own_names(text_field: str, to_name: str, from_names: dict[str, str]) -> Fields:
    names: Fields = {key: name for key, name in (("text_field", text_field), ("to_name", to_name)) if name != "text"}
    names |= {"from_names": from_names} if set(from_names.values()) - {"label"} else {}
    return {NAMES_KEY: names} if names else {}


def _draft(draft: Draft) -> Draft:
    draft.may_be_stale, draft.units = True, ("codepoints", "utf16")
    is_quoted = any(draft.text[slice(*span.pieces[0])] == span.quote for span in draft.spans)
    if _ADDRESS.fullmatch(draft.text) and not is_quoted:
        draft.fault = (
            f"the task holds a path, {excerpt(draft.text)}, and not the text; "
            "put each file's text in its place, since Label Studio does not export it"
        )
    return draft


def _extra(data: Fields) -> Fields:
    return other_keys(data, ID_KEY) | other_keys({"id": data.get(ID_KEY)})


def _text_key(data: Fields, spans: list[DraftEntity]) -> str:
    """Find the labelled field, whose name only the project's configuration knows."""
    keys = [key for key, value in data.items() if isinstance(value, str) and key not in (ID_KEY, "id", "document")]
    if not keys:
        raise ValueError("the task has no text")
    quoting = [key for key in keys if all(data[key][slice(*span.pieces[0])] == span.quote for span in spans)]
    addresses = [key for key in keys if _ADDRESS.fullmatch(data[key])] if spans and not quoting else []
    longest = sorted(keys, key=lambda key: len(data[key]))[-1:]
    # With no span to tell by, or none that fits, a field is surely the text only if it is much the longest.
    is_much_longer = all(2 * len(data[key]) < len(data[longest[0]]) for key in keys if key not in longest)
    for candidates in (quoting, keys, addresses, longest * is_much_longer):
        if "text" in candidates:
            return "text"
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError(f"cannot tell which of the task's fields {excerpt(list(data))} was labelled; name it `text`")


def _spans(region: Fields, key: str | None) -> list[DraftEntity]:
    pieces = piece(region["start"], region["end"])
    return [DraftEntity(pieces, label, key, region.get("text")) for label in region.get("labels") or ()]


def _results(results: list[Fields], where: str, report: Report) -> tuple[list[DraftEntity], list[DraftRelation]]:
    spans, links = [], []
    for result in results:
        if result.get("type") == "labels" and result["value"].get("labels"):
            spans += _spans(result["value"], result.get("id"))
        elif result.get("type") != "relation":
            report.note("not used: results that are neither labelled spans nor relations", where, result.get("type"))
    known, regions = {span.key for span in spans}, {result.get("id") for result in results}
    for result in results:
        if result.get("type") != "relation":
            continue
        pair = (result["from_id"], result["to_id"])
        if any(key in regions and key not in known for key in pair):
            report.note("left out: relations with an end that is not an entity", where)
            continue
        if not result.get("labels"):
            report.note(f"kept: relations with no label, as {UNNAMED_RELATION!r}", where)
        pairs = {"left": [pair[::-1]], "bi": [pair, pair[::-1]]}.get(result.get("direction", "right"), [pair])
        links += [DraftRelation(*ends, label) for ends in pairs for label in result.get("labels") or [UNNAMED_RELATION]]
    return spans, links
