"""The credit scorer's measure of a column: how differently two classes fall into its bins."""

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
    result = Statistic(np.empty(block.data.n_columns), strength=np.empty(block.data.n_columns))
    assert result.strength is not None
    for j, (steps, counts) in enumerate(class_counts(block, bins)):
        used = np.flatnonzero(counts.sum(axis=1))
        sizes, present = counts[used].sum(axis=1), np.flatnonzero(counts.sum(axis=0))
        bad = counts[used][:, present[1:] if len(present) == 2 else present].T
        good = np.maximum(sizes - bad, 0)
        totals = good.sum(axis=1, keepdims=True), bad.sum(axis=1, keepdims=True)
        half = np.where(np.minimum(good, bad) <= 1e-12 * sizes, 0.5, 0)
        goods, bads = (good + half) / totals[0], (bad + half) / totals[1]
        evidence = np.log(goods / bads)
        parts = ((goods - bads) * evidence).mean(axis=0)
        chance = (len(used) - 1) * np.mean(1 / totals[0] + 1 / totals[1])
        result.values[j], result.strength[j] = parts.sum(), parts.sum() - chance
        labels = steps.labels
        result.details[j] = {
            "bins": [labels[step] for step in used],
            "rows": sizes.tolist(),
            "rate": _by_bin(bad / sizes),
            "woe": _by_bin(evidence),
            "information_value": parts.tolist(),
        }
    return result


def _by_bin(values: np.ndarray) -> list:
    """A number for each bin, or with several classes a list of them."""
    return (values[0] if len(values) == 1 else values.T).tolist()
