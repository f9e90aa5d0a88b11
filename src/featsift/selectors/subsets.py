"""Selectors that compare whole subsets by cross-validation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from sklearn.base import MetaEstimatorMixin

from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_count
from featsift.models.estimator import task_of
from featsift.search.choice import Choice
from featsift.search.subsets import Comparing, Exhaustive, Stepwise, SubsetSearch
from featsift.search.units import Units
from featsift.selectors.base import AdjustableSelector


class _SubsetSelector(MetaEstimatorMixin, AdjustableSelector, Comparing):
    _weights_as_given = _resamples = True

    def _choose(self, data: Dataset) -> Choice:
        """Search. An interrupt goes on up, and leaves the selector fitted with what was found."""
        search, self.interrupted_ = self.start(data), False
        try:
            self.run(search, data)
        except KeyboardInterrupt:
            self.interrupted_ = True
            self._adopt(data, self._describe(search, data))
            raise
        return self._describe(search, data)

    def _describe(self, search: SubsetSearch, data: Dataset) -> Choice:
        self.subsets_ = {}
        for size, record in search.records.items():
            columns = np.sort(search.units.columns(record.units))
            self.subsets_[size] = {
                "feature_idx": tuple(data.columns[columns].tolist()),
                "feature_names": tuple(data.names[j] for j in columns.tolist()),
                "avg_score": record.score,
                "cv_scores": record.fold_scores,
            }
        choice = search.choice(self.scoring)
        self.trace_, self.n_features_to_select_ = choice.trace, len(search.best())
        return choice

    def _needs_target(self) -> bool:
        return task_of(self.estimator) is not None


@dataclass(eq=False, repr=False, kw_only=True)
class SequentialFeatureSelector(_SubsetSelector, Stepwise):
    """Add or remove one column at a time, whichever leaves the best cross-validated score.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. Ridge and least squares are solved without refitting.
    n_features_to_select : "auto", int or float
        A count or a share. "auto" lets ``tol`` decide, or without it keeps half. Columns in
        ``keep`` count, and a family counts as one.
    tol : float, optional
        With "auto", stop at the first step that gains less than this. The first step is compared
        with the starting subset. A negative value lets a backward search accept a small loss.
    direction : {"forward", "backward"}
    scoring : str or callable, optional
        A scikit-learn scorer. By default, the estimator's own.
    cv : int, splitter or list of index pairs, optional
        By default 5 shuffled folds that respect classes, groups and time.
    floating : bool
        After each step, undo earlier ones while that beats the best subset of that size.
    keep : list of str or int, optional
        Columns that are in every subset.
    families : dict, optional
        Sets of columns, by list or by pattern, that move together. Any other column moves alone.
    feature_groups : list of lists, optional
        mlxtend's way to give ``families``.
    task, positive, adjust, categorical, random_state, n_jobs, progress
        As in `featsift.select`.

    Attributes
    ----------
    support_ : ndarray of bool
    n_features_, n_features_to_select_ : int
        The number of selected columns, and the same with a family counted as one.
    subsets_ : dict
        For each size, the best subset's ``feature_idx``, ``feature_names``, ``avg_score`` and
        ``cv_scores``. These scores chose the subset, so they flatter it.
    trace_ : Trace
    interrupted_ : bool
        Whether a KeyboardInterrupt ended the search. The attributes then hold what it had found.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> selector = SequentialFeatureSelector(Ridge(alpha=0.1), n_features_to_select=3).fit(X, y)
    >>> selector.get_feature_names_out().tolist()
    ['bmi', 'bp', 's5']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class ExhaustiveSelector(_SubsetSelector):
    """Cross-validate every subset within a range of sizes, and keep the best.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. Ridge and least squares are solved without refitting.
    min_features, max_features : int
        The range of sizes, by default from 1 to all.
    max_subsets : int
        With more subsets than this, `fit` refuses at once and gives their number.
    scoring, cv, keep, families, feature_groups
        As in `SequentialFeatureSelector`.
    task, positive, adjust, categorical, random_state, n_jobs, progress
        As in `featsift.select`.

    Attributes
    ----------
    support_, n_features_, subsets_, trace_, interrupted_
        As in `SequentialFeatureSelector`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> selector = ExhaustiveSelector(LinearRegression(), max_features=2).fit(X, y)
    >>> selector.subsets_[2]["feature_names"]
    ('bmi', 's5')
    """

    min_features: int = 1
    max_features: int | None = None
    max_subsets: int = 100_000

    def _search(self, units: Units) -> Exhaustive:
        require_count("min_features", self.min_features, least=1)
        if self.min_features > units.count:
            raise InputError(
                f"min_features is {self.min_features}, but there are {units.count} feature(s)"
            )
        most = units.count if self.max_features is None else self.max_features
        require_count("max_features", most, least=self.min_features)
        units.require_room(most)
        require_count("max_subsets", self.max_subsets, least=1)
        return Exhaustive(units, self.min_features, most, self.max_subsets)
