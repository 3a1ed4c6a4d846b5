"""Scores as a table for people."""

from rich.cells import cell_len

from hf_wordpair.formats.characters import printable

from .scoring import COUNTS, RATES, Scores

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
        rows.append([_TITLES[part], "Precision", "Recall", "F1", "Gold", "Predicted", "Correct"])
        rows += [_row(label, values) for label, values in scores[part]["labels"].items()]
        rows += [_row(f"all ({average})", scores[part][average]) for average in ("micro", "macro")]
        if part == "entities" and scores["nested_entities"]["gold"]:
            rows.append(_row("nested only", scores["nested_entities"]))
        rows.append([])
    lines = _align(rows)
    for part in ("entities", "relations"):
        errors = [f"{count} {kind.replace('_', ' ')}" for kind, count in scores["errors"][part].items() if count]
        if errors:
            lines.append(f"Errors in {part}: {', '.join(errors)}")
    return "\n".join(lines).rstrip()


def score_cells(values: Scores) -> list[str]:
    """Return the rates in percent, then the counts. What `values` lacks is blank."""
    rates = [f"{100 * values[rate]:.1f}" if rate in values else "" for rate in RATES]
    return rates + [str(values.get(count, "")) for count in COUNTS]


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
