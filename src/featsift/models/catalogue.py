"""The model whose held-out score is reported: a built-in one by name, or any estimator."""

import functools
import importlib
from typing import Any

from featsift.data.dataset import Dataset
from featsift.errors import InputError, listed, unknown
from featsift.models.estimator import Trainer, require_suited
from featsift.models.learner import Model
from featsift.models.own.blueprint import Blueprint
from featsift.models.own.nesting import fresh, is_estimator

# Each is imported only when it is asked for.
MODELS = {
    "boosting": ("boosting", "Boosting"),
    "lightgbm": ("lightgbm", "LightGBM"),
    "linear": ("linear.learner", "Linear"),
    "scorecard": ("scorecard", "Scorecard"),
}


def make_model(model: Any, data: Dataset) -> Model:
    """What ``model=`` stands for, checked against the whole table and its target."""
    target = data.target
    if not isinstance(model, str):
        if not is_estimator(model) or not hasattr(type(model), "predict"):
            raise InputError(f"model must be {listed(MODELS)} or an estimator, not {model!r}")
        require_suited(model, target)
        blueprint = Blueprint(fresh(model), data).settle(data)
        return functools.partial(Trainer, model, blueprint=blueprint)
    if model not in MODELS:
        raise unknown("model", model, list(MODELS))
    if model == "scorecard" and target.n_classes != 2:
        raise InputError(
            f"a scorecard needs a target of two classes, which {target.name!r} is not; "
            "use model='linear' or 'boosting'"
        )
    module, name = MODELS[model]
    return getattr(importlib.import_module(f"featsift.models.{module}"), name)
