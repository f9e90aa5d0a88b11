"""Recursive feature elimination, to a given size or to the best cross-validated one."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from featsift import parallel
from featsift.data.coding import Coding
from featsift.data.columns import column_of
from featsift.data.dataset import Dataset
from featsift.data.inputs import is_sparse
from featsift.data.intake import OUTCOME_PARTS, make_dataset
from featsift.data.kinds import Kind
from featsift.data.picking import column_names, opened
from featsift.data.queries import collected
from featsift.data.roles import require_one_order
from featsift.models.estimator import Scorer, fit_estimator, scoring_function, weights_of
from featsift.models.own.nesting import tags_of
from featsift.models.replay import with_positive
from featsift.search.choice import Choice
from featsift.search.elimination import CrossValidated, Recursive
from featsift.search.options import count_or_share
from featsift.search.units import Units
from featsift.selectors.base import AdjustableSelector, by_input_column


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda selector: hasattr(getattr(selector, "estimator_", selector.estimator), method)


def _has_gaps(y: Any) -> bool:
    """Whether a single target is missing in some rows."""
    return np.ndim(y) == 1 and bool(np.isnan(column_of(y).numbers()).any())


def _delegated(method: str) -> Any:
    def call(self: _Eliminator, X: Any) -> np.ndarray:
        inputs = self._inputs(X)
        return getattr(self._fitted.estimator, method)(inputs)

    call.__name__ = method
    call.__doc__ = f"The estimator's ``{method}``, from the selected columns of ``X``."
    return available_if(_estimator_has(method))(call)


@dataclass(eq=False, repr=False, kw_only=True)
class _Eliminator(MetaEstimatorMixin, AdjustableSelector, Recursive):
    """Prediction from the columns that remain."""

    __metadata_request__score: ClassVar = {"sample_weight": True}

    _weights_as_given = True

    verbose: int = 0

    def _set_ranking(self, data: Dataset, ranking: np.ndarray) -> None:
        self.ranking_ = by_input_column(data, ranking, int(ranking.max()) + 1)

    def _adopt(self, data: Dataset, choice: Choice) -> None:
        kept = data.take(columns=np.sort(choice.order[: choice.size]))
        self._fitted = fit_estimator(self.estimator, kept, threads=parallel.workers())
        self.estimator_, self._coding = self._fitted.own, Coding.of(kept)
        self._outcome: dict[str, Any] = {
            role: name for role, name in data.roles if role in OUTCOME_PARTS
        }
        super()._adopt(data, choice)

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self)
        labelled = np.flatnonzero(self._coding.kinds >= Kind.ORDINAL).tolist()
        picked = self._pick(opened(X, self.get_feature_names_out()[labelled].tolist()))
        names = column_names(picked)
        data = make_dataset(picked, categorical=[names[j] if names else j for j in labelled])
        return self._fitted.design.apply(data if is_sparse(picked) else self._coding.apply(data))

    @property
    def classes_(self) -> np.ndarray:
        return self._fitted.estimator.classes_

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    predict_log_proba = _delegated("predict_log_proba")
    decision_function = _delegated("decision_function")

    @available_if(_estimator_has("score"))
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The estimator's score by ``scoring``, from the selected columns of ``X``.

        ``y`` and ``sample_weight`` are values or, as in `fit`, names of columns.
        """
        X, given = collected(X, {"y": y, "sample_weight": sample_weight})
        y, sample_weight = given.values()
        inputs, target = self._inputs(X), self._fitted.target
        assert target
        several = bool(target.parts) and isinstance(y, list) and np.ndim(y) == 1
        if several or isinstance(y, str) or isinstance(sample_weight, str) or _has_gaps(y):
            data = make_dataset(
                X,
                y,
                task=target.kind,
                positive=self.positive,
                sample_weight=sample_weight,
                **self._outcome,
            )
            y, sample_weight = data.target.labels, weights_of(data)
            inputs = inputs if data.rows is None else inputs[data.rows]
        else:
            given = {"X": X} | given
            require_one_order({k: v.index for k, v in given.items() if hasattr(v, "iloc")})
        scoring = with_positive(scoring_function(self.scoring), target)
        return Scorer(scoring, y, sample_weight)(self._fitted.estimator, inputs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if (inner := copy.deepcopy(tags_of(self.estimator))) is None:
            return tags
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        for kind in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            kind.poor_score = True
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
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
    importance_getter : "auto", "permutation", "shap", str or callable
        "auto" reads coefficients or tree importances (gain for LightGBM). "permutation" measures
        the loss on held-out rows, and suits any estimator. "shap" is the mean absolute SHAP value
        of a tree model. Otherwise an attribute's name, or a function of the fitted estimator.
    standardize : bool
        Standardise the columns, and several targets, for the fits that rank them.
    scoring : str or callable, optional
        The scorer for permutation importance and for `score`.
    keep : list of str or int, optional
        Columns that never leave.
    families : dict, optional
        Sets of columns, by list or by pattern, that leave together and count as one.
    verbose : int
        Accepted for scikit-learn's sake; see ``progress``.
    task, positive, adjust, categorical, random_state, n_jobs, progress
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

    n_features_to_select: float | None = None

    def _choose(self, data: Dataset) -> Choice:
        wanted = 0.5 if self.n_features_to_select is None else self.n_features_to_select
        units = Units(data, self.keep, self.families)
        sizes = self.ladder(units, count_or_share("n_features_to_select", wanted, units.count))
        found = self.eliminate(data, units, sizes)
        self._set_ranking(data, found.ranking(sizes[-1]))
        return found.choice(sizes[-1])


@dataclass(eq=False, repr=False, kw_only=True)
class RFECV(_Eliminator, CrossValidated):
    """Eliminate within each fold, and keep as many columns as scored best on held-out rows.

    Parameters
    ----------
    estimator, step, importance_getter, standardize, keep, families, verbose
        As in `RFE`.
    min_features_to_select : int
    cv : int, splitter or list of index pairs, optional
        By default 5 shuffled folds that respect classes, groups and time.
    scoring : str or callable, optional
        A scikit-learn scorer. By default, the estimator's own.
    task, positive, adjust, categorical, random_state, n_jobs, progress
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

    _resamples = True

    def _choose(self, data: Dataset) -> Choice:
        choice, found, folds = self.search(data)
        sizes, means = found.sizes[::-1], np.array(found.scores[::-1])
        scores = np.array([fold.scores[::-1] for fold in folds]).T
        self._set_ranking(data, found.ranking(sizes[np.nanargmax(means)]))
        self.trace_ = choice.trace
        self.cv_results_ = {
            "n_features": np.array(sizes),
            "mean_test_score": means,
            "std_test_score": scores[:, np.isfinite(scores).any(axis=0)].std(axis=1),
        }
        for k, fold in enumerate(folds):
            # Stopping one round sooner lowers by one the rank of each column that has left.
            rankings = np.maximum(fold.ranking(sizes[0]) - np.arange(len(sizes))[:, np.newaxis], 1)
            self.cv_results_[f"split{k}_test_score"] = scores[:, k]
            self.cv_results_[f"split{k}_ranking"] = by_input_column(data, rankings, len(sizes) + 1)
            self.cv_results_[f"split{k}_support"] = by_input_column(data, rankings == 1, False)
        return choice
