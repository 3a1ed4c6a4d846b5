"""What validation data decides: the best weights, and the thresholds."""

from collections.abc import Collection, Sequence

from hf_wordpair.metrics import Scores, score
from hf_wordpair.metrics.scoring import RATES
from hf_wordpair.modeling.records import Record, keep_entities

# Nearest to one half first, so that a tie stays there.
CANDIDATES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2)
# With less gold than this, the choice would follow noise.
MIN_GOLD = 100


def micro_rates(scores: Scores, with_relations: bool) -> dict[str, float]:
    """Return the rates that a trainer logs. `f1`, which picks the best weights, weighs entities and relations alike."""
    parts = ["entities", "relations_boundaries", "relations_strict"] if with_relations else ["entities"]
    rates = {f"{part}_{rate}": scores[part]["micro"][rate] for part in parts for rate in RATES}
    return {**rates, "f1": (rates["entities_f1"] + rates[f"{parts[-1]}_f1"]) / 2}


def fit_thresholds(gold: Sequence[Record], found: Sequence[Record], symmetric: Collection[str]) -> tuple[float, float]:
    """Return the thresholds with the best F1. What was `found` at the lowest candidate holds every other result."""

    def f1(part: str, entity_threshold: float, relation_threshold: float) -> float:
        passed = (_above(record, entity_threshold, relation_threshold) for record in found)
        micro = score(gold, passed, symmetric)[part]["micro"]
        return micro["f1"] if micro["gold"] >= MIN_GOLD else 0.0

    entities = max(CANDIDATES, key=lambda threshold: f1("entities", threshold, 1.0))
    return entities, max(CANDIDATES, key=lambda threshold: f1("relations_strict", entities, threshold))


def _above(record: Record, entity_threshold: float, relation_threshold: float) -> Record:
    passed: Record = {
        **record,
        "relations": [each for each in record["relations"] if each["score"] > relation_threshold],
    }
    keep_entities(passed, [entity["score"] > entity_threshold for entity in record["entities"]])
    return passed
