"""Handing stored predictions to scikit-learn's scorers, which expect to ask a model."""

import copy
import inspect
import warnings
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from featsift.errors import InputError
from featsift.models.learner import Predictions
from featsift.tasks import Task

# These have no form for several labels. Some would take them for the classes of one target.
OF_ONE_LABEL = ("log_loss", "brier", "balanced_accuracy", "matthews", "likelihood_ratio", "kappa")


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


class _Labels(ClassifierMixin, BaseEstimator):
    """It answers for several yes/no labels, as a MultiOutputClassifier does."""

    def __init__(self, shares: np.ndarray) -> None:
        self.shares, self.classes_ = shares, [np.arange(2)] * shares.shape[1]

    def predict_proba(self, X: Any) -> list[np.ndarray]:
        return [np.column_stack([1 - share, share]) for share in self.shares.T]

    def predict(self, X: Any) -> np.ndarray:
        return (self.shares > 0.5).astype(int)


def is_for_numbers(scorer: Any) -> bool:
    return getattr(getattr(scorer, "_score_func", None), "__module__", "").endswith("_regression")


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


def replay(scorer: Any, target: Task, made: Predictions, weights: Any) -> float:
    """Call the scorer with the caller's own labels, and a model that repeats these predictions."""
    if target.parts:
        return replay_several(scorer, target.labels, made.values, weights)
    model = _Numbers(made) if target.classes is None else _Classes(made, target.classes)
    return _call(scorer, model, target.labels, weights, target.n_classes)


def replay_several(scorer: Any, y: np.ndarray, made: np.ndarray, weights: Any) -> float:
    """Each target is scored alone, and they are averaged, if there are gaps or the scorer needs it.

    Targets that are all 0 or 1 are labels, unless the scorer is one for numbers.
    """
    gaps = np.isnan(y)
    labels = np.isin(y[~gaps], (0, 1)).all() and not is_for_numbers(scorer)
    name = getattr(getattr(scorer, "_score_func", None), "__name__", "")
    binary = getattr(scorer, "_kwargs", {}).get("average") == "binary"
    alone = binary or any(word in name for word in OF_ONE_LABEL)
    if not (alone or gaps.any()):
        return _call(scorer, _Labels(made) if labels else _Numbers(Predictions(made)), y, weights)
    each = []
    for k in np.flatnonzero(~gaps.all(axis=0)):
        known = ~gaps[:, k]
        own, truth = Predictions(made[known, k : k + 1]), y[known, k]
        model = _Classes(own, np.arange(2)) if labels else _Numbers(own)
        if labels and not alone:  # given once, a macro average would be over its yes and its no
            model, truth = _Labels(own.values.repeat(2, axis=1)), np.column_stack([truth, truth])
        counted = None if weights is None else weights[known]
        each.append(_call(scorer, model, truth, counted, 2 if labels else 0))
    return float(np.mean([own for own in each if not np.isnan(own)] or np.nan))


def _call(scorer: Any, model: Any, y: Any, weights: Any, n_classes: int = 0) -> float:
    """NaN if the scorer refuses rows that lack one of the classes."""
    options = {} if weights is None else {"sample_weight": weights}
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(enable_metadata_routing=False),
        ):
            return float(scorer(model, np.zeros((len(y), 1)), y, **options))
    except (ValueError, TypeError) as error:
        if isinstance(error, ValueError) and len(np.unique(y)) < n_classes:
            return np.nan
        raise InputError(f"scoring failed on these rows: {error}") from error
