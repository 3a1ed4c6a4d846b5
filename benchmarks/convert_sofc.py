"""Convert the SOFC-Exp corpus (Friedrich et al. 2020) from its stand-off tables to records.

    python benchmarks/convert_sofc.py CORPUS_FOLDER OUTPUT_FOLDER

Writes train.jsonl, dev.jsonl and test.jsonl with the experiment sentences, the only ones that are fully labelled.
"""

import argparse
import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_wordpair.cli import run
from hf_wordpair.formats import read_records, write_records
from hf_wordpair.formats.labelled.tagging import tagged_runs
from hf_wordpair.modeling.records import Record


def read_table(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.reader(file, delimiter="\t") if row]


def experiment_sentences(corpus: Path, article: str) -> Iterator[dict[str, Any]]:
    text = (corpus / "texts" / f"{article}.txt").read_text(encoding="utf-8")
    tokens = defaultdict(list)
    for sentence, _, start, end, tag, *_ in read_table(corpus / f"annotations/entity_types_and_slots/{article}.csv"):
        tokens[sentence].append((int(start), int(end), tag))
    for sentence, is_experiment, start, end in read_table(corpus / f"annotations/sentences/{article}.csv"):
        if is_experiment == "1":
            starts, ends, tags = zip(*tokens[sentence], strict=True)
            entities = [
                {"start": starts[first], "end": ends[last - 1], "label": label}
                for first, last, label in tagged_runs(tags)
            ]
            sentence_text = text[int(start) : int(end)]
            yield {"id": f"{article}:{sentence}", "text": sentence_text, "entities": entities, "document": article}


def read_corpus(corpus: Path) -> dict[str, list[Record]]:
    header, *articles = read_table(corpus / "SOFC-Exp-Metadata.csv")
    splits: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for article in articles:
        splits[article[header.index("set")]] += experiment_sentences(corpus, article[header.index("name")])
    return {split: read_records(rows, offset_unit="codepoints") for split, rows in splits.items()}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the folder with SOFC-Exp-Metadata.csv")
    parser.add_argument("output", type=Path, help="the folder to write to")
    parser.add_argument("--overwrite", action="store_true", help="replace the files if they exist")
    args = parser.parse_args(argv)

    for split, records in read_corpus(args.corpus).items():
        write_records(records, args.output / f"{split}.jsonl", overwrite=args.overwrite)


if __name__ == "__main__":
    sys.exit(run(main, sys.argv[1:]))
