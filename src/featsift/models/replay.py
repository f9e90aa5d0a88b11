"""Handing stored predictions to scikit-learn's scorers, which expect to ask a model."""

import copy
import inspect
import warnings
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.estimator import weights_of
from featsift.models.learner import Predictions
from featsift.tasks import Task


class _Numbers(RegressorMixin, BaseEstimator):
    def __init__(self, made: Predictions) -> None:
        self.made = made

    def predict(self, X: Any) -> np.ndarray:
        return self.made.values[:, 0] if self.made.values.shape[1] == 1 else self.made.values


class _Classes(ClassifierMixin, BaseEstimator):
    """It answers with its classes in sorted order, as scikit-learn's own classifiers do."""

    def __init__(self, made: Predictions, classes: np.ndarray) -> None:
        self.made, self.classes, self.order = made, classes, np.argsort(classes)
        self.classes_ = classes[self.order]

    def predict_proba(self, X: Any) -> np.ndarray:
        shares = self.made.values
        return (np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares)[:, self.order]

    @available_if(lambda self: self.made.margins is not None)
    def decision_function(self, X: Any) -> np.ndarray:
        margins = self.made.margins
        assert margins is not None
        if margins.shape[1] > 1:
            return margins[:, self.order]
        return margins[:, 0] if self.order[1] == 1 else -margins[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        if self.made.labels is not None:
            return self.made.labels
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def with_positive(scorer: Any, target: Task) -> Any:
    """The scorer, told of the positive class if it takes one and was given none."""
    given = getattr(scorer, "_kwargs", {"pos_label": None})
    if target.classes is None or target.n_classes != 2 or "pos_label" in given:
        return scorer
    if "pos_label" not in inspect.signature(scorer._score_func).parameters:
        return scorer
    told = copy.copy(scorer)
    told._kwargs = given | {"pos_label": target.classes.tolist()[1]}
    return told


def replay(scorer: Any, rows: Dataset, made: Predictions) -> float:
    """Call the scorer with the caller's own labels, and a model that repeats these predictions.

    Several targets with gaps are scored each where it is known, and averaged.
    """
    target, weights = rows.target, weights_of(rows)
    if not (target.parts and np.isnan(target.labels).any()):
        return _call(scorer, target, target.labels, made, weights)
    each = []
    for k, (known, _) in enumerate(target.parts):
        if len(known):
            own, y = Predictions(made.values[known, k : k + 1]), target.labels[known, k]
            each.append(_call(scorer, target, y, own, None if weights is None else weights[known]))
    return float(np.mean(each))


def _call(scorer: Any, target: Task, y: Any, made: Predictions, weights: Any) -> float:
    model = _Numbers(made) if target.classes is None else _Classes(made, target.classes)
    options = {} if weights is None else {"sample_weight": weights}
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(enable_metadata_routing=False),
        ):
            return float(scorer(model, made.values, y, **options))
    except (ValueError, TypeError) as error:
        if isinstance(error, ValueError) and len(np.unique(target.values)) < target.n_classes:
            return np.nan
        raise InputError(f"scoring failed on these rows: {error}") from error
