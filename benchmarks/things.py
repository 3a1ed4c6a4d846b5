"""How well the graph tells which of a document's gold mentions are one thing, on Re-DocRED's validation documents.

    python benchmarks/things.py --data DATA

The rules were tuned on the even documents, which `--tuning` scores. The odd ones are reported.
"""

import argparse
import json
from collections.abc import Hashable, Iterator
from itertools import accumulate, combinations
from pathlib import Path
from typing import Any

from measuring import Row, save_rows

from hf_wordpair.graph.things import Things


def mentions(document: dict[str, Any]) -> tuple[Any, dict[tuple[int, int, str], int]]:
    """Return the record, and each mention's thing."""
    tokens = [token for sentence in document["sents"] for token in sentence]
    firsts, starts = [0, *accumulate(map(len, document["sents"]))], [0, *accumulate(len(each) + 1 for each in tokens)]
    gold = {}
    for thing, listed in enumerate(document["vertexSet"]):
        for mention in listed:
            start, end = (starts[firsts[mention["sent_id"]] + at] for at in mention["pos"])
            gold[start, end - 1, mention["type"]] = thing
    entities = [{"start": start, "end": end, "label": label} for start, end, label in sorted(gold)]
    return {"text": " ".join(tokens), "entities": entities, "relations": []}, gold


def pairs(things: dict[Any, Hashable]) -> set[tuple[Any, Any]]:
    return {(one, other) for one, other in combinations(sorted(things), 2) if things[one] == things[other]}


def rows(documents: list[dict[str, Any]]) -> Iterator[Row]:
    counts = {"Exact match": [0, 0], "The graph": [0, 0]}
    total = 0
    for record, gold in map(mentions, documents):
        found, truth = list(Things([record]).in_record(0)), pairs(gold)
        total += len(truth)
        exact = pairs({tuple(key): (key.label, spelling.casefold()) for key, spelling, _ in found})
        for name, joined in zip(counts, (exact, pairs({tuple(key): thing for key, _, thing in found})), strict=True):
            counts[name][0] += len(joined & truth)
            counts[name][1] += len(joined)
    missed = total - counts["Exact match"][0]
    for name, (right, joined) in counts.items():
        gained = (right - counts["Exact match"][0]) / missed
        rates = {"Precision": right / joined, "Recall": right / total, "Of the pairs that exact match misses": gained}
        yield {"Mentions are joined by": name, **{column: f"{rate:.1%}" for column, rate in rates.items()}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--tuning", action="store_true")
    args = parser.parse_args()
    listed = json.loads(next((args.data / "redocred").glob("*.json")).read_bytes())
    print(*rows(listed[::2]), sep="\n") if args.tuning else save_rows("things", rows(listed[1::2]))
