"""A model's records as tasks for a person: short, with their place in the source and a score to sort by."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from hf_wordpair.data.known_texts import digest, text_key
from hf_wordpair.data.passages import START_KEY, cut_record, short_edges
from hf_wordpair.formats import Report
from hf_wordpair.formats.labelled.provenance import LABELLER_KEY, LOWEST_SCORE_KEY, is_model_labelled
from hf_wordpair.modeling.records import Record

TASK_CHARACTERS = 600
FINDINGS_KEY = "findings"
LABELLING_TOOLS = ("label_studio", "doccano", "brat")


def passages_of(record: Record, characters: int = TASK_CHARACTERS) -> list[Record]:
    """Each has an id of its own, and names its document, so that a hold-out keeps them together."""
    edges = short_edges(record, characters)
    if len(edges) == 2:
        return [record]
    whole: Mapping[str, Any] = record
    document = whole.get("document") or digest(text_key(record))
    passages: list[Any] = [passage for passage in cut_record(record, edges) if passage["text"].strip()]
    for passage in passages:
        passage["document"] = document
        if "id" in whole:
            passage["id"] = f"{whole['id']}-{passage[START_KEY]}"
        if pages := [entity["page"] for entity in passage["entities"] if "page" in entity]:
            passage["page"] = pages[0]
    return passages


def as_tasks(records: Sequence[Record], characters: int, report: Report) -> Iterator[Record]:
    """People's labels, and the findings about them, stay whole."""
    has_gold = any(record["entities"] and not is_model_labelled(record) for record in records)
    has_answers = any(map(is_model_labelled, records))
    for index, record in enumerate(records):
        is_answer = is_model_labelled(record) or (has_answers and not has_gold)
        if not is_answer or FINDINGS_KEY in record:
            yield record
            continue
        where = report.place_of(record, index)
        tasks = passages_of(record, characters) if characters else [record]
        report.note("cut: long texts, into tasks that a person can check", where, count=len(tasks) > 1)
        lost = len(record["relations"]) - sum(len(task["relations"]) for task in tasks)
        report.note("lost: relations between two tasks (raise --task_characters to keep them)", where, count=lost)
        for task in tasks:
            items: list[Mapping[str, Any]] = [*task["entities"], *task["relations"]]
            scores = [item["score"] for item in items if "score" in item]
            marked = cast(
                Record, {LABELLER_KEY: "model", **({LOWEST_SCORE_KEY: min(scores)} if scores else {}), **task}
            )
            report.add_place(marked, where)
            yield marked
