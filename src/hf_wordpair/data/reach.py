"""How to split texts and size windows so that the gold is within reach, and no more is read than that needs."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.splitting import SplitText, TextRules, affixes_at
from hf_wordpair.tokenization.windows import WindowShape

from .habits import is_habit

MIN_WINDOW_WORDS = 64
MAX_WINDOW_WORDS = 128
# Reaching further costs time or accuracy on every text, which a stray label does not justify.
SHARE_OF_GOLD_HELD = 0.99
# English corpora have up to 1% of their entities' edges inside words, by slips and by plurals.
SHARE_INSIDE_WORDS = 0.02


def learn_text_rules(records: Sequence[Record], known: TextRules | None = None) -> TextRules:
    """Return the rules that the gold needs. Those of a `known` tokenizer are kept, and widened."""
    entities = sum(len(record["entities"]) for record in records)
    rules = TextRules(hides_markdown=known is None or known.hides_markdown)
    splits = [rules.split(record["text"]) for record in records]
    if rules.hides_markdown and is_habit(_count_in_marks(records, splits), entities, 1 - SHARE_OF_GOLD_HELD):
        rules = replace(rules, hides_markdown=False)
        splits = [rules.split(record["text"]) for record in records]

    prefixes, suffixes, inside, bound = set(), set(), 0, 0
    for record, split in zip(records, splits, strict=True):
        for entity in record["entities"]:
            first, last = _word_at(split, entity["start"]), _word_at(split, entity["end"] - 1)
            if first is None or last is None:
                continue
            start, end = entity["start"] - split.offsets[first][0], entity["end"] - split.offsets[last][0]
            starts_inside, ends_inside = start > 0, entity["end"] < split.offsets[last][1]
            prefixes |= {affixes_at(split.words[first], start)[0]} if starts_inside else set()
            suffixes |= {affixes_at(split.words[last], end)[1]} if ends_inside else set()
            inside += starts_inside or ends_inside
            bound += split.words[last] == ".."
    known = known or TextRules(doubles_bound_stops=False)
    if not (known.splits_words or is_habit(inside, entities, SHARE_INSIDE_WORDS)):
        prefixes, suffixes = set(), set()
    return replace(
        rules,
        doubles_bound_stops=known.doubles_bound_stops or is_habit(bound, entities, 1 - SHARE_OF_GOLD_HELD),
        prefixes=tuple(sorted(prefixes.union(known.prefixes))),
        suffixes=tuple(sorted(suffixes.union(known.suffixes))),
    )


def _word_at(split: SplitText, offset: int) -> int | None:
    index = bisect_right(split.offsets, offset, key=lambda word: word[0]) - 1
    return index if index >= 0 and offset < split.offsets[index][1] else None


def _count_in_marks(records: Sequence[Record], splits: Sequence[SplitText]) -> int:
    return sum(
        _word_at(split, entity["start"]) is None or _word_at(split, entity["end"] - 1) is None
        for record, split in zip(records, splits, strict=True)
        for entity in record["entities"]
    )


def learn_window_shape(records: Sequence[Record], rules: TextRules, words: int | None = None) -> WindowShape:
    """A window holds as many sentences as the gold reaches across, however long the records are."""
    entity_reaches: list[tuple[int, int]] = []
    relation_reaches: list[tuple[int, int]] = []
    splits = [rules.split(record["text"]) for record in records]
    for record, split in zip(records, splits, strict=True):
        sentence_starts = [split.offsets[sentence.start][0] for block in split.blocks for sentence in block]
        block_starts = [split.offsets[block[0].start][0] for block in split.blocks]

        def reach(
            start: int, end: int, units: tuple[list[int], ...] = (sentence_starts, block_starts)
        ) -> tuple[int, int]:
            sentences, blocks = (bisect_right(starts, end - 1) - bisect_right(starts, start) for starts in units)
            return sentences, blocks

        entities = record["entities"]
        entity_reaches += [reach(entity["start"], entity["end"]) for entity in entities]
        for relation in record["relations"]:
            ends = entities[relation["head"]], entities[relation["tail"]]
            relation_reaches.append(reach(min(end["start"] for end in ends), max(end["end"] for end in ends)))

    kinds = entity_reaches, relation_reaches
    shared, blocks = (max(_held([each[unit] for each in reaches]) for reaches in kinds) for unit in (0, 1))
    count = max(2 * shared, 1)  # with fewer, each sentence would be read more than twice
    longest = 0
    for split in splits:
        sentences = [sentence for block in split.blocks for sentence in block]
        for at, sentence in enumerate(sentences):
            longest = max(longest, sentences[min(at + count, len(sentences)) - 1].stop - sentence.start)
    return WindowShape(words or min(max(longest, MIN_WINDOW_WORDS), MAX_WINDOW_WORDS), count, shared, blocks > 0)


def _held(reaches: Sequence[int]) -> int:
    """Return the longest reach that a habit has."""
    longest_first = enumerate(sorted(reaches, reverse=True), 1)
    return next((reach for count, reach in longest_first if is_habit(count, len(reaches), 1 - SHARE_OF_GOLD_HELD)), 0)
