"""What the benchmarks share: a timer, a score, and where results go, with the machine that gave them."""

import json
import platform
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from hf_wordpair.formats import open_output
from hf_wordpair.metrics import score
from hf_wordpair.modeling.precision import has_native_bfloat16
from hf_wordpair.modeling.records import Record

RESULTS = Path(__file__).parent / "results"
REPEATS = 2
Row = dict[str, Any]
Point = dict[str, float]  # of a curve of F1 against words labelled


def describe_machine() -> str:
    if torch.cuda.is_available():
        hardware = torch.cuda.get_device_name()
    else:
        name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        native = "with" if has_native_bfloat16(torch.device("cpu")) else "without"
        hardware = f"{name} {native} native bfloat16, threads: {torch.get_num_threads()}"
    return f"{hardware}; torch {torch.__version__}, transformers {version('transformers')}"


def best_time(job: Callable[[], Any], repeats: int = REPEATS) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - began)
    return min(times), result


def f1(gold: list[Record], found: list[Record]) -> str:
    scores = score(gold, found)
    parts = ["entities", "relations_strict"] if any(record["relations"] for record in found) else ["entities"]
    return " / ".join(f"{100 * scores[part]['micro']['f1']:.1f}" for part in parts)


def save(path: Path, result: dict[str, Any]) -> None:
    with open_output(path, overwrite=True) as output:
        print(json.dumps(result, indent=1), file=output)


def save_rows(name: str, rows: Iterable[Row]) -> None:
    kept = []
    for row in rows:
        print(row, flush=True)
        kept.append(row)
    save(RESULTS / "tables" / f"{name}.json", {"machine": describe_machine(), "rows": kept})
