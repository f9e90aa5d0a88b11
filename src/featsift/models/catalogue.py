"""The model whose held-out score is reported: a built-in one by name, or any estimator."""

import functools
import importlib
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError, listed, unknown
from featsift.models.estimator import Trainer, fit_estimator, task_of
from featsift.models.learner import Model
from featsift.models.lightgbm import Boosted
from featsift.models.metrics import prior
from featsift.models.own.blueprint import Blueprint
from featsift.models.own.nesting import fresh, is_estimator
from featsift.tasks import CLASSIFICATION, REGRESSION
from featsift.tasks.survival import Survival

# Each is imported only when it is asked for.
MODELS = {
    "boosting": ("boosting", "Boosting"),
    "lightgbm": ("lightgbm", "LightGBM"),
    "linear": ("linear.learner", "Linear"),
    "scorecard": ("scorecard", "Scorecard"),
}


def make_model(model: Any, data: Dataset) -> Model:
    """What ``model=`` stands for, checked against the whole table and its target."""
    check_model(model, data)
    if not isinstance(model, str):
        return functools.partial(
            Trainer, model, blueprint=Blueprint(fresh(model), data).settle(data)
        )
    module, name = MODELS[model]
    return getattr(importlib.import_module(f"featsift.models.{module}"), name)


def check_model(model: Any, data: Dataset) -> None:
    if isinstance(model, str):
        if model not in MODELS:
            raise unknown("model", model, list(MODELS))
        if model == "scorecard" and (data.target.kind, data.target.outputs) != (CLASSIFICATION, 1):
            raise InputError(
                f"a scorecard needs a target of two classes, which {data.target.name!r} is not; "
                "use model='linear' or 'boosting'"
            )
        return
    if not is_estimator(model) or not hasattr(type(model), "predict"):
        raise InputError(f"model must be {listed(MODELS)} or an estimator, not {model!r}")
    made_for, target = task_of(model), data.target
    labels = all(part.n_classes for part in [task for _, task in target.parts] or [target])
    numbers = target.kind not in (CLASSIFICATION, Survival.kind)
    suits = {
        CLASSIFICATION: labels,
        REGRESSION: numbers,
        Survival.kind: target.kind == Survival.kind,
    }
    if made_for and not suits[made_for]:
        raise InputError(f"{type(model).__name__} does not suit {target.kind}; see task")


def fit_model(model: Any, data: Dataset, cautious: bool = False) -> Any:
    """Fit on all of a Dataset. With no columns, or nothing to tell apart, that is its prior."""
    response = data.target.response
    if not data.n_columns or response.min() == response.max():
        return _Constant(prior(data))
    if isinstance(model, str) and model == "lightgbm":
        return Boosted(data, cautious=cautious)
    return _Estimator(model, data)


def linear_estimator(data: Dataset, standardized: bool = False) -> Any:
    """A linear model. Unless its columns come ``standardized``, it is one that ignores units."""
    from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if not data.target.n_classes:
        return Ridge() if standardized else LinearRegression()
    logistic = LogisticRegression(max_iter=1000)
    return (
        logistic
        if standardized
        else make_pipeline(StandardScaler(with_mean=not data.is_sparse), logistic)
    )


class _Constant:
    def __init__(self, value: np.ndarray) -> None:
        self.value = value

    def predict(self, data: Dataset) -> np.ndarray:
        return np.tile(self.value, (data.n_rows, 1))


class _Estimator:
    def __init__(self, model: Any, data: Dataset) -> None:
        linear = isinstance(model, str)
        self.fitted = fit_estimator(
            linear_estimator(data, True) if linear else model, data, standardize=linear
        )

    def predict(self, data: Dataset) -> np.ndarray:
        from scipy.special import softmax

        estimator, X, classes = self.fitted.estimator, self.fitted.inputs(data), data.target.classes
        if classes is None:
            return np.asarray(estimator.predict(X), float).reshape(data.n_rows, 1)
        if hasattr(estimator, "predict_proba"):
            seen = estimator.predict_proba(X)
        elif hasattr(estimator, "decision_function"):
            margin = estimator.decision_function(X)
            seen = softmax(
                np.column_stack([0 * margin, margin]) if margin.ndim == 1 else margin, axis=1
            )
        else:
            seen = estimator.predict(X)[:, np.newaxis] == estimator.classes_
        shares = np.zeros((data.n_rows, len(classes)))
        shares[:, np.searchsorted(classes, estimator.classes_)] = seen
        return shares[:, 1:] if len(classes) == 2 else shares
