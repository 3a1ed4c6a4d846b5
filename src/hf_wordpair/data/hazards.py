"""What in labelled data will hurt a model trained on it, and where."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple
from unicodedata import normalize

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Entity, Record

from .habits import overlapped, relation_ends, usual_ends, usual_overlaps
from .known_texts import text_key

Splits = Mapping[str, Sequence[Record]]
Kind = Literal["entities", "relations"]
Placed = Sequence[tuple[str, Record]]

KINDS: dict[Kind, str] = {"entities": "entity", "relations": "relation"}
RARE_BELOW = 10
LABELS_LISTED = 8
# An entity is an outlier with this many words, and this many times as many as nine in ten of its label have.
OUTLIER_WORDS, OUTLIER_FACTOR = 8, 3


class DataWarning(NamedTuple):
    message: str
    examples: Sequence[str] = ()  # each starts with its place


def label_counts(records: Sequence[Record], kind: Kind) -> Counter[str]:
    return Counter(item["label"] for record in records for item in record[kind])


def find_warnings(splits: Splits, report: Report) -> list[DataWarning]:
    """The `report` knows where each record was read."""
    placed = {
        name: [(report.place_of(record, index), record) for index, record in enumerate(records)]
        for name, records in splits.items()
    }
    training = "train" if "train" in splits else next(iter(splits), "")
    every = [each for records in placed.values() for each in records]
    with_examples = [
        *_shared_texts(placed),
        *(_conflicts(records, name) for name, records in placed.items()),
        *_slips(placed.get(training, ())),
        _long_entities(every),
        _strings_with_several_labels(every),
    ]
    counted = [DataWarning(f"{len(found):,} {message}", found) for message, found in with_examples if found]
    return [*map(DataWarning, _label_warnings(splits, training)), *counted]


def _listing(counts: Mapping[str, int]) -> str:
    listed = [f"{excerpt(label)} ({count:,})" for label, count in sorted(counts.items())]
    more = f" and {len(listed) - LABELS_LISTED} more" if len(listed) > LABELS_LISTED else ""
    return ", ".join(listed[:LABELS_LISTED]) + more


def _label_warnings(splits: Splits, training: str) -> Iterator[str]:
    for kind, noun in KINDS.items():
        counts = {name: label_counts(records, kind) for name, records in splits.items()}
        spellings: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for label, count in sum(counts.values(), Counter()).items():
            spellings[re.sub(r"[\s_-]", "", normalize("NFKC", label).casefold())][label] = count
        for variants in spellings.values():
            if len(variants) > 1:
                apart = f"{noun} labels that differ only in case or spacing are learned apart"
                yield f"{apart}: {_listing(variants)}; --rename merges them"
        known = counts.get(training, Counter())
        if rare := {label: count for label, count in known.items() if count < RARE_BELOW}:
            yield f"rare {noun} labels, with fewer than {RARE_BELOW} examples in {training}: {_listing(rare)}"
        for name, found in counts.items():
            if unseen := {label: count for label, count in found.items() if label not in known}:
                yield f"{noun} labels in {name} that are missing from {training} cannot be learned: {_listing(unseen)}"


def _words(record: Record, entity: Entity) -> str:
    return record["text"][entity["start"] : entity["end"]]


def _shown(record: Record, entity: Entity) -> str:
    return f"{entity['label']} {excerpt(_words(record, entity))} at {entity['start']}"


def _answer(record: Record) -> set[str]:
    entities = [_shown(record, entity) for entity in record["entities"]]
    relations = (f"{entities[each['head']]} {each['label']} {entities[each['tail']]}" for each in record["relations"])
    return {*entities, *relations}


def _shared_texts(placed: Mapping[str, Placed]) -> Iterator[DataWarning]:
    texts = {name: {text_key(each[1]): each for each in records} for name, records in placed.items()}
    for first, second in combinations(texts, 2):
        shared = [
            f"{where}: {excerpt(record['text'])}, as at {texts[first][key][0]}"
            for key, (where, record) in texts[second].items()
            if key and key in texts[first]
        ]
        yield DataWarning(f"text(s) are in both {first} and {second}, which flatters the score", shared)


def _conflicts(placed: Placed, name: str) -> DataWarning:
    firsts: dict[str, tuple[str, Record]] = {}
    conflicts: dict[str, str] = {}
    for where, record in placed:
        first_where, first = firsts.setdefault(record["text"], (where, record))
        if first is not record and (earlier := _answer(first)) != (later := _answer(record)):
            sides = (("has", later - earlier), ("lacks", earlier - later))
            difference = " and ".join(f"{verb} {', '.join(sorted(items))}" for verb, items in sides if items)
            conflicts.setdefault(record["text"], f"{where}: {difference}, unlike {first_where}")
    return DataWarning(f"text(s) in {name} are repeated with other labels", list(conflicts.values()))


def _slips(placed: Placed) -> Iterator[DataWarning]:
    records = [record for _, record in placed]
    usual, ends = usual_overlaps(records), usual_ends(records)
    how = {"same": "has a second label", "inside": "holds another entity", "cross": "crosses another entity"}
    overlapping = [
        f"{where}: {_shown(record, entity)} {how[kind]}"
        for where, record in placed
        for kind, entity in overlapped(record)
        if kind not in usual
    ]
    yield DataWarning("overlap(s) of entities are too rare to be learned, and may be slips", overlapping)
    unusual = []
    for where, record in placed:
        for relation, (label, pair) in zip(record["relations"], relation_ends(record), strict=True):
            if pair not in ends[label]:
                head, tail = (_shown(record, record["entities"][end]) for end in (relation["head"], relation["tail"]))
                unusual.append(f"{where}: {label} from {head} to {tail}")
    yield DataWarning("relation(s) have types at their ends that are too rare to be learned, and may be slips", unusual)


def _long_entities(placed: Placed) -> DataWarning:
    by_label: defaultdict[str, list[tuple[int, str, Record, Entity]]] = defaultdict(list)
    for where, record in placed:
        for entity in record["entities"]:
            by_label[entity["label"]].append((len(_words(record, entity).split()), where, record, entity))
    outliers = []
    for entities in by_label.values():
        entities.sort(key=lambda each: -each[0])
        usual = entities[min(1 + len(entities) // 10, len(entities) - 1)][0]
        outliers += [each for each in entities if each[0] >= max(OUTLIER_WORDS, OUTLIER_FACTOR * usual)]
    examples = [f"{where}: {_shown(record, entity)} has {words} words" for words, where, record, entity in outliers]
    return DataWarning("entities are far longer than others of their label", examples)


def _strings_with_several_labels(placed: Placed) -> DataWarning:
    """Each is shown where it has its rarest label. The most lopsided come first, as the likeliest slips."""
    places: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for where, record in placed:
        labels: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
        for entity in record["entities"]:
            labels[entity["start"], entity["end"]].append(entity["label"])
        for (start, end), together in labels.items():
            places[record["text"][start:end]]["+".join(sorted(together))].append(where)
    examples = []
    for string, by_label in places.items():
        if len(by_label) > 1:
            counts, rarest = {label: len(found) for label, found in by_label.items()}, min(by_label.values(), key=len)
            examples.append(
                (len(rarest) / sum(counts.values()), f"{rarest[0]}: {excerpt(string)} is {_listing(counts)}")
            )
    return DataWarning("string(s) have several labels", [example for _, example in sorted(examples)])
