"""`hf-wordpair check`: describe labelled data and what is wrong with it."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from hf_wordpair.data.inspection import as_json, describe, summarize
from hf_wordpair.formats import Report, open_output, read_records, read_splits
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments, reading_options
from hf_wordpair.formats.folders import split_named_by
from hf_wordpair.formats.sources import dataset_with_splits
from hf_wordpair.modeling.records import Record


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair check",
        description="Describe labelled data and what is wrong with it. Inputs whose names say train, dev or test "
        "are compared as those splits; all others are read together, as `train` reads them.",
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=f"{SOURCE_HELP}; or a dataset with all its splits")
    parser.add_argument("--short", action="store_true", help="only sizes and warnings, which is quicker")
    parser.add_argument("--json", action="store_true", help="print the counts and all findings, each with every place")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    report = Report(lists_all=args.json)
    splits = _read(args.inputs, reading_options(args) | {"report": report})
    with open_output() as output:
        if args.json:
            report.note_unmatched_labels()
            print(json.dumps(as_json(splits, report), indent=2), file=output)
        else:
            report.log()
            print((summarize if args.short else describe)(splits, report), file=output)


def _read(sources: list[str], options: dict[str, Any]) -> dict[str, list[Record]]:
    splits: dict[str, list[Record]] = {}
    batches: defaultdict[str | None, list[str]] = defaultdict(list)
    for source in sources:
        if dataset := dataset_with_splits(source):
            for name, records in read_splits(*dataset, **options).items():
                splits.setdefault(name, []).extend(records)
        else:
            batches[_split_name(source)].append(source)
    for split, batch in batches.items():
        name = split or (batch[0] if len(batch) == 1 else f"{len(batch):,} inputs")
        splits.setdefault(name, []).extend(read_records(*batch, purpose="gold", **options))
    return splits


def _split_name(source: str) -> str | None:
    path = Path(source)
    # A brat file is one document, whose name says what it is about.
    return split_named_by((path.parent if path.suffix.lower() == ".ann" else path).name)
