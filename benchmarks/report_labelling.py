"""The tables and the plot of `few_labels.py` and `labelling.py`, for `report.py`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from corpora import CORPORA
from few_labels import SCORED
from matplotlib.figure import Figure
from measuring import RESULTS, Point, Row

PARTS = {"entities": "Entity F1", "relations_strict": "Strict relation F1"}
SIMULATIONS = "labelling/suggest-*.json"


def results(pattern: str) -> dict[str, Any]:
    return {
        path.stem: json.loads(path.read_bytes()) for path in sorted(RESULTS.glob(pattern), key=lambda path: path.stem)
    }


def f1_cell(runs: list[dict[str, Any]]) -> str:
    return " / ".join(f"{mean(run[part] for run in runs):.1f}" for part in PARTS) if runs else ""


def few_label_rows() -> Iterator[Row]:
    for name, result in results("few-labels/*.json").items():
        flags = dict(zip(result["train"][::2], result["train"][1::2], strict=True))
        encoder = flags["--model_name_or_path"].split("/")[-1]
        teacher = "roberta-base" if "roberta" in flags.get("--teacher", "") else "itself"
        cells = {CORPORA[corpus].title: [run for run in result["runs"] if run["corpus"] == corpus] for corpus in SCORED}
        seeds = sorted({len(runs) for runs in cells.values()} - {0})
        source = f"raw text too, taught by {teacher}" if result["raw"] else "labels alone"
        yield {
            "Encoder": encoder,
            "Learns from": source + (", in 0.3.0" if name.endswith("0.3.0") else ""),
            "Seeds": " to ".join(map(str, seeds)),
            **{title: f1_cell(runs) for title, runs in cells.items()},
            "Mean": f1_cell(result["runs"]) if len(result["runs"]) == len(SCORED) * seeds[-1] else "",
        }


def by_corpus(pattern: str) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for result in results(pattern).values():
        grouped[CORPORA[result["corpus"]].title].append(result)
    return grouped


def audit_rows() -> Iterator[Row]:
    for title, runs in by_corpus("labelling/audit-*.json").items():
        found, corrupted = (sum((Counter(run[key]) for run in runs), Counter()) for key in ("found", "corrupted"))
        yield {
            "Corpus": title,
            "Seeds": len(runs),
            "Found": f"{found.total() / corrupted.total():.0%} of {corrupted.total()}",
            **{kind.capitalize(): f"{found[kind]} of {count}" for kind, count in corrupted.items()},
        }


def mean_curve(runs: list[Any], method: str) -> list[Point]:
    steps = zip(*(run[method] for run in runs), strict=True)
    return [{key: mean(point[key] for point in points) for key in ("words", *PARTS)} for points in steps]


def random_at(run: dict[str, Any], words: float) -> Point:
    """Read between the run's random points, along the logarithm of words."""
    known = np.log([point["words"] for point in run["random"]])
    return {part: float(np.interp(np.log(words), known, [point[part] for point in run["random"]])) for part in PARTS}


def share_saved(runs: list[Any], reached: Point) -> float:
    """Of the words that random choice needs for the same sum of both F1s."""
    curve = mean_curve(runs, "random")
    *sums, wanted = (sum(point[part] for part in PARTS) for point in (*curve, reached))
    return 1 - reached["words"] / np.exp(np.interp(wanted, sums, np.log([point["words"] for point in curve])))


def suggestion_rows() -> Iterator[Row]:
    for title, runs in by_corpus(SIMULATIONS).items():
        for step, point in list(enumerate(mean_curve(runs, "suggest")))[1:]:
            pairs = [(run["suggest"][step], random_at(run, run["suggest"][step]["words"])) for run in runs]
            ahead = (sum(ours[part] > theirs[part] for ours, theirs in pairs) for part in PARTS)
            yield {
                "Corpus": title,
                "Words": f"{point['words']:,.0f}",
                "Random": f1_cell([theirs for _, theirs in pairs]),
                "`suggest`": f1_cell([point]),
                "Seeds ahead": f"{' / '.join(map(str, ahead))} of {len(runs)}",
                "Words saved": f"{share_saved(runs, point):.0%}",
            }
        largest = mean_curve(runs, "random")[-1]
        yield {"Corpus": title, "Words": f"{largest['words']:,.0f}", "Random": f1_cell([largest])}


def plot_suggestions(path: Path) -> None:
    corpora = by_corpus(SIMULATIONS)
    figure = Figure(figsize=(8, 2.8 * len(corpora)), layout="constrained")
    for row, (title, runs) in zip(figure.subplots(len(corpora), 2, squeeze=False), corpora.items(), strict=True):
        for axes, (part, name) in zip(row, PARTS.items(), strict=True):
            for method in ("random", "suggest"):
                points = mean_curve(runs, method)
                axes.plot([each["words"] for each in points], [each[part] for each in points], "o-", label=method)
            axes.set(title=title, xlabel="Words labelled", ylabel=name)
            axes.legend()
    figure.savefig(path, dpi=100)
