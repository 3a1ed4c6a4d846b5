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
from functools import partial
from itertools import cycle, islice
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
        self.gold = CORPORA["conll04"].read(args.data, 0)["validation"][: args.sentences]
        self.many = list(islice(cycle(self.gold), args.sentences))
        self.texts = [record["text"] for record in self.many]

    def train(self, name: str, corpus: str, *flags: Any) -> str:
        steps = self.args.steps if name == "default" else max(round(BRIEF_SHARE * self.args.steps), 1)
        command = [sys.executable, "-m", "accelerate.commands.launch", EXAMPLES / "train.py", *flags]
        command += ["--model_name_or_path", self.args.encoder, "--train_file", self.folder / f"{corpus}.jsonl"]
        command += ["--output_dir", self.folder / name, "--max_steps", str(steps)]
        subprocess.run([*command, "--eval_strategy", "no", "--save_strategy", "no"], check=True)
        hf_wordpair.load(self.folder / name)(self.texts[0])
        return f"{steps} steps"

    def agreement(self, way: str) -> str:
        exact = hf_wordpair.load(self.model, device="cpu", precision="float32")(self.gold)
        if way == "remote code":
            found = pipeline(model=self.model, trust_remote_code=True, device=DEVICE)(self.gold)
        else:
            found = hf_wordpair.load(self.model, device=DEVICE, precision=way)(self.gold)
        return f"F1 {f1(self.gold, found)}, and {f1(self.gold, exact)} on the CPU"

    def rate(self) -> str:
        extract = hf_wordpair.load(self.model, device=DEVICE)
        seconds = best_time(lambda: extract(self.texts), 3)[0]
        outside = time_without_network(extract, self.texts, "auto") / seconds
        return f"{len(self.texts) / seconds:,.0f} sentences a second, {outside:.0%} outside the network"

    def command_line(self) -> str:
        rows = "".join(json.dumps({"text": text}) + "\n" for text in self.texts)
        command = [sys.executable, "-m", "hf_wordpair", "extract", self.model, "-", "--device", DEVICE]
        output = subprocess.run(command, input=rows.encode(), stdout=subprocess.PIPE, check=True).stdout
        return f"{len(output.splitlines()):,} records"

    def gliner(self) -> str:
        row = time_gliner(self.args.gliner_python, self.args.gliner, self.many[:2000], "bfloat16", (64, 256), DEVICE)
        return f"{row['Sentences a second']:,.0f} sentences a second, as {row['System']}"

    def named(self) -> dict[str, Callable[[], str]]:
        recipes = EXAMPLES / "recipes"
        return {
            "Train the default model": partial(self.train, "default", "conll04"),
            "Train in float16": partial(self.train, "half", "conll04", "--fp16"),
            "Train MRC-I2DP": partial(self.train, "mrc", "scierc", "--architecture", "mrc"),
            "Train as the word-pair paper": partial(
                self.train, "paper", "conll04", recipes / "wordpair-paper-conll04.yaml"
            ),
            "Train as MRC-I2DP's paper": partial(self.train, "mrc-paper", "scierc", recipes / "mrc-paper-scierc.yaml"),
            **{f"Read in {way}": partial(self.agreement, way) for way in ("auto", "float16", "remote code")},
            "Read a long list": self.rate,
            "`extract`, with its start": self.command_line,
            **({"GLiNER": self.gliner} if self.args.gliner else {}),
        }


def rows(checks: Checks) -> Iterator[Row]:
    for name, check in checks.named().items():
        began = time.perf_counter()
        try:
            result = check()
        except Exception as error:
            result = f"FAILED: {error}"
        yield {"Check": name, "Result": result, "Seconds": round(time.perf_counter() - began)}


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
