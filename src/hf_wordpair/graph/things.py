"""Which mentions are of one thing."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from hf_wordpair.metrics.keys import EntityKey, entity_keys
from hf_wordpair.modeling.records import Record

from .names import Name, is_defined_by, join_names, name_of, spelling_of

# For each alias, or each pair of a label and an alias, the name that it stands for.
Aliases = Mapping[Any, str]

_OPENING = re.compile(r"""\s*[(（]\s*["“']?""")
_NO_CONCEPT = ("", "-", "-1", "none", "nil", "null")


class Things:
    """Gives each mention of some records what stands for its thing.

    An alias decides first, then an entity's `concept`, then the full name that it has in its document.
    """

    def __init__(self, records: Sequence[Record], aliases: Aliases | None = None) -> None:
        self._aliases = {_alias_key(alias): spelling_of(name) for alias, name in (aliases or {}).items()}
        self._aliases = {_alias_key(name): name for name in self._aliases.values()} | self._aliases
        self.given_names: dict[Hashable, str] = {}
        self._records = records
        documents = defaultdict(list)
        for number, record in enumerate(records):
            documents[number if record.get("document") is None else str(record.get("document"))].append(number)
        self._joined: dict[int, dict[Name, tuple[Name, bool]]] = {}
        fuller, self._concepts = defaultdict(set), defaultdict(set)
        for numbers in documents.values():
            own = [records[number] for number in numbers]
            spellings: dict[Name, str] = {}
            mentions = [mention for record in own for mention in _mentions(record)]
            for _, name, spelling, _ in mentions:
                spellings.setdefault(name, spelling)
            joined = join_names(spellings, (pair for record in own for pair in _definitions(record)))
            self._joined |= dict.fromkeys(numbers, joined)
            for short, (full, is_whole) in joined.items():
                if is_whole:
                    fuller[short].add(full)
            for _, name, _, concept in mentions:
                if concept:
                    self._concepts[joined.get(name, (name,))[0]].add(concept)
        # `Norvia Labs` is `Norvia Labs Inc.` in other documents too, unless one has it as `Norvia Labs Ltd`.
        self._everywhere = {short: next(iter(fulls)) for short, fulls in fuller.items() if len(fulls) == 1}

    def in_record(self, number: int) -> Iterator[tuple[EntityKey, str, Hashable]]:
        """Yield each entity with its spelling and its thing, which starts with the thing's label."""
        for key, name, spelling, concept in _mentions(self._records[number]):
            local = self._joined[number].get(name, (name,))[0]
            full = self._everywhere.get(local, local)
            concepts = {concept} if concept else self._concepts.get(local) or self._concepts.get(full, set())
            thing: Hashable = full
            if given := next(filter(None, map(self._given, (name, local, full))), None):
                self.given_names[thing := name_of(full.label, given)] = given
            elif len(concepts) == 1:
                thing = (name.label, None, *concepts)
            yield key, spelling, thing

    def _given(self, name: Name) -> str | None:
        return self._aliases.get(name) or self._aliases.get(Name("", name.key))


def _alias_key(alias: Any) -> Name:
    label, spelling = ("", alias) if isinstance(alias, str) else alias
    return name_of(label, spelling_of(spelling))


def _mentions(record: Record) -> Iterator[tuple[EntityKey, Name, str, str]]:
    for key, entity in entity_keys(record).items():
        spelling, concept = spelling_of(record["text"][key.start : key.end]), str(entity.get("concept")).strip()
        yield key, name_of(key.label, spelling), spelling, "" if concept.casefold() in _NO_CONCEPT else concept


def _definitions(record: Record) -> Iterator[tuple[Name, Name]]:
    for (before, full, spelled_out, _), (after, short, letters, _) in pairwise(sorted(_mentions(record))):
        if _OPENING.fullmatch(record["text"], before.end, after.start) and is_defined_by(letters, spelled_out):
            yield short, full
