"""Train on a benchmark corpus over seeds or folds, and keep the scores in benchmarks/results/NAME.json.

    python benchmarks/accuracy.py conll04-bert --data DATA --corpus conll04 --seeds 1 2 3 --test \
        -- --model_name_or_path google-bert/bert-base-cased

What follows `--` goes to `hf-wordpair train`: a recipe, flags, or both. Repeat a command to resume it.
"""

import argparse
import json
import random
import sys
import time
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any

from ablations import ABLATIONS
from corpora import CORPORA
from documents import join
from measuring import RESULTS, describe_machine, save

from hf_wordpair.cli import run
from hf_wordpair.formats import write_records
from hf_wordpair.training.recipes import parse_recipe
from hf_wordpair.training.run import finish, make_trainer, start


def head_config(model: Any) -> dict[str, Any]:
    return {key: value for key, value in model.config.to_diff_dict().items() if key != "encoder_config"}


def train_once(args: argparse.Namespace, seed: int, fold: int) -> dict[str, Any]:
    corpus, folder = CORPORA[args.corpus], args.runs / args.name / f"seed{seed}-fold{fold}"
    flags = [*args.train, "--seed", str(seed), "--output_dir", str(folder / "model"), "--overwrite"]
    for split, records in corpus.read(args.data, fold).items():
        if split == "train" and args.sentences:
            records = random.Random(0).sample(records, args.sentences)
        if split == "train" and args.joined:
            records = [join(records[at : at + args.joined], " ") for at in range(0, len(records), args.joined)]
        if split != "test" or args.test:
            write_records(records, folder / f"{split}.jsonl", overwrite=True)
            flags += [f"--{split}_file", str(folder / f"{split}.jsonl")]
    recipe = parse_recipe(flags)
    if recipe.model.architecture != "mrc" and not any("-paper-" in flag for flag in flags):
        recipe.model.symmetric_relations = list(corpus.symmetric)
    began = time.perf_counter()
    splits = start(recipe)
    trainer = make_trainer(recipe, splits)
    if args.ablation:
        ABLATIONS[args.ablation](trainer.model)
    may_resume = bool(trainer.checkpoints.whole())
    finish(trainer, recipe, splits)
    tokenizer = trainer.processing_class
    return {
        "seed": seed,
        "fold": fold,
        "minutes": None if may_resume else round((time.perf_counter() - began) / 60, 1),
        "machine": describe_machine(),
        "config": head_config(trainer.model),
        "tokenizer_config": {key: tokenizer.init_kwargs[key] for key in ("descriptions", "window", "model_max_length")},
        "summary": trainer.summary,
    }


def read_result(path: Path, setup: dict[str, Any]) -> dict[str, Any]:
    result = json.loads(path.read_bytes()) if path.exists() else {"setup": setup, "runs": []}
    if result["setup"] != setup:
        raise ValueError(f"{path} holds runs of {result['setup']}. Choose another name, or delete it.")
    return result


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--corpus", choices=CORPORA, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[42])
    parser.add_argument("--folds", type=int, nargs="+", default=[0], help="of ADE, from 0 to 9")
    parser.add_argument("--sentences", type=int, help="train on a sample of this many")
    parser.add_argument("--joined", type=int, help="train on documents of this many sentences")
    parser.add_argument("--ablation", choices=ABLATIONS)
    parser.add_argument("--test", action="store_true", help="score the test split too: only for final settings")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the models are kept")
    ours = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_args(argv[:ours], argparse.Namespace(train=argv[ours + 1 :]))

    path = RESULTS / f"{args.name}.json"
    setup = {"corpus": args.corpus, "train": args.train, "test": args.test}
    setup |= {name: value for name in ("sentences", "joined", "ablation") if (value := getattr(args, name))}
    result = read_result(path, setup)
    for seed, fold in product(args.seeds, args.folds):
        if all((done["seed"], done["fold"]) != (seed, fold) for done in result["runs"]):
            finished = train_once(args, seed, fold)
            result = read_result(path, setup)  # another process may have added its seeds or folds
            result["runs"] = sorted([*result["runs"], finished], key=itemgetter("fold", "seed"))
            save(path, result)


if __name__ == "__main__":
    sys.exit(run(main, sys.argv[1:]))
