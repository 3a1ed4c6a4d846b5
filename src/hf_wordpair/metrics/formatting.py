"""Scores as a table for people."""

from collections.abc import Sequence

from rich.cells import cell_len

from hf_wordpair.formats.characters import printable

from .comparing import Comparison
from .examples import Confusion
from .scoring import COUNTS, RATES, Scores

CONFUSIONS_SHOWN = 6

_INTERVALS = "In brackets: 95% intervals, for other texts like these."
_TITLES = {
    "entities": "Entities",
    "relations_boundaries": "Relations, boundaries",
    "relations_strict": "Relations, strict",
}


def format_scores(scores: Scores) -> str:
    """Return the result of `score` as plain text, in percent. Relations are left out when there are none."""
    parts = list(_TITLES) if scores["relations_strict"]["labels"] else ["entities"]
    rows: list[list[str]] = []
    for part in parts:
        rows.append(_header(part))
        rows += [_row(label, values) for label, values in scores[part]["labels"].items()]
        rows += [_row(f"all ({average})", scores[part][average]) for average in ("micro", "macro")]
        if part == "entities" and scores["nested_entities"]["gold"]:
            rows.append(_row("nested only", scores["nested_entities"]))
        rows.append([])
    lines = [*_align(rows), _INTERVALS]
    for part in ("entities", "relations"):
        errors = [f"{count} {kind.replace('_', ' ')}" for kind, count in scores["errors"][part].items() if count]
        if errors:
            lines.append(f"Errors in {part}: {', '.join(errors)}")
    return "\n".join(lines).rstrip()


def format_confusions(confusions: Sequence[Confusion], title: str = "Commonest errors") -> str:
    lines = [title] if confusions else []
    for confusion in confusions[:CONFUSIONS_SHOWN]:
        lines += [f"{confusion.count:>6,} {confusion.name}", *(f"         {each}" for each in confusion.examples)]
    return "\n".join(map(printable, lines))


def format_comparison(comparison: Comparison, names: tuple[str, str], with_changes: bool = True) -> str:
    """Return the result of `compare` as plain text. `names` are those of the first and the second."""
    lines = []
    for part, values in comparison.items():
        if part in _TITLES and any(values[side][count] for side in ("first", "second") for count in COUNTS):
            rows = [_row(name, values[side]) for name, side in zip(names, ("first", "second"), strict=True)]
            low, high = (100 * bound for bound in values["interval"])
            verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
            lines += _align([_header(part), *rows])
            lines.append(f"  Gain in F1: {100 * values['gain']:+.1f} ({low:+.1f} to {high:+.1f}): {verdict}")
            lines += [*(_changes(values["changes"]) if with_changes else ()), ""]
    return "\n".join([*lines, _INTERVALS])


def _changes(changes: Comparison) -> list[str]:
    lines = []
    for title, kinds in (("Fixed", ("now_found", "no_longer_wrong")), ("Broken", ("now_missed", "newly_wrong"))):
        for kind in kinds:
            lines.append(f"  {title}: {changes[kind]['count']:,} {kind.replace('_', ' ')}")
            lines += [f"      {printable(example)}" for example in changes[kind]["examples"]]
    return lines


def score_cells(values: Scores) -> list[str]:
    """Return the rates in percent, each with its interval, then the counts. What `values` lacks is blank."""
    return [_rate_cell(values, rate) for rate in RATES] + [str(values.get(count, "")) for count in COUNTS]


def _rate_cell(values: Scores, rate: str) -> str:
    if rate not in values:
        return ""
    bounds = values.get("intervals", {}).get(rate)  # formats 1 to 3 saved none
    return f"{100 * values[rate]:.1f}" + (f" ({100 * bounds[0]:.0f}-{100 * bounds[1]:.0f})" if bounds else "")


def _header(part: str) -> list[str]:
    return [_TITLES[part], "Precision", "Recall", "F1", "Gold", "Predicted", "Correct"]


def _row(name: str, values: Scores) -> list[str]:
    return [f"  {printable(name)}", *score_cells(values)]


def _align(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*filter(None, rows), strict=True)]
    lines = []
    for row in rows:
        name = [cell + " " * (widths[0] - cell_len(cell)) for cell in row[:1]]
        numbers = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=False)]
        lines.append("  ".join(name + numbers).rstrip())
    return lines
