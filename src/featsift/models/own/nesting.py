"""Estimators inside estimators: finding them, and making copies that behave."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from featsift.data.inputs import is_instance
from featsift.errors import InputError
from featsift.tasks.survival import Survival

THREADED = ("RandomForest", "ExtraTrees")
# Wrappers that ask nothing of the columns themselves, and hand on every one.
TRANSPARENT = (
    *("sklearn.calibration", "sklearn.model_selection", "sklearn.compose", "sklearn.multi"),
    *("sklearn.ensemble._voting", "sklearn.ensemble._stacking"),
)
# Those that hand weights on fully only by metadata routing, and the models that refuse it.
ROUTERS = ("sklearn.calibration", "sklearn.model_selection", "sklearn.multiclass")
UNROUTED = ("AdaBoost",)
CATBOOST_VOLUMES = ("verbose", "silent", "logging_level", "verbose_eval")


def is_lightgbm(estimator: Any) -> bool:
    return is_instance(estimator, "lightgbm", "LGBMModel")


def is_xgboost(estimator: Any) -> bool:
    return is_instance(estimator, "xgboost", "XGBModel")


def is_catboost(estimator: Any) -> bool:
    return is_instance(estimator, "catboost", "CatBoost")


def is_histogram_booster(estimator: Any) -> bool:
    return type(estimator).__name__.startswith("HistGradientBoosting")


def is_pipeline(estimator: Any) -> bool:
    return is_instance(estimator, "sklearn.pipeline", "Pipeline")


def is_column_transformer(estimator: Any) -> bool:
    return is_instance(estimator, "sklearn.compose", "ColumnTransformer")


def is_estimator(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(value, "fit") and hasattr(value, "get_params")


def tags_of(estimator: Any) -> Any:
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        return None
    return estimator.__sklearn_tags__()


def everything_in(value: Any, but: str = "") -> Iterator[Any]:
    """An estimator and all that it holds, a search's candidates included, ``but`` one option."""
    if is_estimator(value):
        yield value
        value = None if is_catboost(value) else value.get_params(deep=False) | {but: None}
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from everything_in(item, but)


def wrapped(estimator: Any) -> list[tuple[str, Any]]:
    """The estimators to which a wrapper hands its columns as they are, by parameter."""
    names = ("estimator", "regressor", "estimators", "transformer_list")
    given = estimator.get_params(deep=False) if vars(estimator).keys() & names else {}
    return [(name, given[name]) for name in names if given.get(name) is not None]


def cores(estimator: Any, through_steps: bool = True) -> list[Any]:
    """The estimators that predict, inside wrappers and, ``through_steps``, at a Pipeline's end."""
    if is_pipeline(estimator) and (through_steps or len(estimator.steps) == 1):
        return cores(estimator.steps[-1][1], through_steps)
    if not is_estimator(estimator):
        return []
    if not type(estimator).__module__.startswith(TRANSPARENT):
        return [estimator]
    inner = [
        member
        for _, held in wrapped(estimator)
        for member in ([pair[1] for pair in held] if isinstance(held, list) else [held])
    ]
    return [core for member in inner for core in cores(member, through_steps)] or [estimator]


def fresh(estimator: Any) -> Any:
    """An unfitted copy. scikit-learn's ``clone`` refuses a CatBoost that has a list or a dict."""
    from sklearn.base import clone

    if any(map(is_catboost, everything_in(estimator))):
        estimator = copy.deepcopy(estimator)
        for part in filter(is_catboost, everything_in(estimator)):
            _help(part)
    return clone(estimator, safe=False)


def _help(model: Any) -> Any:
    """Give a CatBoost what scikit-learn's wrappers need to copy it, and to pass it weights."""
    model.__sklearn_clone__ = functools.partial(_rebuild, model)
    model.get_metadata_routing = _weights_wanted
    return model


def _weights_wanted() -> Any:
    from sklearn.utils.metadata_routing import MetadataRequest

    request = MetadataRequest(owner="CatBoost")
    request.fit.add_request(param="sample_weight", alias=True)
    return request


def _rebuild(model: Any) -> Any:
    return _help(type(model)(**model.get_params()))


def prepared(estimator: Any, seed: int, threads: int = 1) -> Any:
    """A seeded, quiet copy that keeps to its threads, and bears a level that its fold lacked."""
    if not is_estimator(estimator):
        raise InputError(f"estimator must be a scikit-learn estimator, not {estimator!r}")
    model = fresh(estimator)
    for part in everything_in(model):
        if changes := _manners(part, seed % 2**31, threads):
            part.set_params(**changes)
    return model


def _manners(part: Any, seed: int, threads: int) -> dict[str, Any]:
    given, name = part.get_params(deep=False), type(part).__name__
    defaults: dict[str, Any] = {"random_state": seed} if "random_state" in given else {}
    changes: dict[str, Any] = {}
    if (jobs := given.get("n_jobs")) is not None:
        changes["n_jobs"] = threads if jobs < 1 else min(jobs, threads)
    if name.startswith(THREADED) or is_xgboost(part) or is_lightgbm(part):
        defaults["n_jobs"] = threads
    if is_lightgbm(part):
        defaults["deterministic"] = True
        defaults |= {} if "verbosity" in given else {"verbose": -1}
        defaults |= {} if "force_row_wise" in given else {"force_col_wise": True}
    elif is_catboost(part):
        changes |= {"thread_count": threads, "allow_writing_files": False}
        defaults |= {} if "random_state" in given else {"random_seed": seed}
        defaults |= {} if given.keys() & CATBOOST_VOLUMES else {"logging_level": "Silent"}
    elif name == "OneHotEncoder" and given.get("handle_unknown") == "error":
        changes["handle_unknown"] = "ignore"
    elif name == "OrdinalEncoder" and given.get("handle_unknown") == "error":
        changes |= {"handle_unknown": "use_encoded_value", "unknown_value": -1}
    return {key: value for key, value in defaults.items() if given.get(key) is None} | changes


def accepts_weights(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "sample_weight" or p.kind == p.VAR_KEYWORD for p in parameters)


def own_score(model: Any, X: Any, y: Any, **weights: Any) -> float:
    """The model's ``score``. Where that takes no weights, as CatBoost's, the accuracy or R².

    A regressor's R² means nothing for censored times, so its risks get the C-index.
    """
    from sklearn.base import is_classifier
    from sklearn.metrics import accuracy_score, r2_score

    fields = getattr(getattr(y, "dtype", None), "names", None)
    if fields and getattr(tags_of(model), "estimator_type", None) == "regressor":
        events, times = (np.ascontiguousarray(y[field]) for field in fields)
        risks = np.asarray(model.predict(X), float).reshape(-1, 1)
        each = np.asarray(weights.get("sample_weight", np.ones(len(y))), float)
        return Survival("", times.astype(float), events=events).score(risks, each).value
    if not weights or accepts_weights(model.score):
        return model.score(X, y, **weights)
    metric = accuracy_score if is_classifier(model) else r2_score
    return metric(y, model.predict(X), **weights)


def direct_weights(estimator: Any) -> tuple[str, bool]:
    """The keyword that takes weights to the model, and whether it needs metadata routing.

    Where it does, the estimator's parts are told which of them want the weights.
    """
    for core in cores(estimator):
        if not accepts_weights(core.fit):
            raise InputError(
                f"{type(core).__name__} takes no sample_weight; "
                "use an estimator that does, or leave the weights (--weights) out"
            )
    keyword, last, parts = "", estimator, list(everything_in(estimator))
    while is_pipeline(last):
        keyword, last = f"{keyword}{last.steps[-1][0]}__", last.steps[-1][1]
    # No keyword reaches a Pipeline's last step through a wrapper.
    hidden = cores(last) != [last] and any(map(is_pipeline, everything_in(last)))
    if not hidden and not any(type(part).__module__.startswith(ROUTERS) for part in parts):
        return f"{keyword}sample_weight", False
    if not (refusing := [part for part in parts if type(part).__name__.startswith(UNROUTED)]):
        _request_weights(parts)
        return "sample_weight", True
    if hidden or any(type(part).__module__ == "sklearn.multiclass" for part in parts):
        raise InputError(
            f"scikit-learn cannot take weights through {type(last).__name__} to "
            f"{type(refusing[0]).__name__}; use another, or leave the weights (--weights) out"
        )
    return f"{keyword}sample_weight", False


def _request_weights(parts: list[Any]) -> None:
    from sklearn import config_context
    from sklearn.metrics import get_scorer

    with config_context(enable_metadata_routing=True):
        for part in parts:
            for method in ("fit", "score"):
                request = getattr(part, f"set_{method}_request", None)
                if request and "sample_weight" in inspect.signature(request).parameters:
                    request(sample_weight=hasattr(part, "predict"))
            scoring = getattr(part, "scoring", None)
            if wrapped(part) and (
                isinstance(scoring, str) or hasattr(scoring, "set_score_request")
            ):
                part.scoring = get_scorer(scoring).set_score_request(sample_weight=True)
