"""The searches as scores, for the side-by-side table."""

from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.scores.registry import Statistic, method
from featsift.search.elimination import eliminate, ladder
from featsift.search.options import count_or_share
from featsift.search.stability import Settings, select_stable
from featsift.search.weighers import Plan

# From this many columns down, the default elimination drops one at a time; above, a fifth.
FINE_LADDER = 40


@method(
    family="wrapper",
    scope="table",
    cost="one fit per round",
    reference="Guyon et al. (2002)",
    weights=True,
    seeded=True,
)
def rfe(data: Dataset, *, estimator: Any = None, step: float | None = None) -> Statistic:
    """How long a column survives recursive elimination: 1 for the last, 1/p for the first out.

    The default estimator is ridge or logistic regression, on standardised columns.
    """
    from sklearn.linear_model import LogisticRegression, Ridge

    if estimator is None:
        estimator = LogisticRegression(max_iter=1000) if data.target.n_classes else Ridge()
    p, sizes = data.n_columns, []
    while step is None and p > FINE_LADDER:
        sizes.append(p)
        p = max(FINE_LADDER, p * 4 // 5)
    sizes += ladder(p, 1, 1 if step is None else count_or_share("step", step, p))
    order = eliminate(Plan(estimator, sizes, np.zeros(data.n_columns, bool)), data).order
    return Statistic(1 - np.argsort(order) / data.n_columns)


@method(
    family="wrapper",
    scope="table",
    cost="100 short lasso paths",
    reference="Meinshausen and Bühlmann (2010)",
    weights=True,
    sparse=True,
    seeded=True,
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
    settings = Settings(
        expected_false=expected_false,
        max_features=max_features,
        n_resamples=n_resamples,
        weakness=weakness,
    )
    found = select_stable(data, settings)
    return Statistic(found.paths[-1], strength=found.strength)
