"""Read records from files, folders, datasets and lists."""

import os
from typing import Any

from hf_wordpair.modeling.records import Record

from .labelled.offsets import OFFSET_UNITS
from .labelled.registry import FORMATS
from .labelled.validation import choose_answers, to_record
from .report import Report
from .sources import Source, parse_source, split_sources


class NothingLabelledError(ValueError):
    """The data was read, and held no labelled text."""


def read_records(
    *sources: Source,
    format: str | None = None,
    offset_unit: str | None = None,
    keep_empty: bool = False,
    report: Report | None = None,
) -> list[Record]:
    """Return the labelled texts of the sources, in order, as checked records.

    Args:
        sources: Files, folders, `"dataset:NAME:SPLIT"` names, `datasets.Dataset` objects or lists of dicts.
        format: One of `FORMATS`. By default it is recognised from the data.
        offset_unit: What character offsets count, where the file does not store each span's text.
        keep_empty: Take brat and doccano texts with no entity as labelled. Those tools do not say whether they are.
        report: Receives what was repaired or left out. By default that is logged.

    >>> read_records([{"tokens": ["Oslo", "grew"], "ner_tags": ["B-LOC", "O"]}])
    [{'text': 'Oslo grew', 'entities': [{'start': 0, 'end': 4, 'label': 'LOC', 'text': 'Oslo'}], 'relations': []}]
    """
    for value, choices in ((format, FORMATS), (offset_unit, OFFSET_UNITS)):
        if value is not None and value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    findings = report or Report()
    records: list[Record] = []
    for source in sources:
        for draft in choose_answers(parse_source(source, format, findings), findings):
            if draft.looks_unlabelled and not keep_empty:
                finding = "left out: texts with no entity, which may be unlabelled (--keep_empty keeps them)"
                findings.note(finding, draft.where)
            else:
                records.append(to_record(draft, offset_unit, findings))
    paths = [str(source) for source in sources if isinstance(source, str | os.PathLike)]
    if not records and (paths or findings.counts):
        raise NothingLabelledError(f"{', '.join(paths) or 'the data'}: found no labelled text\n{findings}".strip())
    if report is None:
        findings.log()
    return records


def read_splits(
    dataset_name: str | os.PathLike[str], config_name: str | None = None, **options: Any
) -> dict[str, list[Record]]:
    """Return each split of a dataset on the Hub, one saved with `save_to_disk`, or a folder of data files.

    Splits are named train, validation and test where their names allow. `options` are those of `read_records`.
    """
    findings = options.get("report") or Report()
    splits = split_sources(str(dataset_name), config_name, findings)
    shared: dict[str, Any] = options | {"report": findings}
    records = {}
    for name, sources in splits.items():
        try:
            records[name] = read_records(*sources, **shared)
        except NothingLabelledError:
            findings.note("left out: splits with no labelled text", str(dataset_name), name)
    if not records:
        raise NothingLabelledError(f"{dataset_name}: found no labelled text\n{findings}")
    if options.get("report") is None:
        findings.log()
    return records
