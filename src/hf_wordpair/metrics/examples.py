"""The commonest kinds of error, each with examples. They quote the texts, and so are never saved with a score."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from hf_wordpair.formats.characters import excerpt, one_line
from hf_wordpair.modeling.records import Record

from .keys import EntityKey, RelationKey, entity_keys, relation_keys
from .matching import ENTITY_MISTAKES, RELATION_MISTAKES, Match, match

EXAMPLES_SHOWN = 2
CONTEXT_CHARACTERS = 25

_WORDING = {
    "missed": "{gold} missed",
    "spurious": "{predicted} where there is none",
    "wrong_label": "{gold} taken for {predicted}",
    "wrong_boundary": "{gold} with other edges",
    "wrong_entity_label": "{gold} with an end of another type",
    "reversed": "{gold} reversed",
}


@dataclass
class Confusion:
    name: str
    count: int = 0
    examples: list[str] = field(default_factory=list)


def confusions(gold: Iterable[Record], predicted: Iterable[Record], symmetric: Collection[str] = ()) -> list[Confusion]:
    """Return each kind of error for each label, commonest first."""
    found: dict[str, Confusion] = {}
    for truth, guess in zip(gold, predicted, strict=True):
        for verdict, gold_key, predicted_key in mistakes(truth, guess, symmetric):
            labels = {"gold": gold_key and gold_key.label, "predicted": predicted_key and predicted_key.label}
            name = _WORDING[verdict].format(**labels)
            confusion = found.setdefault(name, Confusion(name))
            confusion.count += 1
            if len(confusion.examples) < EXAMPLES_SHOWN:
                edges = f"{words_of(truth, predicted_key)} for " if verdict == "wrong_boundary" else ""
                confusion.examples.append(edges + quote(truth, gold_key or predicted_key, with_label=False))
    return sorted(found.values(), key=lambda confusion: (-confusion.count, confusion.name))


def mistakes(gold: Record, predicted: Record, symmetric: Collection[str] = ()) -> list[Match[Any]]:
    matches: list[Match[Any]] = [
        *match(entity_keys(gold), entity_keys(predicted), ENTITY_MISTAKES),
        *match(relation_keys(gold, symmetric), relation_keys(predicted, symmetric), RELATION_MISTAKES),
    ]
    return [each for each in matches if each.verdict != "correct"]


def words_of(record: Record, key: Any) -> str:
    return " -> ".join(excerpt(record["text"][start:end], 40) for start, end in key.spans)


def quote(record: Record, key: EntityKey | RelationKey | Any, with_label: bool = True) -> str:
    """Return an item's words, with those around an entity and the record's id."""
    parts = [key.label] * with_label + [words_of(record, key)]
    if isinstance(key, EntityKey):
        around = record["text"][max(key.start - CONTEXT_CHARACTERS, 0) : key.end + CONTEXT_CHARACTERS]
        parts.append(f"in {excerpt(one_line(around), 100)}")
    return " ".join(parts + ([f"(id {record['id']})"] if "id" in record else []))
