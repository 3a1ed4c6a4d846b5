"""Describe labelled data, for people or as JSON."""

from collections import Counter
from math import floor
from statistics import median_low
from typing import Any

from hf_wordpair.formats.characters import printable
from hf_wordpair.formats.report import EXAMPLES_SHOWN, Report
from hf_wordpair.metrics import score
from hf_wordpair.tokenization.words import split_words

from .hazards import KINDS, Splits, find_warnings, label_counts
from .overlaps import overlaps

Grid = list[list[str]]


def summarize(splits: Splits, report: Report | None = None) -> str:
    """Return each split's size and the warnings: the short form of `hf-wordpair check`."""
    return _render(splits, _sizes(splits), report or Report())


def describe(splits: Splits, report: Report | None = None) -> str:
    """Return the summary, with lengths, nesting, the best reachable score and the count of each label."""
    table = _sizes(splits) + _shapes(splits) + _ceilings(splits)
    for kind, noun in KINDS.items():
        counts = [label_counts(records, kind) for records in splits.values()]
        if labels := sum(counts, Counter()).most_common():
            table += [[""], [f"{noun} labels"]]
            table += [[f"  {printable(label)}", *(f"{count[label]:,}" for count in counts)] for label, _ in labels]
    return _render(splits, table, report or Report())


def as_json(splits: Splits, report: Report) -> dict[str, Any]:
    """Return each split's counts, and every finding of the reading and every warning, with all their places."""
    sizes = {
        name: {"texts": len(records)} | {kind: dict(label_counts(records, kind).most_common()) for kind in KINDS}
        for name, records in splits.items()
    }
    findings = [(finding, count, report.examples[finding]) for finding, count in sorted(report.counts.items())]
    findings += [
        (f"warning: {message}", len(found) or 1, list(found)) for message, found in find_warnings(splits, report)
    ]
    listed = [{"finding": finding, "count": count, "places": places} for finding, count, places in findings]
    return {"splits": sizes, "findings": listed}


def _render(splits: Splits, table: Grid, report: Report) -> str:
    table = [["", *map(printable, splits)], *table]
    widths = [max(len(row[column]) for row in table if column < len(row)) for column in range(len(splits) + 1)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=False)]).rstrip()
        for row in table
    ]
    lines.append("")
    for message, examples in find_warnings(splits, report):
        lines += map(printable, [f"warning: {message}", *(f"  {example}" for example in examples[:EXAMPLES_SHOWN])])
    return "\n".join(lines).rstrip()


def _sizes(splits: Splits) -> Grid:
    table = [["texts"], ["texts with no entity"], ["entities"], ["relations"]]
    for records in splits.values():
        empty = sum(not record["entities"] for record in records)
        totals = [label_counts(records, kind).total() for kind in KINDS]
        for row, count in zip(table, [len(records), empty, *totals], strict=True):
            row.append(f"{count:,}")
    return table


def _shapes(splits: Splits) -> Grid:
    table = [["words in a text (median / most)"], ["words in an entity (median / most)"]]
    table += [["entities inside another"], ["entities that cross another"], ["further labels on a span"]]
    for records in splits.values():
        texts = [record["text"] for record in records]
        mentions = [record["text"][e["start"] : e["end"]] for record in records for e in record["entities"]]
        kinds = Counter(kind for record in records for kind, _ in overlaps(record["entities"]))
        cells = [_lengths(texts), _lengths(mentions), *(f"{kinds[kind]:,}" for kind in ("inside", "cross", "same"))]
        for row, cell in zip(table, cells, strict=True):
            row.append(cell)
    return table


def _ceilings(splits: Splits) -> Grid:
    from .ceiling import best_reachable  # imports torch, which the short form does without

    table = [["  entities"], ["  relations (strict)"]]
    for records in splits.values():
        scores = score(records, best_reachable(records)) if any(record["entities"] for record in records) else {}
        for row, kind, measure in zip(table, KINDS, ("entities", "relations_strict"), strict=True):
            has_gold = any(record[kind] for record in records)
            # Rounded down, so that 100.0 means that nothing is out of reach.
            row.append(f"{floor(1000 * scores[measure]['micro']['f1']) / 10:.1f}" if has_gold else "-")
    return [[""], ["best F1 within the model's reach"], *table]


def _lengths(texts: list[str]) -> str:
    lengths = [len(split_words(text)) for text in texts] or [0]
    return f"{median_low(lengths):,} / {max(lengths):,}"
