"""The maximal information coefficient and its relatives."""

from typing import Any

import numpy as np
from scipy import special

from featsift import parallel
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_between
from featsift.kernels.mic import paired_levels, score_grids
from featsift.scores.registry import Statistic, method

GRIDS: dict[str, Any] = {
    "family": "filter",
    "scope": "ranks",
    "cost": "n^1.6",
    "ordered": True,
    "inflated": True,
    "categories": False,
    "fewest_rows": 4,
}
# Points handled in one call of the kernel, between which Ctrl-C is heard.
POINTS_A_CALL = 2_000_000


@method(**GRIDS, reference="Reshef et al. 2011")
def mic(block: Block, *, alpha: float = 0.6, c: float = 15) -> Statistic:
    """The maximal information coefficient: the best normalised information over small grids.

    A grid has at most n^``alpha`` cells, or ``alpha`` cells from 4 up. ``c`` is the number of
    candidate edges for each column of a grid.
    """
    return _over_grids(block, alpha, c, equicharacteristic=False, total=False)


@method(**GRIDS, reference="Reshef et al. 2016")
def mic_e(block: Block, *, alpha: float = 0.6, c: float = 15) -> Statistic:
    """MICe, the estimator of MIC that is less inflated on noise."""
    return _over_grids(block, alpha, c, equicharacteristic=True, total=False)


@method(**GRIDS, reference="Reshef et al. 2016")
def tic_e(block: Block, *, alpha: float = 0.6, c: float = 15, normalize: bool = True) -> Statistic:
    """TICe: the mean over MICe's grids, or their sum, which detects weak dependence better."""
    result = _over_grids(block, alpha, c, equicharacteristic=True, total=True)
    if normalize:
        budgets = [_budget(n, alpha) for n in block.counts]
        result.values /= [
            sum(int(b / rows) - 1 for rows in range(2, int(b / 2) + 1)) for b in budgets
        ]
    return result


def _budget(n: int, alpha: float) -> float:
    return max(float(n) ** alpha if alpha <= 1 else float(min(alpha, n)), 4.0)


def _over_grids(
    block: Block, alpha: float, c: float, equicharacteristic: bool, total: bool
) -> Statistic:
    require_between("alpha", alpha, 0.01, np.inf)
    require_between("c", c, 1, np.inf)
    if 1 < alpha < 4:
        raise InputError(f"alpha is an exponent up to 1, or a number of cells from 4, not {alpha}")
    data, ranks, xlogx = block.data, block.dense_ranks, block.once(_xlogx)
    result = Statistic(np.full(data.n_columns, np.nan))
    for j in np.flatnonzero(ranks.levels > 1).tolist():
        pairs = paired_levels(ranks, j, data.target.ranks, data.n_rows)
        n, best, summed = pairs.shape[2], -1.0 if total else 0.0, 0.0
        if pairs[1, 0, -1] == 0:
            continue
        budget, step = _budget(n, alpha), max(1, POINTS_A_CALL // n)
        end = int(budget / 2) + 1
        for first in range(2, end, step):
            parallel.checkpoint()
            rows = first, min(first + step, end)
            best, part = score_grids(pairs, xlogx, budget, float(c), rows, equicharacteristic, best)
            summed += part
        result.values[j] = summed if total else 1.0 if best > 1 - 1e-12 else best
        if pairs[0, 0, -1] < n // 2 and (share := np.bincount(pairs[0, 0]).max() / n) > 0.6:
            ceiling = special.entr([share, 1 - share]).sum() / np.log(2)
            result.notes[j] = (
                f"one value fills {share:.0%} of rows, so the ceiling is about {ceiling:.2f}"
            )
    return result


def _xlogx(data: Dataset) -> np.ndarray:
    m = np.arange(data.n_rows + 1.0)
    return special.xlogy(m, m)
