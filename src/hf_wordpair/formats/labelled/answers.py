"""From drafts to records: one answer for each task, one record for the pairs of a text."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

from .draft import Draft, DraftEntity
from .label_map import LabelMap
from .offsets import align
from .provenance import PRELABELS_KEY, settle_prelabels
from .validation import check_types, to_record

# Beyond this, faulty tasks are a fault of the export and not of a few edits.
MOST_FAULTY_TASKS, MOST_FAULTY_SHARE = 2, 0.1


def choose_answers(drafts: Iterable[Draft], report: Report) -> list[Draft]:
    """Keep each task's latest answer, and count those that it displaces."""
    chosen: dict[Hashable, Draft] = {}
    for index, draft in enumerate(drafts):
        key = index if draft.task is None else (str(draft.task), str(draft.text))
        rival = chosen.setdefault(key, draft)
        if rival is draft:
            continue
        if rival.looks_unlabelled or draft.looks_unlabelled:
            report.note("left out: empty copies of a text that is there already", draft.where)
            chosen[key] = rival if draft.looks_unlabelled else draft
            continue
        displaced, chosen[key] = (draft, rival) if "" < draft.version < rival.version else (rival, draft)
        if not displaced.is_withdrawn:
            verdict = "agree" if _answer(rival) == _answer(draft) else "disagree"
            finding = f"replaced: earlier versions of a task, or other answers to it, which {verdict} with the one used"
            report.note(finding, displaced.where)
    return [draft for draft in chosen.values() if not draft.is_withdrawn]


def _answer(draft: Draft) -> set[str]:
    places = {span.key: span.pieces for span in draft.spans}
    spans = {str((span.pieces, span.label)) for span in draft.spans}
    return spans | {str((places.get(link.head), places.get(link.tail), link.label)) for link in draft.links}


def merge_pairs(drafts: Iterable[Draft], report: Report) -> list[Draft]:
    """Join the drafts that each judge one pair of a text's entities. The first gives the other keys."""
    merged: dict[Hashable, Draft] = {}
    for index, draft in enumerate(drafts):
        first = merged.setdefault(draft.text if draft.is_pair else index, draft)
        if first is not draft:
            report.note("merged: rows that judge another pair in the same text", draft.where)
            first.spans += draft.spans
            first.links += draft.links
    for draft in merged.values():
        if draft.is_pair:
            unique: dict[Hashable, DraftEntity] = {span.key: span for span in draft.spans}
            draft.spans = list(unique.values())
            judged = {frozenset((link.head, link.tail)) for link in draft.links if link.head != link.tail}
            unjudged = len(unique) * (len(unique) - 1) // 2 - len(judged)
            report.note(
                "kept: pairs that no row judges, which training takes as unrelated", draft.where, count=unjudged
            )
            report.note(
                "kept: texts that mark only the entities of some pairs, so training learns to miss any others",
                draft.where,
            )
    return list(merged.values())


def to_records(drafts: Sequence[Draft], label_map: LabelMap, report: Report) -> Iterator[tuple[Record, str]]:
    """Yield each record with its place. Tasks that cannot be used are left out, unless they are common."""
    for draft in drafts:
        if draft.may_be_stale and not draft.fault:
            check_types(draft)
            try:
                align(draft, Report())
            except ValueError as error:
                draft.fault = str(error).removeprefix(f"{draft.where}: ")
    faulty = [draft for draft in drafts if draft.fault]
    tasks = sum(draft.may_be_stale for draft in drafts)
    if faulty and (len(faulty) == len(drafts) or len(faulty) > max(MOST_FAULTY_TASKS, MOST_FAULTY_SHARE * tasks)):
        count = f"{len(faulty):,} of {tasks:,} task(s) have labels that do not fit their text"
        raise ValueError(f"{faulty[0].where}: {faulty[0].fault} ({count})")
    for draft in drafts:
        if draft.fault:
            report.note("left out: tasks whose labels do not fit their text", f"{draft.where}: {draft.fault}")
        else:
            record = to_record(draft, label_map, report)
            if PRELABELS_KEY in record:
                settle_prelabels(record, to_record(draft, {}, Report()) if label_map else record, draft.where, report)
            yield record, draft.where
