"""What long documents cost in time, and whether scores mean what they say.

python benchmarks/documents.py {scaling,calibration} MODEL --data DATA
"""

import argparse
import random
import resource
import string
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from corpora import CORPORA
from measuring import Row, best_time, save_rows

import hf_wordpair
from hf_wordpair.metrics.keys import entity_keys, relation_keys
from hf_wordpair.modeling.records import Record

Extract = Callable[..., Any]


def join(sentences: list[Record], separator: str) -> Record:
    document: Record = {"text": "", "entities": [], "relations": []}
    for sentence in sentences:
        at, count = len(document["text"]), len(document["entities"])
        document["entities"] += [{**e, "start": e["start"] + at, "end": e["end"] + at} for e in sentence["entities"]]
        document["relations"] += [
            {**r, "head": r["head"] + count, "tail": r["tail"] + count} for r in sentence["relations"]
        ]
        document["text"] += sentence["text"] + separator
    return document


def scaling(extract: Extract, data: Path) -> Iterator[Row]:
    articles = [path.read_text(encoding="utf-8") for path in sorted(data.glob("sofc/texts/*.txt"))]
    whole = "\n\n".join(articles)
    unbroken = "".join(random.Random(0).choices(string.ascii_lowercase, k=1_000_000))
    extract(whole[:2000])
    for name, texts in (
        ("One document", [whole[:30_000]]),
        ("One document, ten times as long", [whole[:300_000]]),
        (f"All {len(articles)} SOFC articles", articles),
        ("Random letters, with no space or stop", [unbroken]),
    ):
        seconds = best_time(lambda texts=texts: extract(texts), 1)[0]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        characters = f"{sum(map(len, texts)):,}"
        yield {"Input": name, "Characters": characters, "Seconds": round(seconds, 1), "Peak memory so far, MiB": peak}


def calibration(extract: Extract, data: Path) -> Iterator[Row]:
    gold = CORPORA["conll04"].read(data, 0)["test"]
    answers: dict[str, list[tuple[float, bool]]] = {"entities": [], "relations": []}
    for truth, found in zip(gold, extract(gold), strict=True):
        for part, keys in (("entities", entity_keys), ("relations", relation_keys)):
            right = keys(truth)
            answers[part] += [(answer["score"], key in right) for key, answer in keys(found).items()]
    for low, high in ((0.5, 0.7), (0.7, 0.9), (0.9, 1.0)):
        row = {"Score": f"{low} to {high}"}
        for part, scored in answers.items():
            verdicts = [is_right for value, is_right in scored if low < value <= high]
            row[f"{part.capitalize()} that are right"] = (
                f"{sum(verdicts) / max(len(verdicts), 1):.0%} of {len(verdicts)}"
            )
        yield row


def main() -> None:
    jobs = {job.__name__: job for job in (scaling, calibration)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    args = parser.parse_args()
    save_rows(args.job, jobs[args.job](hf_wordpair.load(args.model), args.data))


if __name__ == "__main__":
    main()
