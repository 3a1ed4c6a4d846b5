"""`hf-wordpair check`: describe labelled data and what is wrong with it."""

import argparse
from pathlib import Path
from typing import Any

from hf_wordpair.data.inspection import describe, summarize
from hf_wordpair.formats import Report, open_output, read_records, read_splits
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments, reading_options
from hf_wordpair.formats.folders import split_named_by
from hf_wordpair.formats.sources import dataset_with_splits
from hf_wordpair.modeling.records import Record


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair check",
        description="Describe labelled data and what is wrong with it. Inputs whose names say train, dev or test "
        "are compared as those splits; otherwise the first input counts as the training split.",
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=f"{SOURCE_HELP}; or a dataset with all its splits")
    parser.add_argument("--short", action="store_true", help="only sizes and warnings, which is quicker")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    report = Report()
    splits = _read(args.inputs, reading_options(args) | {"report": report})
    report.log()
    with open_output() as output:
        print(summarize(splits) if args.short else describe(splits), file=output)


def _read(sources: list[str], options: dict[str, Any]) -> dict[str, list[Record]]:
    splits: dict[str, list[Record]] = {}
    for source in sources:
        if dataset := dataset_with_splits(source):
            found = read_splits(*dataset, **options)
        else:
            found = {_split_name(source): read_records(source, purpose="gold", **options)}
        for name, records in found.items():
            splits.setdefault(name, []).extend(records)
    return splits


def _split_name(source: str) -> str:
    path = Path(source)
    if path.suffix.lower() == ".ann":  # one document, and a shell lists them by the hundred
        path, source = path.parent, str(path.parent)
    return split_named_by(path.name) or source
