"""Selectors that compare whole subsets by cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags

from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_count, unknown
from featsift.models.estimator import task_of
from featsift.search.choice import Choice
from featsift.search.options import count_or_share, require_number
from featsift.search.subsets import Exhaustive, Sequential, SubsetSearch
from featsift.search.units import Units
from featsift.selectors.base import Selector

DIRECTIONS = ("forward", "backward")


class _SubsetSelector(MetaEstimatorMixin, Selector):
    estimator: Any
    scoring: Any
    cv: Any

    def _run(self, search: SubsetSearch, data: Dataset) -> Choice:
        """Search. An interrupt goes on up, and leaves the selector fitted with what was found."""
        self.interrupted_ = False
        try:
            search.run(self.estimator, data, self.scoring, self.cv)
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
        choice = search.choice()
        self.trace_, self.n_features_to_select_ = choice.trace, len(search.best())
        return choice

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = task_of(self.estimator) is not None
        return tags


def _require_room(option: str, size: int, units: Units) -> None:
    if size < len(units.forced):
        raise InputError(f"{option} is {size}, but keep already holds {len(units.forced)}")


class SequentialFeatureSelector(_SubsetSelector):
    """Add or remove one column at a time, whichever leaves the best cross-validated score.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. Ridge and least squares are solved without refitting.
    n_features_to_select : "auto", int or float
        A count or a share. "auto" lets ``tol`` decide, or without it keeps half. Columns in
        ``keep`` count, and a group counts as one.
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
    feature_groups : list of lists, optional
        Columns that move together. Any other column moves alone.
    task, categorical, random_state, n_jobs, progress
        As in `featsift.select`.

    Attributes
    ----------
    support_ : ndarray of bool
    n_features_, n_features_to_select_ : int
        The number of selected columns, and the same with a group counted as one.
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

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: str | float = "auto",
        tol: float | None = None,
        direction: str = "forward",
        scoring: Any = None,
        cv: Any = None,
        floating: bool = False,
        keep: Any = None,
        feature_groups: Any = None,
        task: str | None = None,
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.tol = tol
        self.direction = direction
        self.scoring = scoring
        self.cv = cv
        self.floating = floating
        self.keep = keep
        self.feature_groups = feature_groups
        self.task = task
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _choose(self, data: Dataset) -> Choice:
        if self.direction not in DIRECTIONS:
            raise unknown("direction", self.direction, DIRECTIONS)
        forward, tol = self.direction == "forward", None
        units = Units.of(data, self.keep, self.feature_groups)
        if self.n_features_to_select != "auto":
            size = count_or_share("n_features_to_select", self.n_features_to_select, units.count)
            _require_room("n_features_to_select", size, units)
        elif self.tol is None:
            size = max(1, units.count // 2, len(units.forced))
        else:
            tol = require_number("tol", self.tol)
            if forward and tol < 0:
                raise InputError(f"tol must not be negative in a forward search, but is {tol}")
            size = units.count if forward else len(units.forced)
        return self._run(Sequential(units, size, forward, self.floating, tol), data)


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
    scoring, cv, keep, feature_groups
        As in `SequentialFeatureSelector`.
    task, categorical, random_state, n_jobs, progress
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

    def __init__(
        self,
        estimator: Any,
        *,
        min_features: int = 1,
        max_features: int | None = None,
        max_subsets: int = 100_000,
        scoring: Any = None,
        cv: Any = None,
        keep: Any = None,
        feature_groups: Any = None,
        task: str | None = None,
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.min_features = min_features
        self.max_features = max_features
        self.max_subsets = max_subsets
        self.scoring = scoring
        self.cv = cv
        self.keep = keep
        self.feature_groups = feature_groups
        self.task = task
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _choose(self, data: Dataset) -> Choice:
        units = Units.of(data, self.keep, self.feature_groups)
        require_count("min_features", self.min_features, least=1)
        if self.min_features > units.count:
            raise InputError(
                f"min_features is {self.min_features}, but there are {units.count} feature(s)"
            )
        most = units.count if self.max_features is None else self.max_features
        require_count("max_features", most, least=self.min_features)
        _require_room("max_features", most, units)
        require_count("max_subsets", self.max_subsets, least=1)
        return self._run(Exhaustive(units, self.min_features, most, self.max_subsets), data)
