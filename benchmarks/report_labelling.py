"""The tables and the plot of `few_labels.py` and `labelling.py`, for `report.py`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from corpora import CORPORA
from few_labels import SCORED
from matplotlib.figure import Figure
from measuring import RESULTS, Row

PARTS = {"entities": "Entity F1", "relations_strict": "Strict relation F1"}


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


def mean_curves() -> dict[str, tuple[int, dict[str, list[dict[str, float]]]]]:
    """For each corpus, its number of seeds and each method's mean points."""

    def averaged(runs: list[Any], method: str) -> list[dict[str, float]]:
        steps = zip(*(run[method] for run in runs), strict=True)
        return [{key: mean(point[key] for point in points) for key in ("words", *PARTS)} for points in steps]

    return {
        title: (len(runs), {each: averaged(runs, each) for each in ("random", "suggest")})
        for title, runs in by_corpus("labelling/suggest-*.json").items()
    }


def suggestion_rows() -> Iterator[Row]:
    for title, (seeds, curves) in mean_curves().items():
        last = {name: f"{f1_cell(points[-1:])} at {points[-1]['words']:,.0f} words" for name, points in curves.items()}
        yield {"Corpus": title, "Seeds": seeds, "400 random sentences": last["random"], "`suggest`": last["suggest"]}


def plot_suggestions(path: Path) -> None:
    corpora = mean_curves()
    figure = Figure(figsize=(8, 2.8 * len(corpora)), layout="constrained")
    for row, (title, (_, curves)) in zip(figure.subplots(len(corpora), 2, squeeze=False), corpora.items(), strict=True):
        for axes, (part, name) in zip(row, PARTS.items(), strict=True):
            for method, points in curves.items():
                axes.plot([each["words"] for each in points], [each[part] for each in points], "o-", label=method)
            axes.set(title=title, xlabel="Words labelled", ylabel=name)
            axes.legend()
    figure.savefig(path, dpi=100)
