"""The credit scorer's measure of a column: how differently two classes fall into its bins."""

from itertools import compress

import numpy as np

from featsift.data.blocks import Block
from featsift.errors import InputError, require_count
from featsift.models.scorecard import class_counts
from featsift.models.steps import STEPS
from featsift.scores.registry import SORTED, Statistic, method

MOST_BINS = 100


@method(
    **SORTED, kinds=("classification",), weights=True, learns_blanks=True, reference="Siddiqi 2006"
)
def information_value(block: Block, *, bins: int = STEPS) -> Statistic:
    """Σ (good − bad) ln(good / bad), over the classes' shares in the column's ``bins``.

    Bad is the positive class, and the logarithm is the bin's weight of evidence. Missing values
    are a bin, and a bin that lacks a class gets half a row more of each. Of several classes, it is
    the mean of each against the rest. Columns are ordered by the value less what chance would give
    their bins.
    """
    require_count("bins", bins, 2)
    if bins > MOST_BINS:
        raise InputError(f"bins must be at most {MOST_BINS}, not {bins}")
    steps, counts = class_counts(block, bins)
    sizes, present = counts.sum(axis=2, keepdims=True), np.flatnonzero(counts[0].sum(axis=0))
    used, bad = sizes[..., 0] > 0, counts[..., present[1:] if len(present) == 2 else present]
    good = np.maximum(sizes - bad, 0)
    totals = good.sum(axis=1, keepdims=True), bad.sum(axis=1, keepdims=True)
    half = np.where(np.minimum(good, bad) <= 1e-12 * sizes, 0.5, 0)
    goods, bads = (good + half) / totals[0], (bad + half) / totals[1]
    evidence = np.log(goods / bads)
    parts = np.where(used, ((goods - bads) * evidence).mean(axis=2), 0)
    values = parts.cumsum(axis=1)[:, -1]  # in order, so that a block's widest column has no say
    chance = (used.sum(axis=1) - 1) * np.mean(1 / totals[0] + 1 / totals[1], axis=(1, 2))
    rows, rate, woe, part = (
        _by_bin(field[used]) for field in (sizes, bad / sizes, evidence, parts[..., np.newaxis])
    )
    details, start = {}, 0
    for j, end in enumerate(used.sum(axis=1).cumsum().tolist()):
        details[j] = {
            "bins": list(compress(steps[j].labels, used[j].tolist())),
            "rows": rows[start:end],
            "rate": rate[start:end],
            "woe": woe[start:end],
            "information_value": part[start:end],
        }
        start = end
    return Statistic(values, strength=values - chance, details=details)


def _by_bin(values: np.ndarray) -> list:
    """A number for each bin, or with several classes a list of them."""
    return (values[:, 0] if values.shape[1] == 1 else values).tolist()
