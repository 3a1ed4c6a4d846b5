"""Read records from files, folders, datasets and lists."""

import os
from collections.abc import Sequence
from typing import Any, get_args

from hf_wordpair.modeling.records import Record

from .drafting import Drafter, Purpose
from .files import DEFAULT_ENCODING, check_encoding
from .labelled.answers import choose_answers, merge_pairs, to_records
from .labelled.label_map import LabelMap
from .labelled.provenance import confirm
from .labelled.registry import FORMATS
from .labelled.units import OFFSET_UNITS
from .report import Report
from .sources import Source, split_sources


class NothingLabelledError(ValueError):
    """The data was read, and held no labelled text."""


def read_records(
    *sources: Source,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    offset_unit: str | None = None,
    keep_empty: bool = False,
    confirmed: bool = False,
    label_map: LabelMap | None = None,
    tag_columns: Sequence[str] = (),
    purpose: Purpose = "any",
    report: Report | None = None,
) -> list[Record]:
    """Return the labelled texts of the sources, in order, as checked records.

    Args:
        sources: Files, folders, `"dataset:NAME:SPLIT"` names, `datasets.Dataset` objects or lists of dicts.
        format: One of `FORMATS`. By default it is recognised from the data.
        encoding: That of text files.
        offset_unit: What character offsets count, where neither the file nor its words show that.
        keep_empty: Take texts with no entity as labelled, where the tool does not say whether they are.
        confirmed: Take pre-labels as labels that a person has checked.
        label_map: A new name for each of some labels, or None to drop it.
        tag_columns: The names, or the numbers from 1, of the columns that hold the gold tags.
        purpose: Which files of a folder are read. `"gold"` passes over a model's predictions. `"training"` also keeps
            out held-out data: files named as such, and those already read under the same `report`. `"any"` reads
            predictions only where there is nothing else, and `"predictions"` reads gold only then.
        report: Receives what was repaired or left out. By default that is logged.

    >>> read_records([{"tokens": ["Oslo", "grew"], "ner_tags": ["B-LOC", "O"]}])
    [{'text': 'Oslo grew', 'entities': [{'start': 0, 'end': 4, 'label': 'LOC', 'text': 'Oslo'}], 'relations': []}]
    """
    for value, choices in ((format, FORMATS), (offset_unit, OFFSET_UNITS), (purpose, get_args(Purpose))):
        if value is not None and value not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    findings = report or Report()
    findings.asked_labels.update(label_map or ())
    drafter = Drafter(format, check_encoding(encoding), offset_unit, tag_columns, purpose, findings)
    drafts = []
    for draft in choose_answers((draft for source in sources for draft in drafter.parse(source)), findings):
        if draft.looks_unlabelled and not keep_empty:
            finding = "left out: texts with no entity, which may be unlabelled (--keep_empty keeps them)"
            findings.note(finding, draft.where)
        else:
            drafts.append(draft)
    records = []
    for record, where in to_records(merge_pairs(drafts, findings), label_map or {}, findings):
        if confirmed:
            confirm(record)
        findings.add_place(record, where)
        records.append(record)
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

    >>> list(read_splits("conll04/"))
    ['train', 'validation', 'test']
    """
    findings = options.get("report") or Report()
    splits = split_sources(str(dataset_name), config_name, findings)
    records = {}
    for name, sources in splits.items():
        chosen: dict[str, Any] = {"purpose": "training" if name == "train" else "gold", **options, "report": findings}
        try:
            records[name] = read_records(*sources, **chosen)
        except NothingLabelledError:
            findings.note("left out: splits with no labelled text", str(dataset_name), name)
    if not records:
        raise NothingLabelledError(f"{dataset_name}: found no labelled text\n{findings}")
    if options.get("report") is None:
        findings.log()
    return records
