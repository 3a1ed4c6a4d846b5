"""Records as one self-contained HTML page."""

import html
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from hf_wordpair.formats.documents.rows import ORIGIN_KEYS
from hf_wordpair.metrics import score
from hf_wordpair.metrics.pairing import find_counterparts
from hf_wordpair.modeling.records import Record

from .assets import hues, render
from .marks import STATUSES, Mark, mark_record


@dataclass(frozen=True)
class Page:
    """A page's source. A notebook shows it inline."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's. The script fits its height.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" title="Entities and relations" '
            'style="width: 100%; height: 480px; border: 0"></iframe>'
        )


def show(
    records: Record | Iterable[Record], gold: Record | Iterable[Record] | None = None, symmetric: Collection[str] = ()
) -> Page:
    """Draw records with their entities and relations. With `gold`, mark each as correct, spurious or missed.

    Records are paired with gold by their text, and either side may be a sample of the other.
    `symmetric` is as in `metrics.score`.

    >>> Path("errors.html").write_text(show(extract(gold), gold).html, encoding="utf-8")
    """
    found, truths = _as_list(records), None
    if gold is not None:
        truths = _as_list(gold)
        if len(truths) < len(found):
            found = find_counterparts(truths, found, "The list of predictions")
        else:
            truths = find_counterparts(found, truths, "The gold")
    marked = [
        mark_record(_name(record, index + 1), record, truths[index] if truths else None, symmetric)
        for index, record in enumerate(found)
    ]
    entities = [mark for record in marked for mark in record.entities]
    relations = [mark for record in marked for mark in record.relations]
    marks: list[Mark] = [*entities, *relations]
    entity_labels = Counter(sorted(mark.key.label for mark in entities))
    statuses = Counter(mark.status for mark in marks)
    source = render(
        "page.jinja",
        ["page.css"],
        ["common.js", "layout.js", "page.js"],
        records=marked,
        entity_labels=entity_labels,
        relation_labels=Counter(sorted(mark.key.label for mark in relations)),
        hues=hues(list(entity_labels)),
        statuses={status: statuses[status] for status in STATUSES} if truths else {},
        scores=score(truths, found, symmetric) if truths else None,
        has_confidence=any(mark.score is not None for mark in marks),
        mistakes=Counter(sorted(mark.mistake for mark in marks if mark.mistake and mark.status == "spurious")),
    )
    return Page(source)


def _name(record: Mapping[str, Any], position: int) -> str:
    """Rows of different tables share their ids and positions, so a row is named by its place too."""
    if "source_row" not in record:
        return str(record.get("id", position))
    place = ":".join(str(record[key]) for key in ORIGIN_KEYS if key in record)
    return f"{record['id']} ({place})" if "id" in record else place


def _as_list(records: Record | Iterable[Record]) -> list[Record]:
    return [cast(Record, records)] if isinstance(records, Mapping) else list(records)
