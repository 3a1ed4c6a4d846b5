"""How a writer says what its format cannot hold."""

from collections.abc import Collection, Mapping

from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record

_RECORD_KEYS = {"text", "entities", "relations"}
_ITEM_KEYS = {"start", "end", "label", "text", "head", "tail"}


def note_dropped_keys(
    record: Record, where: str, format: str, report: Report, kept: Collection[str] = (), scores_kept: bool = False
) -> None:
    """Count the record's keys beyond `kept`, and the extra keys of its entities and relations."""
    for key in sorted(record.keys() - _RECORD_KEYS - set(kept)):
        report.note(f"lost: records' other keys, which {format} cannot hold", where, key)
    items: list[Mapping[str, object]] = [*record["entities"], *record["relations"]]
    for item in items:
        for key in sorted(item.keys() - _ITEM_KEYS):
            if key != "score":
                report.note(f"lost: entities' and relations' other keys, which {format} cannot hold", where, key)
            elif not scores_kept:
                report.note(f"lost: scores, which {format} cannot hold", where)
