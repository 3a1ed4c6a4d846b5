"""Measure the labelling loop, with gold standing in for the labeller. No test split is read.

    python benchmarks/labelling.py suggest --data DATA     # F1 against words labelled, beside random choice
    python benchmarks/labelling.py audit --data DATA       # how many corrupted labels are found

Results go to benchmarks/results/labelling/. Repeat a command to resume it.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any

from corpora import CORPORA
from few_labels import SCORED, divide
from measuring import RESULTS, Point, describe_machine, save

import hf_wordpair
from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.labelling.auditing import audit
from hf_wordpair.labelling.suggesting import suggest
from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.records import Record, keep_entities, labels_in
from hf_wordpair.training.folds import answer_out_of_fold
from hf_wordpair.training.recipes import parse_recipe
from hf_wordpair.training.stages import set_up_process

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FIRST, RANDOM_SIZES = 50, (100, 200, 400)
# Each round of suggestions labels up to this share of the words that random choice has at its largest size.
SUGGESTED_SHARES = (0.25, 0.6)
CORRUPTED_SHARE, AUDITED = 0.05, 500


def words(records: list[Record]) -> int:
    return sum(len(record["text"].split()) for record in records)


def trained(records: list[Record], corpus: str, seed: int) -> hf_wordpair.ExtractionTrainer:
    set_up_process(seed)
    symmetric = sorted(labels_in(records)[1].intersection(CORPORA[corpus].symmetric))
    model, tokenizer = hf_wordpair.build(ENCODER, records, symmetric_relations=symmetric)
    with tempfile.TemporaryDirectory() as scratch:
        args = hf_wordpair.ExtractionArguments(scratch, seed=seed, eval_strategy="no", save_strategy="no")
        trainer = hf_wordpair.ExtractionTrainer(model, args, processing_class=tokenizer, train_dataset=records)
        trainer.train()
    return trainer


class Simulation:
    def __init__(self, corpus: str, seed: int, data: Path) -> None:
        self.corpus, self.seed, parts = corpus, seed, divide(corpus, data)
        self.scored, self.pool = parts["scored"], parts["labelled"] + parts["raw"]
        random.Random(seed).shuffle(self.pool)

    def point(self, records: list[Record]) -> tuple[Point, hf_wordpair.ExtractionPipeline]:
        trainer = trained(records, self.corpus, self.seed)
        scores = trainer.score(self.scored)
        rates = {part: round(100 * scores[part]["micro"]["f1"], 1) for part in ("entities", "relations_strict")}
        return {"sentences": len(records), "words": words(records), **rates}, trainer.pipeline()

    def suggested(self, extract: hf_wordpair.ExtractionPipeline) -> Iterator[Point]:
        """`extract` has learned the first sentences."""
        chosen, gold = self.pool[:FIRST], {record["text"]: record for record in self.pool}
        for share in SUGGESTED_SHARES:
            budget = share * words(self.pool[: RANDOM_SIZES[-1]])
            for task in suggest(extract, self.pool, RANDOM_SIZES[-1], KnownTexts(chosen)):
                if words([*chosen, task]) <= budget:
                    chosen.append(gold[task["text"]])
            measured, extract = self.point(chosen)
            yield measured


def simulate(corpus: str, seed: int, data: Path) -> dict[str, Any]:
    simulation = Simulation(corpus, seed, data)
    first, extract = simulation.point(simulation.pool[:FIRST])
    return {
        "random": [first, *(simulation.point(simulation.pool[:size])[0] for size in RANDOM_SIZES)],
        "suggest": [first, *simulation.suggested(extract)],
    }


def corruptions(record: Record, types: list[str], symmetric: tuple[str, ...]) -> Iterator[tuple[str, int, Any]]:
    """Yield each way to spoil one label: its kind, the label's number, and what takes its place."""
    text = record["text"]
    for number, entity in enumerate(record["entities"]):
        yield "missed entity", number, None
        for label in types:
            if label != entity["label"]:
                yield "wrong type", number, {"label": label}
        if (end := text.find(" ", entity["end"] + 1)) > 0:
            yield "wrong edges", number, {"end": end}
    for number, relation in enumerate(record["relations"]):
        yield "missed relation", number, None
        if relation["label"] not in symmetric:
            yield "reversed relation", number, {"head": relation["tail"], "tail": relation["head"]}


def corrupt(records: list[Record], symmetric: tuple[str, ...], seed: int) -> tuple[list[Record], dict[Any, str]]:
    """Spoil one label in each of some records. Return them all, and the kind for each record's number and lost key."""
    generator, spoiled, lost = random.Random(seed), deepcopy(records), {}
    types = sorted(labels_in(records)[0])
    count = round(CORRUPTED_SHARE * sum(len(each["entities"]) + len(each["relations"]) for each in records))
    for at in generator.sample([at for at, each in enumerate(records) if each["entities"]], count):
        record = spoiled[at]
        ways = list(corruptions(record, types, symmetric))
        kind = generator.choice(sorted({way[0] for way in ways}))
        _, number, change = generator.choice([way for way in ways if way[0] == kind])
        part = "relations" if "relation" in kind else "entities"
        keys = relation_keys(record, symmetric) if part == "relations" else entity_keys(record)
        lost[at, next((key for key, item in keys.items() if item is record[part][number]), None)] = kind
        if change:
            record[part][number].update(change)
        elif part == "relations":
            del record[part][number]
        else:
            keep_entities(record, [other != number for other in range(len(record[part]))])
        for entity in record["entities"]:
            entity["text"] = record["text"][entity["start"] : entity["end"]]
    return spoiled, lost


def audited(corpus: str, seed: int, data: Path) -> dict[str, Any]:
    parts, symmetric = divide(corpus, data), CORPORA[corpus].symmetric
    records = [record | {"id": at} for at, record in enumerate((parts["labelled"] + parts["raw"])[:AUDITED])]
    spoiled, lost = corrupt(records, symmetric, seed)
    with tempfile.TemporaryDirectory() as scratch:
        flags = f"--train_file - --output_dir {scratch} --model_name_or_path {ENCODER} --folds 3 --seed {seed}".split()
        flags += ["--symmetric_relations", *symmetric] if symmetric else []
        gold, predicted = answer_out_of_fold(parse_recipe(flags), spoiled)
    findings = audit(gold, predicted, symmetric)
    hits = [lost.get((gold[each.number]["id"], each.proposed)) for each in findings]
    kinds = sorted(set(lost.values()))
    return {
        "sentences": len(records),
        "corrupted": {kind: list(lost.values()).count(kind) for kind in kinds},
        "found": {kind: hits[: len(lost)].count(kind) for kind in kinds},
        "ranked": [[round(each.score, 2), each.kind, bool(hit)] for each, hit in zip(findings, hits, strict=True)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["suggest", "audit"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--corpora", choices=SCORED, nargs="+", default=list(SCORED))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    args = parser.parse_args()
    for seed, corpus in product(args.seeds, args.corpora):
        if not (path := RESULTS / "labelling" / f"{args.what}-{corpus}-{seed}.json").exists():
            result = (simulate if args.what == "suggest" else audited)(corpus, seed, args.data)
            print(json.dumps({key: value for key, value in result.items() if key != "ranked"}), flush=True)
            save(path, {"corpus": corpus, "seed": seed, "machine": describe_machine(), **result})


if __name__ == "__main__":
    main()
