"""Formats that give names and no offsets: lists of triples, and GLiNER2's. The names are found in the text."""

import re
from collections.abc import Iterator
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import UNTYPED_LABEL, Draft, DraftEntity, DraftRelation, Fields, as_objects, first_item, other_keys, piece
from .lookup import find
from .name_finding import AMBIGUOUS_RELATIONS, Place, find_names, nearest_pair

KEYS = ("text", "triple_list")


_TEXT = "text|input|sentText|sentence"
_ANSWERS = "output|schema"
_ENTITIES = "entities|entityMentions|entity_list"
_TRIPLES = "triple_list|spo_list|triples|triplets|relationMentions|relation_list|relation_extraction|relations"
_NAME, _TYPE = "text|name|mention|value|entity|0", "label|type|entity_type|1"
_HEAD, _TAIL = "subject|head|em1Text|h|0", "object.@value|object|tail|em2Text|t|2"
_HEAD_TYPE, _TAIL_TYPE = "subject_type|head_type", "object_type.@value|object_type|tail_type"
_RELATION = "predicate|relation|label|type|r|1"
_OFFSET_KEY = re.compile(r"start|end|begin|from|offset|span|pos|idx|index|range|loc", re.IGNORECASE)
_UNUSED = ("classifications", "json_structures")


def _answers(row: Fields) -> Fields:
    return answers if isinstance(answers := find(row, _ANSWERS), dict) else row


def recognises(row: Fields) -> bool:
    if not isinstance(find(row, _TEXT), str):
        return False
    answers = _answers(row)
    entities, triples = find(answers, _ENTITIES), find(answers, _TRIPLES)
    if isinstance(entities, dict):
        return all(isinstance(names, list) and all(map(_name_of, names)) for names in entities.values())
    if entities:
        first = first_item(entities)
        has_offsets = isinstance(first, dict) and any(map(_OFFSET_KEY.search, first))
        is_named = all(isinstance(find(first, field), str) for field in (_NAME, _TYPE))
        return "entityMentions" in row or (
            is_named and not has_offsets and (isinstance(first, dict) or len(first) == 2)
        )
    if not isinstance(triples, list | dict) or not triples:
        return triples == [] and "relations" not in row
    return answers is not row or isinstance(find(first_item(_triples(triples)), _HEAD), str)


def _name_of(entity: Any) -> str | None:
    name = entity.get("text") if isinstance(entity, dict) else entity
    return name if isinstance(name, str) else None


def _triples(listed: Any) -> list[Any]:
    """GLiNER2 learns from `[{"leads": {"head": …, "tail": …}}]`, and answers `{"leads": [[head, tail]]}`."""
    if isinstance(listed, dict) and all(
        each == [] or isinstance(first_item(each), list | tuple) for each in listed.values()
    ):
        return [(find(pair, "0"), label, find(pair, "1")) for label, pairs in listed.items() for pair in pairs]
    triples = []
    for triple in as_objects(listed) or ():
        if isinstance(triple, dict) and len(triple) == 1 and isinstance(ends := next(iter(triple.values())), dict):
            names = [ends["head"], ends["tail"]] if {"head", "tail"} <= ends.keys() else list(ends.values())
            triple = (_name_of(names[0]), *triple, _name_of(names[1])) if len(names) == 2 else triple
        triples.append(triple)
    return triples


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
    stated: dict[str, list[Place]] = {}
    if isinstance(entities, dict):
        given = [(name, label) for label, names in entities.items() for name in names]
        entities = [(_name_of(name), label) for name, label in given]
        for span in (name for name, _ in given if isinstance(name, dict) and "start" in name):
            stated.setdefault(span["text"], []).extend(piece(span["start"], span["end"]))
    labels: dict[str, dict[str, None]] = {}
    for name, label in (_strings(entity, _NAME, _TYPE) for entity in entities or ()):
        labels.setdefault(name, {})[label] = None
    triples = []
    for triple in _triples(listed):
        if isinstance(triple, dict) and len(triple) == 1:
            report.note("not used: relations that do not have two ends", where, *triple)
            continue
        triples.append(_strings(triple, _HEAD, _TAIL, _RELATION))
        for name, type_field in zip(triples[-1][:2], (_HEAD_TYPE, _TAIL_TYPE), strict=True):
            labels.setdefault(name, {find(triple, type_field) or UNTYPED_LABEL: None})

    places = find_names(text, list(labels)) | {name: sorted(found) for name, found in stated.items()}
    spans = []
    for name, found in places.items():
        if not found:
            report.note("left out: names that are not in their text", where, name)
        elif len(found) > 1 and name not in stated:
            report.note("kept: ambiguous names, as an entity at each place where they occur", where, name)
        spans += [
            DraftEntity([at], label, at, name if name in stated else text[slice(*at)])
            for at in found
            for label in labels[name]
        ]
    links = []
    for head, tail, label in dict.fromkeys(map(tuple, triples)):
        if (pair := nearest_pair(places[head], places[tail])) is None:
            report.note("left out: relations of an entity that was left out", where, label)
            continue
        if len(places[head]) * len(places[tail]) > 1:
            report.note(AMBIGUOUS_RELATIONS, where, (head, tail))
        links.append(DraftRelation(*pair, label))
    used = f"{_TEXT}|{_ENTITIES}|{_TRIPLES}|{_ANSWERS}".split("|")
    yield Draft(where, text, spans, links, other_keys(row, *used))
