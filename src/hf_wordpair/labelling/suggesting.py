"""Choose from a pool the passages that teach most for each word read."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, cast

from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.formats.labelled.provenance import LABELLER_KEY, SUGGESTED_KEY
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.records import Record, keep_above
from hf_wordpair.tokenization.words import split_words

# Answers down to this chance count as doubts.
LEAST_CHANCE = 0.1
# Each task costs so many words more than it has, so that a lone word is not worth the most.
WORDS_TO_START = 2
# While the pool streams past, so many candidates are kept for each one to be chosen.
SHORTLIST, LEAST_SHORTLIST = 10, 500
# What is left of a doubt's worth each time that a chosen passage has settled its like.
LEFT_AFTER_ONE = 0.3
# Passages that share more of their pairs of words are copies.
MOST_SHARED = 0.7


class Doubt(NamedTuple):
    label: str
    words: str  # what it is about
    entropy: float


class Prospect(NamedTuple):
    record: Record
    doubts: list[Doubt]
    cost: int
    pairs: frozenset[int]  # of neighbouring words, with any number as 0
    frame: int  # the text around the entities


def suggest(extract: ExtractionPipeline, passages: Iterable[Record], count: int, labelled: KnownTexts) -> list[Record]:
    """Return the passages to label next, best first, with the model's answers as pre-labels.

    >>> suggest(hf_wordpair.load("my-model"), read_records("pool.jsonl"), 50, KnownTexts(train))
    """
    frequencies: Counter[str] = Counter()
    shortlist: list[tuple[float, int, Prospect]] = []
    listed: set[frozenset[int]] = set()
    frames: Counter[int] = Counter()
    room = max(SHORTLIST * count, LEAST_SHORTLIST)
    # More of a held-out document would flatter the next model's score.
    free = (passage for passage in passages if not labelled.holds_document_of(passage))
    unlabelled = (passage for passage in free if passage["text"].strip() and passage not in labelled)
    for number, record in enumerate(extract(unlabelled, threshold=LEAST_CHANCE)):
        prospect = _prospect(record)
        frequencies.update(doubt.label for doubt in prospect.doubts)
        if prospect.pairs in listed:
            continue
        # A form that is filled in a million times must not crowd out all else.
        worth = _worth(prospect, frequencies, Counter()) / math.sqrt(1 + frames[prospect.frame])
        heapq.heappush(shortlist, (worth, -number, prospect))
        listed.add(prospect.pairs)
        frames[prospect.frame] += 1
        if len(shortlist) > room:
            dropped = heapq.heappop(shortlist)[2]
            listed.remove(dropped.pairs)
            frames[dropped.frame] -= 1
            if not frames[dropped.frame]:
                del frames[dropped.frame]
    prospects = [prospect for _, _, prospect in sorted(shortlist, key=lambda entry: -entry[1])]
    return [
        _as_task(each.record, worth, extract.model.config) for each, worth in _choose(prospects, frequencies, count)
    ]


def _prospect(record: Record) -> Prospect:
    text, entities = record["text"], record["entities"]
    names = [entity["text"].casefold() for entity in entities]
    doubts = [Doubt(each["label"], name, _entropy(each)) for each, name in zip(entities, names, strict=True)]
    doubts += [
        Doubt(each["label"], f"{names[each['head']]}\n{names[each['tail']]}", _entropy(each))
        for each in record["relations"]
    ]
    words = ["", *(re.sub(r"\d+", "0", text[start:end].casefold()) for start, end in split_words(text))]
    named = {word for name in names for word in re.findall(r"\w+", name)}
    frame = hash(tuple(word for word in words if word not in named))
    return Prospect(record, doubts, len(words) + WORDS_TO_START, frozenset(map(hash, pairwise(words))), frame)


def _entropy(answer: Mapping[str, Any]) -> float:
    return -sum(chance * math.log(chance) for chance in (answer["score"], 1 - answer["score"]) if chance > 0)


def _worth(prospect: Prospect, frequencies: Counter[str], settled: Counter[object]) -> float:
    """Doubt for each word, with more for rare labels, and less for what is like something already chosen."""
    usual, within = frequencies.total() / max(len(frequencies), 1), Counter[str]()
    total = 0.0
    for label, words, entropy in prospect.doubts:
        rarity = min((usual / frequencies[label]) ** 0.5, 3)
        total += entropy * rarity * LEFT_AFTER_ONE ** (settled[words] + within[words])
        within[words] += 1
    return total / prospect.cost * LEFT_AFTER_ONE ** settled[prospect.frame]


def _choose(prospects: list[Prospect], frequencies: Counter[str], count: int) -> Iterator[tuple[Prospect, float]]:
    """A choice only lowers the others' worth, so each is looked at again only when it comes to the top."""
    settled: Counter[object] = Counter()
    holders: dict[int, list[int]] = {}  # for each pair of words, some chosen passages that have it
    queue = [(-_worth(prospect, frequencies, settled), number) for number, prospect in enumerate(prospects)]
    heapq.heapify(queue)
    while queue and count:
        _, number = heapq.heappop(queue)
        prospect = prospects[number]
        worth = _worth(prospect, frequencies, settled)
        if queue and worth < -queue[0][0]:
            heapq.heappush(queue, (-worth, number))
            continue
        shared = Counter(holder for pair in prospect.pairs for holder in holders.get(pair, ())[-20:])
        if max(shared.values(), default=0) > MOST_SHARED * len(prospect.pairs):
            continue
        settled.update([prospect.frame, *{doubt.words for doubt in prospect.doubts}])
        for pair in prospect.pairs:
            holders.setdefault(pair, []).append(number)
        count -= 1
        yield prospect, worth


def _as_task(record: Record, worth: float, config: Any) -> Record:
    """Its pre-labels are what the model answers at its own thresholds."""
    keep_above(record, *config.thresholds())
    return cast(Record, {**record, LABELLER_KEY: "model", SUGGESTED_KEY: max(round(worth, 4), 0.0001)})
