"""Handing stored predictions to scikit-learn's scorers, which expect to ask a model."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from featsift.data.dataset import Dataset
from featsift.errors import InputError


class _Numbers(RegressorMixin, BaseEstimator):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]


class _Classes(ClassifierMixin, BaseEstimator):
    classes_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - X, X]) if X.shape[1] == 1 else X

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def score_replayed(scorer: Any, data: Dataset, rows: np.ndarray, predictions: np.ndarray) -> float:
    """Call the scorer with a model that returns its input, and the predictions as that input."""
    target = data.target.take(rows)
    model, y = _Numbers(), target.labels
    if target.classes is not None:
        model = _Classes()
        model.classes_ = target.classes
        # Scorers take 1 for the positive class, unless they were told of another.
        if "pos_label" not in getattr(scorer, "_kwargs", {"pos_label"}) and target.n_classes == 2:
            model.classes_, y = np.arange(2), target.response
    weights = {} if data.weights is None else {"sample_weight": data.weights[rows]}
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(scorer(model, predictions, y, **weights))
    except (ValueError, TypeError) as error:
        if isinstance(error, ValueError) and len(np.unique(y)) < target.n_classes:
            return np.nan
        raise InputError(f"scoring failed on these rows: {error}") from error
