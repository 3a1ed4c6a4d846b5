"""Which prediction answers which gold item, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from .keys import EntityKey, RelationKey

# Each test takes (gold, predicted). They are tried in this order, and an item is paired once at most.
ENTITY_MISTAKES: dict[str, Callable[[EntityKey, EntityKey], bool]] = {
    "wrong_label": lambda gold, predicted: gold.span == predicted.span,
    "wrong_boundary": lambda gold, predicted: gold.label == predicted.label and gold.overlaps(predicted),
}
RELATION_MISTAKES: dict[str, Callable[[RelationKey, RelationKey], bool]] = {
    "wrong_entity_label": lambda gold, predicted: gold.label == predicted.label and gold.spans == predicted.spans,
    "reversed": lambda gold, predicted: gold.label == predicted.label and gold.spans == predicted.spans[::-1],
    "wrong_label": lambda gold, predicted: sorted(gold.spans) == sorted(predicted.spans),
    "wrong_boundary": lambda gold, predicted: (
        gold.label == predicted.label and gold.head.overlaps(predicted.head) and gold.tail.overlaps(predicted.tail)
    ),
}

# Gold is indexed by blocks of text, so that a prediction in a long document is compared with its neighbours only.
_BLOCK_CHARACTERS = 64


class Match[Key: (EntityKey, RelationKey)](NamedTuple):
    """A verdict: "correct", a kind of mistake, "missed" (no prediction) or "spurious" (no gold)."""

    verdict: str
    gold: Key | None
    predicted: Key | None


def match[Key: (EntityKey, RelationKey)](
    gold: Collection[Key], predicted: Collection[Key], mistakes: Mapping[str, Callable[[Key, Key], bool]]
) -> list[Match[Key]]:
    """Return matches in which every gold item and every prediction appears exactly once."""
    missed, spurious = set(gold).difference(predicted), set(predicted).difference(gold)
    matches = [Match("correct", key, key) for key in gold if key not in missed]
    nearby = defaultdict(list)
    for key in missed:
        for block in _blocks(key):
            nearby[block].append(key)
    for verdict, explains in mistakes.items():
        for guess in sorted(spurious):
            candidates = (key for block in _blocks(guess) for key in nearby[block] if key in missed)
            truth = min((key for key in candidates if explains(key, guess)), default=None)
            if truth is not None:
                matches.append(Match(verdict, truth, guess))
                missed.remove(truth)
                spurious.remove(guess)
    matches += [Match("missed", key, None) for key in sorted(missed)]
    return matches + [Match("spurious", None, key) for key in sorted(spurious)]


def _blocks(key: EntityKey | RelationKey) -> Iterator[int]:
    for start, end in key.spans:
        yield from range(start // _BLOCK_CHARACTERS, end // _BLOCK_CHARACTERS + 1)
