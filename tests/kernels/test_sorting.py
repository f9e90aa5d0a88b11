import numpy as np
import pytest

from featsift.kernels.sorting import rank_dense

SHAPES = {
    "continuous": lambda x: x,
    "tied": lambda x: x.round(1),
    "signed zeros": lambda x: np.where(np.abs(x) < 1, 0.0 * x, x),
    "a huge offset and an outlier": lambda x: np.where(x == x[0], -1e300, 1e12 + x),
    "neighbouring floats": lambda x: np.where(x > 1, -x, 1 + np.round(9 * x) * 2.0**-52),
    "gaps": lambda x: np.where(x > 1, np.inf, np.where(x < -1, np.nan, x)),
    "nothing": lambda x: x * np.nan,
}


@pytest.mark.parametrize("n", [1, 2, 64, 5000])
@pytest.mark.parametrize("shape", SHAPES)
def test_order_and_levels_match_numpy(shape, n):
    x = SHAPES[shape](np.random.default_rng(n).normal(size=n))
    ranks, finite = rank_dense(x[np.newaxis]), np.sort(x[np.isfinite(x)])
    distinct, levels = np.unique(finite, return_inverse=True)
    assert (ranks.count[0], ranks.levels[0]) == (len(finite), len(distinct))
    assert x[ranks.order[: len(finite)]].tolist() == finite.tolist()
    assert ranks.level[: len(finite)].tolist() == levels.tolist()
