"""Recursive feature elimination, to a given size or to the best cross-validated one."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.intake import make_dataset
from featsift.data.picking import column_names
from featsift.errors import require_count
from featsift.models.estimator import Getter, Scorer, fit_estimator, scoring_function
from featsift.search.choice import Choice
from featsift.search.elimination import eliminate, eliminate_by_fold, ladder
from featsift.search.judge import mean_scores
from featsift.search.options import count_or_share
from featsift.search.units import live_columns, score_trace
from featsift.search.weighers import Plan
from featsift.selectors.base import Selector, by_input_column


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda selector: hasattr(getattr(selector, "estimator_", selector.estimator), method)


class _Eliminator(MetaEstimatorMixin, Selector):
    """The plan that both selectors follow, and prediction from the columns that remain."""

    __metadata_request__score: ClassVar = {"sample_weight": True}

    estimator: Any
    step: float
    standardize: bool
    importance_getter: Getter
    scoring: Any

    def _plan(self, data: Dataset, fewest: int) -> Plan:
        scoring_function(self.scoring)
        live, step = live_columns(data), count_or_share("step", self.step, data.n_columns)
        sizes = ladder(data.n_columns, min(fewest, int(live.sum())), step)
        return Plan(
            self.estimator, sizes, ~live, self.standardize, self.importance_getter, self.scoring
        )

    def _set_ranking(self, data: Dataset, ranking: np.ndarray) -> None:
        self.ranking_ = by_input_column(data, ranking, int(ranking.max()) + 1)

    def _adopt(self, data: Dataset, choice: Choice) -> None:
        kept = data.take(columns=np.sort(choice.order[: choice.size]))
        fitted = fit_estimator(self.estimator, kept, threads=parallel.workers())
        self.estimator_, self._design = fitted.estimator, fitted.design
        super()._adopt(data, choice)

    def _inputs(self, X: Any) -> Any:
        picked = self._pick(X)
        names = column_names(picked)
        categories = [names[j] if names else j for j in self._design.levels]
        return self._design.apply(make_dataset(picked, categorical=categories))

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    @available_if(_estimator_has("predict"))
    def predict(self, X: Any) -> np.ndarray:
        """Predict with the estimator, from the selected columns of ``X``."""
        inputs = self._inputs(X)
        return self.estimator_.predict(inputs)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The estimator's class probabilities, from the selected columns of ``X``."""
        inputs = self._inputs(X)
        return self.estimator_.predict_proba(inputs)

    @available_if(_estimator_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithms of `predict_proba`."""
        inputs = self._inputs(X)
        return self.estimator_.predict_log_proba(inputs)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """The estimator's decision function, from the selected columns of ``X``."""
        inputs = self._inputs(X)
        return self.estimator_.decision_function(inputs)

    @available_if(_estimator_has("score"))
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The estimator's score by ``scoring``, from the selected columns of ``X``."""
        inputs = self._inputs(X)
        return Scorer(self.scoring, y, sample_weight)(self.estimator_, inputs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = copy.deepcopy(get_tags(self.estimator))
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        for kind in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            kind.poor_score = True
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        return tags


class RFE(_Eliminator):
    """Fit, drop the least important columns, and repeat until few enough remain.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. Ridge and least squares are solved without refitting.
    n_features_to_select : int or float, optional
        A count or a share. By default, half.
    step : int or float
        How many columns leave in each round, or what share of the first count.
    importance_getter : "auto", "permutation", str or callable
        "auto" reads coefficients or tree importances (gain for LightGBM). "permutation" measures
        the loss on held-out rows, and suits any estimator. Otherwise an attribute's name, or a
        function of the fitted estimator.
    standardize : bool
        Standardise the columns for the fits that rank them, so that units never decide.
    scoring : str or callable, optional
        The scorer for permutation importance and for `score`.
    verbose : int
        Accepted for scikit-learn's sake; see ``progress``.
    task, categorical, random_state, n_jobs, progress
        As in `featsift.select`.

    Attributes
    ----------
    support_ : ndarray of bool
    ranking_ : ndarray of int
        1 for the selected columns, 2 for the last to leave, and so on.
    n_features_ : int
    estimator_ : estimator
        Fitted on the selected columns, in their own units.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = load_iris(return_X_y=True)
    >>> RFE(LogisticRegression(), n_features_to_select=2).fit(X, y).get_support()
    array([False, False,  True,  True])
    """

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: float | None = None,
        step: float = 1,
        importance_getter: Getter = "auto",
        standardize: bool = True,
        scoring: Any = None,
        verbose: int = 0,
        task: str | None = None,
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.step = step
        self.importance_getter = importance_getter
        self.standardize = standardize
        self.scoring = scoring
        self.verbose = verbose
        self.task = task
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _choose(self, data: Dataset) -> Choice:
        wanted = 0.5 if self.n_features_to_select is None else self.n_features_to_select
        plan = self._plan(data, count_or_share("n_features_to_select", wanted, data.n_columns))
        found, size = eliminate(plan, data), plan.sizes[-1]
        self._set_ranking(data, found.ranking(size))
        return Choice(found.order[~plan.dead[found.order]], size)


class RFECV(_Eliminator):
    """Eliminate within each fold, and keep as many columns as scored best on held-out rows.

    Parameters
    ----------
    estimator, step, importance_getter, standardize, verbose
        As in `RFE`.
    min_features_to_select : int
    cv : int, splitter or list of index pairs, optional
        By default 5 shuffled folds that respect classes, groups and time.
    scoring : str or callable, optional
        A scikit-learn scorer. By default, the estimator's own.
    task, categorical, random_state, n_jobs, progress
        As in `featsift.select`.

    Attributes
    ----------
    support_, ranking_, n_features_, estimator_
        As in `RFE`.
    cv_results_ : dict of ndarray
        By ascending ``n_features``: ``mean_test_score``, ``std_test_score`` and, for each fold k,
        ``split{k}_test_score``, ``split{k}_ranking`` and ``split{k}_support``.
    trace_ : Trace

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.linear_model import Ridge
    >>> X, y = make_friedman1(500, random_state=0)
    >>> RFECV(Ridge()).fit(X, y).get_support(indices=True)
    array([0, 1, 3, 4])
    """

    def __init__(
        self,
        estimator: Any,
        *,
        step: float = 1,
        min_features_to_select: int = 1,
        cv: Any = None,
        scoring: Any = None,
        importance_getter: Getter = "auto",
        standardize: bool = True,
        verbose: int = 0,
        task: str | None = None,
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.step = step
        self.min_features_to_select = min_features_to_select
        self.cv = cv
        self.scoring = scoring
        self.importance_getter = importance_getter
        self.standardize = standardize
        self.verbose = verbose
        self.task = task
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _choose(self, data: Dataset) -> Choice:
        require_count("min_features_to_select", self.min_features_to_select, least=1)
        plan = self._plan(data, self.min_features_to_select)
        found, folds = eliminate_by_fold(plan, data, data.resampler.folds(self.cv))
        sizes, scores = plan.sizes[::-1], np.array([fold.scores[::-1] for fold in folds]).T
        means = mean_scores(scores, next((fold.cause for fold in folds if fold.cause), None))
        order = found.order[~plan.dead[found.order]]
        size = min(sizes[means.argmax()], len(order))
        self._set_ranking(data, found.ranking(size))
        self.cv_results_ = {
            "n_features": np.array(sizes),
            "mean_test_score": np.where(np.isfinite(means), means, np.nan),
            "std_test_score": scores[:, np.isfinite(scores).any(axis=0)].std(axis=1),
        }
        for k, fold in enumerate(folds):
            # Stopping one round sooner lowers by one the rank of each column that has left.
            rankings = np.maximum(fold.ranking(sizes[0]) - np.arange(len(sizes))[:, np.newaxis], 1)
            self.cv_results_[f"split{k}_test_score"] = scores[:, k]
            self.cv_results_[f"split{k}_ranking"] = by_input_column(data, rankings, len(sizes) + 1)
            self.cv_results_[f"split{k}_support"] = by_input_column(data, rankings == 1, False)
        self.trace_ = score_trace(sizes, self.cv_results_["mean_test_score"], self.scoring, [])
        return Choice(order, size, trace=self.trace_)
