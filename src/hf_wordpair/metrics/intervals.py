"""95% intervals: how far a score could move on other texts like these.

The answers in one document are right and wrong together, so a document counts for less than its answers would alone.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Units = NDArray[np.int64]
Interval = list[float]

# With fewer documents than this, their passages are taken as independent instead.
FEWEST_DOCUMENTS = 8
# Where nearly all answers are right, or wrong, they cannot show how errors cluster. This many then come together.
USUAL_CLUSTER = 2.0
_NORMAL_QUANTILE = 1.96


def choose_units(documents: Units, passages: Units) -> Units:
    """Return for each item the number of what it is sampled with."""
    return documents if _effective_count(np.bincount(documents)) >= FEWEST_DOCUMENTS else passages


def share_interval(hits: Flags, units: Units) -> Interval:
    """Wilson's interval, for as many independent trials as the clustered ones are worth."""
    if not len(hits):
        return [0.0, 1.0]
    share, units = float(hits.mean()), np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(units)
    clusters = _effective_count(sizes)
    spread = _spread(hits - share, units, clusters)
    inflation = (spread + USUAL_CLUSTER) / (len(hits) * share * (1 - share) + 1)
    trials, quantile = max(len(hits) / max(inflation, 1), clusters), _quantile(clusters)
    half = quantile * math.sqrt(trials * share * (1 - share) + quantile**2 / 4)
    middle = trials * share + quantile**2 / 2
    return [min(max((middle + side * half) / (trials + quantile**2), 0.0), 1.0) for side in (-1, 1)]


def f1_interval(gold: Flags, predicted: Flags, units: Units) -> Interval:
    """F1 is 2J / (1 + J), where J is the share of all items, gold or predicted, that are both."""
    return [2 * bound / (1 + bound) for bound in share_interval(gold & predicted, units)]


def mean_interval(values: Sequence[float], intervals: Sequence[Interval]) -> Interval:
    """For the plain mean of several scores, whose distances to their own bounds add as those of errors do."""
    if not values:
        return [0.0, 1.0]
    below, above = (math.dist(values, bounds) for bounds in zip(*intervals, strict=True))
    return [(sum(values) - below) / len(values), (sum(values) + above) / len(values)]


def gain_interval(gold: Flags, first: Flags, second: Flags, units: Units) -> Interval:
    """For the second's F1 less the first's, on the same texts: what both get right or wrong cancels."""
    if not len(gold):
        return [-1.0, 1.0]
    scores, influences = [], []
    for predicted in (first, second):
        counted = gold.astype(float) + predicted
        total = max(counted.sum(), 1)
        scores.append(2 * (gold & predicted).sum() / total)
        influences.append((2 * (gold & predicted) - scores[-1] * counted) / total)
    clusters = _effective_count(np.bincount(units))
    unseen_difference = USUAL_CLUSTER / total**2  # two models that agree on a few texts may differ on the next
    half = _quantile(clusters) * math.sqrt(_spread(influences[1] - influences[0], units, clusters) + unseen_difference)
    return [min(max(float(scores[1] - scores[0]) + side * half, -1.0), 1.0) for side in (-1, 1)]


def _spread(residuals: NDArray[np.floating], units: Units, clusters: float) -> float:
    return float(np.square(np.bincount(units, residuals)).sum()) * clusters / max(clusters - 1, 1)


def _effective_count(sizes: Units) -> float:
    """One large document among small ones counts as hardly more than one."""
    return int(sizes.sum()) ** 2 / max(int(np.square(sizes).sum()), 1)


def _quantile(clusters: float) -> float:
    """Student's t, by the first terms of its series."""
    z, freedom = _NORMAL_QUANTILE, max(clusters - 1, 2)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
