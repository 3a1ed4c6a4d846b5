"""The labels that an LLM is asked for, from a YAML or JSON file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.characters import excerpt
from hf_wordpair.modeling.records import Record, labels_in


class RelationType(NamedTuple):
    description: str
    heads: list[str]
    tails: list[str]


@dataclass
class Schema:
    entities: dict[str, str]  # each label's description
    relations: dict[str, RelationType]
    examples: list[Record]


def read_schema(path: Path, report: Report) -> Schema:
    report.add_inputs(path)
    try:
        content = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader)  # to YAML's other loaders, `NO` is a boolean
        _check_keys(content, ("entities", "relations", "examples"), "the schema")
        entities = {label: _text(each, label) for label, each in _by_label(content.get("entities")).items()}
        if not entities:
            raise ValueError("the schema needs `entities`, with a description for each label")
        relations = {
            label: _relation(label, each, entities) for label, each in _by_label(content.get("relations")).items()
        }
        examples = _examples(content.get("examples"), path, report)
        for used, known in zip(labels_in(examples), (set(entities), set(relations)), strict=True):
            if unknown := sorted(used - known):
                raise ValueError(f"the examples use {unknown}, which the schema does not list")
    except (yaml.YAMLError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
    return Schema(entities, relations, examples)


def _check_keys(value: Any, known: tuple[str, ...], what: str) -> None:
    if not isinstance(value, dict) or value.keys() - set(known):
        found = sorted(value.keys() - set(known)) if isinstance(value, dict) else value
        raise ValueError(f"{what} has the keys {', '.join(known)}, and not {excerpt(found)}")


def _by_label(value: Any) -> dict[str, Any]:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return dict.fromkeys(value, "")
    if value and not isinstance(value, dict):
        raise ValueError(f"expected a list of labels, or `label: description` lines, not {excerpt(value)}")
    return value or {}


def _text(value: Any, label: str) -> str:
    if isinstance(value, dict):
        _check_keys(value, ("description",), label)
        value = value.get("description", "")
    if not isinstance(value, str):
        raise ValueError(f"the description of {label} must be a text, not {excerpt(value)}")
    return value


def _relation(label: str, value: Any, entities: dict[str, str]) -> RelationType:
    fields = {"description": value} if isinstance(value, str) else value
    _check_keys(fields, ("description", "head", "tail"), f"the relation {label}")
    ends = [fields.get(end) or list(entities) for end in ("head", "tail")]
    heads, tails = ([each] if isinstance(each, str) else list(map(str, each)) for each in ends)
    if unknown := sorted({*heads, *tails} - entities.keys()):
        raise ValueError(f"the relation {label} joins {unknown}, which are not among the entities")
    return RelationType(_text(fields.get("description", ""), label), heads, tails)


def _examples(value: Any, path: Path, report: Report) -> list[Record]:
    if not value:
        return []
    if not isinstance(value, str | list):
        raise ValueError("`examples` is a list of labelled texts, or the name of a file of them")
    return read_records(path.parent / value if isinstance(value, str) else value, report=report)
