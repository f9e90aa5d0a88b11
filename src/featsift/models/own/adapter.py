"""Between featsift's matrix of numbers and an estimator that expects something else."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from featsift.models.own.nesting import fresh, own_score


def _model_has(method: str) -> Callable[[Any], bool]:
    return lambda adapter: hasattr(adapter.model, method)


@dataclass(eq=False, repr=False)
class Adapter(BaseEstimator):
    """A model that takes the matrix and the caller's target, whatever it needs itself.

    ``frame`` turns the matrix into its X. It knows ``classes`` as 0, 1, ..., and counts a number
    in multiples of ``unit``. With ``signed_times`` it takes a censored time as a negative number,
    and predicts the hazard ratio.
    """

    model: Any
    frame: Callable[[Any], Any] | None = None
    classes: np.ndarray | None = None
    unit: float = 1.0
    signed_times: bool = False

    def inputs(self, X: Any) -> Any:
        return X if self.frame is None else self.frame(X)

    def fit(self, X: Any, y: Any, **options: Any) -> Adapter:
        self.model.fit(self.inputs(X), self._target(y), **options)
        return self

    def _target(self, y: Any) -> Any:
        if self.signed_times:
            events, times = (y[field] for field in y.dtype.names)
            ranks = 1 + np.unique(times, return_inverse=True)[1]  # a time of 0 has no sign
            return np.where(events, ranks, -ranks)
        if self.classes is None:
            return y if self.unit == 1 else np.asarray(y) / self.unit
        codes = {label: code for code, label in enumerate(self.classes.tolist())}
        return np.array([codes.get(label, -1) for label in np.asarray(y).tolist()])

    @property
    def classes_(self) -> np.ndarray:
        return self.model.classes_ if self.classes is None else np.sort(self.classes)

    def predict(self, X: Any) -> np.ndarray:
        answers = np.asarray(self.model.predict(self.inputs(X)))
        if self.signed_times:
            return np.log(answers)
        if self.classes is not None:
            return self.classes[answers.astype(int)]
        return answers if self.unit == 1 else answers.astype(float) * self.unit

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        shares = self.model.predict_proba(self.inputs(X))
        return shares if self.classes is None else shares[:, np.argsort(self.classes)]

    @available_if(_model_has("predict_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.log(self.predict_proba(X))

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        margins = self.model.decision_function(self.inputs(X))
        if self.classes is None:
            return margins
        order = np.argsort(self.classes)
        return margins[:, order] if margins.ndim == 2 else margins * (order[1] - order[0])

    def score(self, X: Any, y: Any, **options: Any) -> float:
        return own_score(self.model, self.inputs(X), self._target(y), **options)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)


@dataclass(eq=False, repr=False)
class EachTarget(RegressorMixin, BaseEstimator):
    """A copy of the estimator for each of several targets, on the rows where that is known."""

    estimator: Any

    def fit(self, X: Any, y: np.ndarray, **weights: np.ndarray) -> EachTarget:
        from sklearn.dummy import DummyRegressor
        from sklearn.utils import _safe_indexing

        self.estimators_ = []
        for values in y.T:
            rows = np.flatnonzero(~np.isnan(values))
            if len(np.unique(values[rows])) < 2:
                model = DummyRegressor().fit([[0]], values[rows[:1]] if len(rows) else [0])
            else:
                known = {key: each[rows] for key, each in weights.items()}
                model = fresh(self.estimator).fit(_safe_indexing(X, rows), values[rows], **known)
            self.estimators_.append(model)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.column_stack(
            [
                model.predict_proba(X)[:, 1]
                if is_classifier(model) and hasattr(model, "predict_proba")
                else model.predict(X)
                for model in self.estimators_
            ]
        )

    def score(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
        """The mean of the targets' R², each on the rows where it is known."""
        from sklearn.metrics import r2_score

        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        each = zip(y.T, self.predict(X).T, ~np.isnan(y.T), strict=True)
        return float(np.mean([r2_score(t[k], p[k], sample_weight=weights[k]) for t, p, k in each]))
