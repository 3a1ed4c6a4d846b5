"""How often the 95% intervals hold the true score, on samples of real predictions.

    python benchmarks/intervals.py RUNS/minilm RUNS/minilm-0.3.0

Each folder is one of `few_labels.py`. A sample is drawn with replacement from a corpus's scored sentences, whose own
score is thus the truth. The gain is that of the first folder's model over the second's.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from corpora import CORPORA
from few_labels import SCORED
from measuring import Row, save_rows

import hf_wordpair
from hf_wordpair.metrics import compare

SIZES, SAMPLES = (30, 100), 200
PARTS = ("entities", "relations_strict")


def rows(first: Path, second: Path) -> Iterator[Row]:
    for corpus in SCORED:
        runs, symmetric = [folder / f"{corpus}-1" for folder in (second, first)], CORPORA[corpus].symmetric
        gold = [{**each, "document": None} for each in hf_wordpair.read_records(runs[0] / "scored.jsonl")]
        sides = [gold, *(hf_wordpair.load(run / "model")(gold) for run in runs)]
        truth, generator = compare(*sides, symmetric), random.Random(0)
        for size in SIZES:
            draws = (generator.choices(range(len(gold)), k=size) for _ in range(SAMPLES))
            samples = [compare(*([side[at] for at in draw] for side in sides), symmetric) for draw in draws]
            cells: dict[str, list[str]] = {"F1 is covered": [], "Half its width": [], "A gain is covered": []}
            for part in PARTS:
                scores, gains = (
                    [each[part]["second"]["intervals"]["f1"] for each in samples],
                    [each[part]["interval"] for each in samples],
                )
                shares = (
                    sum(low <= truth[part]["second"]["f1"] <= high for low, high in scores),
                    sum(high - low for low, high in scores) / 2,
                    sum(low <= truth[part]["gain"] <= high for low, high in gains),
                )
                for column, share in zip(cells.values(), shares, strict=True):
                    column.append(f"{100 * share / SAMPLES:.0f}")
            yield {
                "Corpus": CORPORA[corpus].title,
                "Sentences": size,
                **{name: " / ".join(each) for name, each in cells.items()},
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs=2)
    save_rows("intervals", rows(*parser.parse_args().folders))
