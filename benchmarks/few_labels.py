"""Train on 300 labelled sentences of each corpus, and keep the scores in benchmarks/results/few-labels/NAME.json.

    python benchmarks/few_labels.py minilm-raw --data DATA --raw -- --model_name_or_path ENCODER

What follows `--` goes to `hf-wordpair train`; in it, `{run}` stands for a run's corpus and seed. Repeat a command to
resume it. No test split is read.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from typing import Any

from corpora import CORPORA, Splits
from measuring import RESULTS, describe_machine, save

from hf_wordpair.data.known_texts import text_key
from hf_wordpair.formats import write_records

LABELLED, MOST_RAW = 300, 2000
# Sentences are scored from the validation split, and from the training split up to this many.
SCORED = {"conll04": 0, "scierc": 800, "ade": 800}


def divide(name: str, data: Path) -> Splits:
    """Return labelled, raw and scored sentences. No text is in two of them."""
    splits = CORPORA[name].read(data, 0)
    if name == "ade":  # it has no validation split of its own
        splits = {"train": sorted(splits["train"] + splits["validation"], key=text_key), "validation": []}
    distinct = {text_key(record): record for record in splits["validation"]}
    scored = list(distinct.values())
    pool = list({key: each for each in splits["train"] if (key := text_key(each)) not in distinct}.values())
    random.Random(0).shuffle(pool)
    raw_start = LABELLED + max(SCORED[name] - len(scored), 0)
    return {
        "labelled": pool[:LABELLED],
        "raw": pool[raw_start : raw_start + MOST_RAW],
        "scored": scored + pool[LABELLED:raw_start],
    }


def train_once(args: argparse.Namespace, corpus: str, seed: int) -> dict[str, Any]:
    run = f"{corpus}-{seed}"
    folder = args.runs / args.name / run
    for part, records in divide(corpus, args.data).items():
        kept = [{**each, "entities": [], "relations": []} for each in records] if part == "raw" else records
        write_records(kept, folder / f"{part}.jsonl", overwrite=True)
    flags = [flag.replace("{run}", run) for flag in args.train]
    flags += ["--train_file", folder / "labelled.jsonl", "--test_file", folder / "scored.jsonl", "--seed", str(seed)]
    flags += ["--unlabelled_file", folder / "raw.jsonl"] if args.raw else []
    flags += ["--symmetric_relations", *CORPORA[corpus].symmetric] if CORPORA[corpus].symmetric else []
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "hf_wordpair", "train", *flags, "--output_dir", folder / "model", "--overwrite"],
        env=os.environ | ({"PYTHONPATH": str(args.package)} if args.package else {}),
        cwd=args.package,
        check=True,
    )
    scores = json.loads((folder / "model" / "training.json").read_bytes())["scores"]["test"]
    return {
        "corpus": corpus,
        "seed": seed,
        **{part: round(100 * scores[part]["micro"]["f1"], 2) for part in ("entities", "relations_strict")},
        "minutes": round((time.perf_counter() - began) / 60, 1),
        "machine": describe_machine(),
    }


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--corpora", choices=SCORED, nargs="+", default=list(SCORED))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--raw", action="store_true", help="give the other training sentences as raw text")
    parser.add_argument("--package", type=Path, help="a folder with another release of hf_wordpair, to train with")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the models are kept")
    ours = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_args(argv[:ours], argparse.Namespace(train=argv[ours + 1 :]))
    args.runs = args.runs.absolute()

    path = RESULTS / "few-labels" / f"{args.name}.json"
    result = json.loads(path.read_bytes()) if path.exists() else {"train": args.train, "raw": args.raw, "runs": []}
    for seed, corpus in product(args.seeds, args.corpora):
        if all((done["corpus"], done["seed"]) != (corpus, seed) for done in result["runs"]):
            result["runs"].append(train_once(args, corpus, seed))
            save(path, result)


if __name__ == "__main__":
    main(sys.argv[1:])
