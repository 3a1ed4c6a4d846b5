"""Label Studio tasks: the JSON export, the JSON-MIN export, and predictions to import."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TextIO

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.json_files import to_json, write_json_array
from hf_wordpair.formats.report import UNLABELLED, Report
from hf_wordpair.modeling.records import Record

from .draft import Draft, DraftEntity, DraftRelation, Fields, first_has, other_keys, piece
from .losses import note_dropped_keys, record_name

UNNAMED_RELATION = "related"
ANSWER_KEYS = ("annotations", "completions", "predictions", "drafts")

_ID_KEY = "record_id"  # Label Studio numbers the tasks itself
_MIN_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def recognises(row: Fields) -> bool:
    return _is_task(row) or ("entities" not in row and "annotation_id" in row) or bool(_region_keys(row))


def _is_task(row: Fields) -> bool:
    return isinstance(row.get("data"), dict) and "text" not in row


def _region_keys(row: Fields) -> list[str]:
    return [key for key, value in row.items() if first_has(value, "labels") and first_has(value, "start")]


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    """Yield a task's answers so that the last is the one marked as ground truth, or else the latest."""
    if not _is_task(row):
        yield from _parse_min(row, where, report)
        return
    annotations = row.get("annotations") or row.get("completions") or []
    submitted = [answer for answer in annotations if not answer.get("was_cancelled") and not answer.get("skipped")]
    if not submitted:
        report.note("left out: tasks that were skipped" if annotations else UNLABELLED, where)
    if not submitted and row.get("predictions"):
        report.note("not used: predictions that nobody has confirmed", where)
    submitted.sort(key=lambda answer: (bool(answer.get("ground_truth")), str(answer.get("updated_at") or "")))
    for answer in submitted:
        spans, links = _results(answer["result"], where, report)
        text_key = _text_key(row["data"], spans)
        extra = _extra(other_keys({"id": row.get("id")}) | other_keys(row["data"], text_key))
        yield Draft(where, row["data"][text_key], spans, links, extra, task=where, maybe_utf16=True)


def _parse_min(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    keys = _region_keys(row)
    if not keys and not row.get("annotation_id"):
        report.note(UNLABELLED, where)
        return
    report.note("kept: tasks of a JSON-MIN export, which has no relations (Label Studio's JSON export has them)", where)
    spans = [span for key in keys for region in row[key] for span in _spans(region, None)]
    text_key = _text_key(other_keys(row, "id", *_MIN_KEYS), spans)
    extra = _extra(other_keys(row, text_key, *keys, *_MIN_KEYS))
    yield Draft(where, row[text_key], spans, [], extra, task=row.get("id"), maybe_utf16=True)


def _extra(data: Fields) -> Fields:
    return other_keys(data, _ID_KEY) | other_keys({"id": data.get(_ID_KEY)})


def _text_key(data: Fields, spans: list[DraftEntity]) -> str:
    """Find the labelled field, whose name only the project's configuration knows."""
    keys = [key for key, value in data.items() if isinstance(value, str) and key not in (_ID_KEY, "id", "document")]
    if not keys:
        raise ValueError("the task has no text")
    quoting = [key for key in keys if all(data[key][slice(*span.pieces[0])] == span.quote for span in spans)]
    for candidates in (quoting, keys):
        if "text" in candidates:
            return "text"
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError(f"cannot tell which of the task's fields {excerpt(list(data))} was labelled; name it `text`")


def _spans(region: Fields, key: str | None) -> list[DraftEntity]:
    pieces = piece(region["start"], region["end"])
    return [DraftEntity(pieces, label, key, region.get("text")) for label in region["labels"]]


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


def write(records: Sequence[Record], output: TextIO, report: Report) -> None:
    """Write tasks whose labels are predictions, for a project with `<Labels name="label" toName="text">`."""
    tasks = []
    for index, record in enumerate(records):
        note_dropped_keys(record, record_name(record, index), "Label Studio", report, kept=record, scores_kept=True)
        data = other_keys(dict(record), "id", "entities", "relations")
        data |= {_ID_KEY: record["id"]} if "id" in record else {}
        task = {"data": data, "predictions": [{"model_version": "hf-wordpair", "result": list(_predicted(record))}]}
        tasks.append(to_json(task))
    write_json_array(tasks, output)


def _predicted(record: Record) -> Iterator[Fields]:
    for index, entity in enumerate(record["entities"]):
        start, end = entity["start"], entity["end"]
        value = {"start": start, "end": end, "text": record["text"][start:end], "labels": [entity["label"]]}
        region = {"id": f"e{index}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
        yield region | _score(entity)
    for relation in record["relations"]:
        ends = {"from_id": f"e{relation['head']}", "to_id": f"e{relation['tail']}"}
        yield ends | {"type": "relation", "direction": "right", "labels": [relation["label"]]} | _score(relation)


def _score(item: Mapping[str, Any]) -> Fields:
    return other_keys({"score": item.get("score")})
