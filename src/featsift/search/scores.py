"""The searches as scores, for the side-by-side table."""

from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.scores.registry import EVERY_KIND, Statistic, method
from featsift.search.elimination import Recursive
from featsift.search.least_squares import LeastSquares
from featsift.search.stability import Stability
from featsift.search.units import Units

# From this many columns down, the default elimination drops one at a time; above, a fifth.
FINE_LADDER = 40
WRAPPER = {"family": "wrapper", "scope": "table", "weights": True, "seeded": True, "adjust": True}
WRAPPER |= {"kinds": EVERY_KIND, "relative": True}


@method(**WRAPPER, cost="one fit per round", reference="Guyon et al. (2002)")
def rfe(data: Dataset, *, estimator: Any = None, step: float | None = None) -> Statistic:
    """How long a column survives recursive elimination: 1 for the last, 1/p for the first out.

    The default estimator is a ridge-penalised linear model of the target's kind, on standardised
    columns.
    """
    from sklearn.linear_model import Ridge

    if estimator is None and LeastSquares.of(Ridge(), data, None):
        estimator = Ridge()
    search, units, sizes = Recursive(estimator, step=1 if step is None else step), Units(data), []
    count = data.n_columns
    while step is None and count > FINE_LADDER:
        sizes.append(count)
        count = max(FINE_LADDER, count * 4 // 5)
    sizes += range(count, 0, -1) if step is None else search.ladder(units, 1)
    return Statistic(1 - np.argsort(search.eliminate(data, units, sizes).order) / data.n_columns)


@method(
    **WRAPPER,
    cost="100 short lasso paths",
    reference="Meinshausen and Bühlmann (2010)",
    sparse=True,
    fewest_rows=4,
)
def stability(
    data: Dataset,
    *,
    expected_false: float = 1.0,
    max_features: int | None = None,
    n_resamples: int = 100,
    weakness: float = 1.0,
) -> Statistic:
    """Share of half-samples in which a column is among the first to enter the lasso path.

    The options are `StabilitySelector`'s.
    """
    found = Stability(
        expected_false=expected_false,
        max_features=max_features,
        n_resamples=n_resamples,
        weakness=weakness,
    ).search(data)
    return Statistic(found.paths[-1], strength=found.strength)
