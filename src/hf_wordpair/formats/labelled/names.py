"""Formats that give names and no offsets: lists of triples, and GLiNER2's. The names are found in the text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import regex

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report
from hf_wordpair.tokenization.words import split_words

from .draft import UNTYPED_LABEL, Draft, DraftEntity, DraftRelation, Fields, as_objects, first_item, other_keys
from .shaped import find

KEYS = ("text", "triple_list")

Place = tuple[int, int]

_TEXT = "text|input|sentText|sentence"
_ENTITIES = "entities|entityMentions"
_TRIPLES = "triple_list|spo_list|triples|triplets|relationMentions|relation_list|relations"
_NAME, _TYPE = "text|name|mention|value|entity|0", "label|type|entity_type|1"
_HEAD, _TAIL = "subject|head|em1Text|h|0", "object.@value|object|tail|em2Text|t|2"
_HEAD_TYPE, _TAIL_TYPE = "subject_type|head_type", "object_type.@value|object_type|tail_type"
_RELATION = "predicate|relation|label|type|r|1"
_OFFSET_KEY = regex.compile(r"start|end|begin|from|offset|span|pos|idx|index|range|loc", regex.IGNORECASE)
_UNUSED = ("classifications", "json_structures")


def _answers(row: Fields) -> Fields:
    return row["output"] if isinstance(row.get("output"), dict) else row


def recognises(row: Fields) -> bool:
    if not isinstance(find(row, _TEXT), str):
        return False
    answers = _answers(row)
    entities, triples = find(answers, _ENTITIES), find(answers, _TRIPLES)
    if isinstance(entities, dict):
        return all(isinstance(names, list) and all(isinstance(n, str) for n in names) for names in entities.values())
    if entities:
        first = first_item(entities)
        has_offsets = isinstance(first, dict) and any(map(_OFFSET_KEY.search, first))
        is_named = all(isinstance(find(first, field), str) for field in (_NAME, _TYPE))
        return "entityMentions" in row or (
            is_named and not has_offsets and (isinstance(first, dict) or len(first) == 2)
        )
    if not triples:
        return triples is not None and "relations" not in row
    return isinstance(find(_unwrapped(first_item(as_objects(triples))), _HEAD), str)


def _unwrapped(triple: Any) -> Any:
    """GLiNER2 has `{"works_for": {"head": …, "tail": …}}`."""
    if isinstance(triple, dict) and len(triple) == 1 and isinstance(ends := next(iter(triple.values())), dict):
        return ends | {"predicate": next(iter(triple))}
    return triple


def _strings(item: Any, *fields: str) -> list[str]:
    values = [find(item, field) for field in fields]
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f"{excerpt(item)} needs {', '.join(field.partition('|')[0] for field in fields)} as strings")
    return values


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    text, answers = find(row, _TEXT), _answers(row)
    if text is None:
        raise KeyError("text")
    entities, listed = find(answers, _ENTITIES), find(answers, _TRIPLES)
    for key in _UNUSED:
        report.note(f"not used: GLiNER2's {key}", where, count=len(answers.get(key) or ()))
    if entities is None and listed is None:
        report.note(UNLABELLED, where)
        return
    if isinstance(entities, dict):
        entities = [(name, label) for label, names in entities.items() for name in names]
    labels: dict[str, dict[str, None]] = {}
    for name, label in (_strings(entity, _NAME, _TYPE) for entity in entities or ()):
        labels.setdefault(name, {})[label] = None
    triples = []
    for triple in map(_unwrapped, as_objects(listed) or ()):
        triples.append(_strings(triple, _HEAD, _TAIL, _RELATION))
        for name, type_field in zip(triples[-1][:2], (_HEAD_TYPE, _TAIL_TYPE), strict=True):
            labels.setdefault(name, {find(triple, type_field) or UNTYPED_LABEL: None})

    places = find_names(text, list(labels))
    spans = []
    for name, found in places.items():
        if not found:
            report.note("left out: names that are not in their text", where, name)
        elif len(found) > 1:
            report.note("kept: ambiguous names, as an entity at each place where they occur", where, name)
        spans += [DraftEntity([at], label, at, text[slice(*at)]) for at in found for label in labels[name]]
    links = []
    for head, tail, label in triples:
        if (pair := nearest_pair(places[head], places[tail])) is None:
            report.note("left out: relations of an entity that was left out", where, label)
            continue
        if len(places[head]) * len(places[tail]) > 1:
            report.note("kept: relations of an ambiguous name, between the nearest two places", where, (head, tail))
        links.append(DraftRelation(*pair, label))
    used = f"{_TEXT}|{_ENTITIES}|{_TRIPLES}|output".split("|")
    yield Draft(where, text, spans, links, other_keys(row, *used))


def find_names(text: str, names: Sequence[str]) -> dict[str, list[Place]]:
    """Return where each name stands as whole words, or failing that inside words, or in another case or spacing.

    A place inside a longer name counts only if the name has no other.
    """
    words = split_words(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}

    def whole(places: list[Place]) -> list[Place]:
        return [(start, end) for start, end in places if start in starts and end in ends]

    found = {}
    for name in names:
        exact = list(_occurrences(text, name.strip()))
        if not (places := whole(exact)) and name.strip():
            loose = r"\s*".join(regex.escape(name[start:end]) for start, end in split_words(name))
            places = whole([match.span() for match in regex.finditer(loose, text, regex.IGNORECASE)])
            places = places or [(start, end) for start, end in exact if start in starts or not name.isascii()]
        found[name] = places
    inside, reach = set(), -1
    for start, end in sorted({at for places in found.values() for at in places}, key=lambda at: (at[0], -at[1])):
        if end <= reach:
            inside.add((start, end))
        reach = max(reach, end)
    return {name: [at for at in places if at not in inside] or places for name, places in found.items()}


def _occurrences(text: str, name: str) -> Iterator[Place]:
    end = 0
    while name and (start := text.find(name, end)) >= 0:
        yield start, (end := start + len(name))


def nearest_pair(heads: Sequence[Place], tails: Sequence[Place]) -> tuple[Place, Place] | None:
    """Return the two places with least text between them, and two different ones if there are. `tails` is sorted."""
    pairs = []
    for head in heads:
        at = bisect_left(tails, head)
        pairs += [(head, tail) for tail in tails[max(at - 1, 0) : at + 2]]
    return min(pairs, key=lambda pair: (pair[0] == pair[1], max(pair)[0] - min(pair)[1]), default=None)
