"""Check and time everything on a GPU, and keep the figures in benchmarks/results/tables/gpu.json.

    python benchmarks/gpu.py --data DATA [--gliner runs/gliner]

A check that fails is reported, and the others go on. With no GPU, `--steps 2 --sentences 20` rehearses the script.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import cycle, islice, starmap
from pathlib import Path
from typing import Any

import torch
from corpora import CORPORA
from measuring import Row, best_time, describe_machine, f1, save_rows
from speed import time_gliner, time_without_network
from transformers import pipeline

import hf_wordpair
from hf_wordpair.checkpoints.loading import quiet_transformers
from hf_wordpair.formats import write_records

EXAMPLES = Path(__file__).parents[1] / "examples"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# The first model trains for long enough to give answers, since decoding those is part of what is timed.
BRIEF_SHARE = 0.05


class Checks:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder, self.model = args, folder, str(folder / "default")
        for corpus in ("conll04", "scierc"):
            write_records(CORPORA[corpus].read(args.data, 0)["train"], folder / f"{corpus}.jsonl")
        splits = CORPORA["conll04"].read(args.data, 0)
        self.gold = splits["validation"][: args.sentences]
        # More distinct sentences than a chunk holds, so that no copy shares its tokens with another.
        self.many = list(islice(cycle(splits["train"] + splits["validation"]), args.sentences))
        self.texts = [record["text"] for record in self.many]

    @cached_property
    def exact(self) -> str:
        return f1(self.gold, hf_wordpair.load(self.model, device="cpu", precision="float32")(self.gold))

    def train(self, name: str, corpus: str, *flags: Any) -> str:
        steps = self.args.steps if name == "default" else max(round(BRIEF_SHARE * self.args.steps), 1)
        command = [sys.executable, "-m", "accelerate.commands.launch", EXAMPLES / "train.py", *flags]
        command += ["--model_name_or_path", self.args.encoder, "--train_file", self.folder / f"{corpus}.jsonl"]
        command += ["--output_dir", self.folder / name, "--max_steps", str(steps)]
        subprocess.run([*command, "--eval_strategy", "no", "--save_strategy", "no"], check=True)
        self.extract(self.folder / name, self.texts[:1])
        return f"{steps} steps"

    def agreement(self, way: str) -> str:
        if way == "remote code":
            found = pipeline(model=self.model, trust_remote_code=True, device=DEVICE)(self.gold)
        else:
            found = hf_wordpair.load(self.model, device=DEVICE, precision=way)(self.gold)
        return f"F1 {f1(self.gold, found)}, and {self.exact} in float32 on the CPU"

    def rate(self) -> str:
        extract = hf_wordpair.load(self.model, device=DEVICE)
        seconds = best_time(lambda: extract(self.texts), 3)[0]
        outside = time_without_network(extract, self.texts) / seconds
        return f"{len(self.texts) / seconds:,.0f} sentences a second, {outside:.0%} outside the network"

    def extract(self, model: Any, texts: list[str]) -> str:
        rows = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        command = [sys.executable, "-m", "hf_wordpair", "extract", model, "-", "--device", DEVICE]
        output = subprocess.run(command, input=rows.encode(), stdout=subprocess.PIPE, check=True).stdout
        return f"{len(output.splitlines()):,} records"

    def gliner(self) -> str:
        row = time_gliner(self.args.gliner_python, self.args.gliner, self.many[:4000], "bfloat16", (64, 256), DEVICE)
        return f"{row['Sentences a second']:,.0f} sentences a second, as {row['System']}"

    def trainings(self) -> dict[str, Callable[[], str]]:
        recipes = EXAMPLES / "recipes"
        return {
            "Train the default model": partial(self.train, "default", "conll04"),
            "Train in float16": partial(self.train, "half", "conll04", "--fp16"),
            "Train MRC-I2DP": partial(self.train, "mrc", "scierc", "--architecture", "mrc"),
            "Train as the word-pair paper": partial(
                self.train, "paper", "conll04", recipes / "wordpair-paper-conll04.yaml"
            ),
            "Train as MRC-I2DP's paper": partial(self.train, "mrc-paper", "scierc", recipes / "mrc-paper-scierc.yaml"),
        }

    def readings(self) -> dict[str, Callable[[], str]]:
        return {
            **{f"Read in {way}": partial(self.agreement, way) for way in ("auto", "float16", "remote code")},
            "Read a long list": self.rate,
            "`extract`, with its start": partial(self.extract, self.model, self.texts),
            **({"GLiNER": self.gliner} if self.args.gliner else {}),
        }


def row(name: str, check: Callable[[], str]) -> Row:
    began = time.perf_counter()
    try:
        result = check()
    except Exception as error:
        result = f"FAILED: {error}"
    return {"Check": name, "Result": result, "Seconds": round(time.perf_counter() - began)}


def rows(checks: Checks) -> Iterator[Row]:
    """Most of a brief training is its start, so they run side by side. What is timed runs alone."""
    trainings = checks.trainings()
    with ThreadPoolExecutor(len(trainings) if DEVICE == "cuda" else 1) as pool:
        yield from pool.map(row, trainings, trainings.values())
    yield from starmap(row, checks.readings().items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--sentences", type=int, default=20_000)
    parser.add_argument("--gliner", help="a model from gliner_baseline/train.py")
    parser.add_argument("--gliner_python", default=".venv-gliner/bin/python")
    args = parser.parse_args()
    quiet_transformers()
    with tempfile.TemporaryDirectory() as folder:
        found = rows(Checks(args, Path(folder)))
        if DEVICE == "cuda":
            save_rows("gpu", found)
        else:
            print(describe_machine(), *found, sep="\n")


if __name__ == "__main__":
    main()
