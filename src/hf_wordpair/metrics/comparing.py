"""Two sets of predictions for the same gold: which is better, how surely, and what changed."""

from collections.abc import Collection, Sequence
from typing import Any

from hf_wordpair.modeling.records import Record

from .examples import EXAMPLES_SHOWN, quote
from .intervals import gain_interval
from .keys import entity_keys, relation_keys
from .scoring import aligned, score
from .tally import Tally

Comparison = dict[str, Any]

# By whether gold, the first and the second have the item.
CHANGES = {
    (True, False, True): "now_found",
    (False, True, False): "no_longer_wrong",
    (True, True, False): "now_missed",
    (False, False, True): "newly_wrong",
}


def compare(
    gold: Sequence[Record], first: Sequence[Record], second: Sequence[Record], symmetric: Collection[str] = ()
) -> Comparison:
    """Return, for entities and for strict relations, both F1s, the gain with its interval, and what changed.

    >>> gold = [{"text": "Oslo", "entities": [{"start": 0, "end": 4, "label": "Place"}]}]
    >>> compare(gold, [{"text": "Oslo", "entities": []}], gold)["entities"]["changes"]["now_found"]
    {'count': 1, 'examples': ["Place 'Oslo' in 'Oslo'"]}
    """
    symmetric = {symmetric} if isinstance(symmetric, str) else set(symmetric)
    scores = [score(gold, predicted, symmetric) for predicted in (first, second)]
    keys_of: dict[str, Any] = {"entities": entity_keys, "relations_strict": lambda each: relation_keys(each, symmetric)}
    comparison = {}
    for part, keys in keys_of.items():
        tally = Tally(sides=3)
        changes: Comparison = {name: {"count": 0, "examples": []} for name in CHANGES.values()}
        for (truth, one), other in zip(aligned(gold, first), second, strict=True):
            sides = [set(keys(record)) for record in (truth, one, other)]
            tally.add(truth, *sides)
            for key in sorted(sides[1] ^ sides[2]):
                change = changes[CHANGES[key in sides[0], key in sides[1], key in sides[2]]]
                change["count"] += 1
                if len(change["examples"]) < EXAMPLES_SHOWN:
                    change["examples"].append(quote(truth, key))
        (is_gold, in_first, in_second), units = tally.items()
        before, after = (each[part]["micro"] for each in scores)
        comparison[part] = {
            "first": before,
            "second": after,
            "gain": after["f1"] - before["f1"],
            "interval": gain_interval(is_gold, in_first, in_second, units),
            "changes": changes,
        }
    return comparison
