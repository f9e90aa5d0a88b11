"""Stability selection, as a selector."""

from __future__ import annotations

from dataclasses import dataclass

from featsift.data.dataset import Dataset
from featsift.search.choice import Choice
from featsift.search.stability import Stability
from featsift.selectors.base import AdjustableSelector, by_input_column


@dataclass(eq=False, repr=False, kw_only=True)
class StabilitySelector(AdjustableSelector, Stability):
    """Keep the columns that are chosen early in most fits on random halves of the rows.

    Parameters
    ----------
    estimator : estimator, optional
        One with coefficients or importances. By default the path of the score ``lasso``.
    param_grid : dict, optional
        Values of the estimator's parameters to try on every half, as in ``GridSearchCV``.
    threshold : float
        The share of the fits, above 0.5, that must choose a column.
    expected_false : float
        Each fit chooses as many columns as keeps the expected number of false picks within this.
    max_features : int, optional
        How many columns each fit chooses, instead. ``bound_`` tells what that costs.
    n_resamples : int
        The number of halves.
    sampling : {"pairs", "subsample", "bootstrap"}
        Complementary pairs of halves, independent halves, or halves drawn with replacement.
    weakness : float
        Below 1 (0.5 is usual), the randomised lasso: each fit shrinks a random half of the
        columns by this factor.
    families : dict, optional
        Sets of columns, by list or by pattern, that are chosen together and count as one.
    task, positive, adjust, categorical, random_state, n_jobs, progress
        As in `featsift.select`.

    Attributes
    ----------
    support_ : ndarray of bool
    frequencies_ : ndarray
        The share of the fits that chose each column.
    paths_ : ndarray of shape (max_features_, n_features_in_)
        Row k holds the frequencies when each fit stops at k + 1 columns.
    max_features_ : int
    bound_ : float
        The most false picks to expect. NaN for the bootstrap, which has no such bound.
    trace_ : Trace

    Examples
    --------
    >>> from sklearn.datasets import make_regression
    >>> X, y = make_regression(200, 30, n_informative=3, noise=5, shuffle=False, random_state=0)
    >>> selector = StabilitySelector().fit(X, y)
    >>> selector.get_support(indices=True), selector.bound_ <= 1
    (array([0, 1, 2]), True)
    """

    _resamples = True

    def _choose(self, data: Dataset) -> Choice:
        found = self.search(data)
        self.paths_ = by_input_column(data, found.paths, 0.0)
        self.frequencies_ = self.paths_[-1].copy()
        self.max_features_, self.bound_ = len(found.paths), found.bound
        choice = found.choice(data.names)
        self.trace_ = choice.trace
        return choice
