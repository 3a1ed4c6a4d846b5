"""`--rename` and `--drop` around a model: for the entities that it is given, and for what it finds."""

from typing import Any

from hf_wordpair.formats.labelled.draft import Fields
from hf_wordpair.formats.labelled.label_map import LabelMap, after_remembered, unapplied
from hf_wordpair.formats.labelled.validation import relabelled
from hf_wordpair.modeling.decoding import check_labels
from hf_wordpair.modeling.records import Record

from .chunks import Extract


def with_label_map(extract: Any, asked: LabelMap) -> Extract:
    config, is_given = extract.model.config, extract.defaults.get("given_entities")
    for_given = after_remembered(asked, config.label_map) if is_given else {}
    for_found = unapplied(asked, config.label_map)
    if is_given:
        for_found = {old: new for old, new in for_found.items() if old in config.relation_labels}
    check_labels(config, for_found)

    def changed(row: Fields) -> Fields:
        entities = row.get("entities")
        if not isinstance(entities, list) or not all(isinstance(each, dict) and "label" in each for each in entities):
            return row  # the pipeline says what is wrong
        labels = [for_given.get(str(entity["label"]), entity["label"]) for entity in entities]
        return row | {"entities": [each | {"label": new} for each, new in zip(entities, labels, strict=True) if new]}

    def run(rows: list[Fields]) -> list[Record]:
        records = extract(list(map(changed, rows)) if for_given else rows)
        return [relabelled(record, for_found) for record in records] if for_found else records

    return run if for_given or for_found else extract
