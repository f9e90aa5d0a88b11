"""Every ``method`` of `select`, as a search that one fold can run."""

import functools
import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError, unknown
from featsift.models.catalogue import linear_estimator
from featsift.models.estimator import fit_estimator
from featsift.models.lightgbm import lightgbm_estimator
from featsift.scores.consensus import consensus
from featsift.scores.engine import compute, objection, require_some
from featsift.scores.registry import METHODS
from featsift.search import catalogue  # noqa: F401
from featsift.search.auto import auto_search
from featsift.search.choice import Choice, Goal
from featsift.search.fold_model import FoldModel
from featsift.search.mrmr import run_mrmr
from featsift.search.shortlist import forest_gains, merged
from featsift.workflow.trials import Search

GREEDY = {"mrmr": "fcq", "jmi": "jmi", "cmim": "cmim"}
WRAPPERS = ("boruta", "stability", "rfecv", "forward", "backward")
GREEDY_PICKS = 100
STEPWISE_COLUMNS = 16
INNER_FOLDS = 3


def make_search(method: Any, options: dict[str, Any], scoring: Any, data: Dataset) -> Search:
    """Check a method and its options, before any work is done."""
    allowed: list[str] = []
    if not isinstance(method, str):
        if isinstance(method, type) or not hasattr(method, "get_support"):
            raise InputError(f"method must be a name or a selector instance, not {method!r}")
        search = functools.partial(_by_selector, selector=method)
    elif method == "auto":
        search = functools.partial(auto_search)
    elif method == "consensus":
        search, allowed = functools.partial(_by_consensus, **options), ["methods", "weights"]
    elif method in GREEDY:
        search = functools.partial(_greedily, **{"criterion": GREEDY[method], **options})
        allowed = ["criterion"]
    elif method in WRAPPERS:
        search = functools.partial(_by_wrapper, name=method, scoring=scoring, options=options)
        allowed = list(inspect.signature(_wrapper_class(method)).parameters)
    elif method in METHODS:
        if problem := objection(METHODS[method], data):
            raise InputError(problem)
        search = functools.partial(_by_score, name=method, options=options)
        allowed = list(METHODS[method].options)
    else:
        raise unknown("method", method, ["auto", "consensus", *GREEDY, *WRAPPERS, *METHODS])
    for option in options:
        if option not in allowed:
            raise InputError(f"select has no option {option!r} with this method")
    return search


def _by_score(model: FoldModel, goal: Goal, name: str, options: dict[str, Any]) -> list[Choice]:
    defaults = {"estimator": _estimator(model, True)} if name == "rfe" else {}
    scores = compute(model.train, name, **defaults | options)
    require_some(scores)
    return [Choice(scores.order)]


def _by_consensus(model: FoldModel, goal: Goal, **options: Any) -> list[Choice]:
    return [Choice(consensus(model.train, **options).order)]


def _greedily(model: FoldModel, goal: Goal, criterion: str) -> list[Choice]:
    return [replace(run_mrmr(model.train, goal.k or GREEDY_PICKS, criterion)[0], size=None)]


def _by_selector(model: FoldModel, goal: Goal, selector: Any) -> list[Choice]:
    from sklearn.base import clone

    if hasattr(selector, "_choose"):
        return [clone(selector)._choose(model.train)]
    fitted = fit_estimator(selector, model.train)
    owner = fitted.design.owner
    chosen = np.bincount(owner, fitted.estimator.get_support()) > 0
    merit = np.full(len(chosen), -np.inf)
    ranks = -np.asarray(getattr(fitted.estimator, "ranking_", np.zeros(len(owner))))
    np.fmax.at(merit, owner, getattr(fitted.estimator, "scores_", ranks))
    return [Choice(np.lexsort((-merit, ~chosen)), int(chosen.sum()))]


def _by_wrapper(
    model: FoldModel, goal: Goal, name: str, scoring: Any, options: dict[str, Any]
) -> list[Choice]:
    data, build = model.train, _wrapper_class(name)
    if name in ("boruta", "stability"):
        return [build(**options)._choose(data)]
    if scoring in (None, "auc", "roc_auc"):
        # Inner folds may lack one of many classes, and AUC would then be undefined.
        scoring = {0: "r2", 2: "roc_auc"}.get(data.target.n_classes, "accuracy")
    settings = {
        "estimator": _estimator(model, name == "rfecv"),
        "scoring": scoring,
        "cv": INNER_FOLDS,
    }
    if name == "rfecv":
        return [build(**settings | {"step": 0.1} | options)._choose(data)]
    # A step costs a fit for every column, so only least squares searches them all.
    pool = np.arange(data.n_columns)
    if model.built_in != "linear" or data.target.n_classes or data.n_columns > data.n_rows:
        opinions = [
            np.argsort(-gains, kind="stable") for gains in (model.gains(pool), forest_gains(data))
        ]
        room = len(goal.forced) + max(STEPWISE_COLUMNS, 2 * (goal.k or 0))
        pool = np.sort(merged(goal.forced, *opinions)[:room])
    end = goal.k or (GREEDY_PICKS if name == "forward" else 1)
    settings |= {"direction": name, "keep": np.searchsorted(pool, goal.forced).tolist() or None}
    settings |= {"n_features_to_select": min(max(end, len(goal.forced)), len(pool))}
    shortlist = data.take(columns=pool)
    found = build(**settings | options)._choose(shortlist)
    subsets = {size: pool[np.asarray(subset, np.int64)] for size, subset in found.subsets.items()}
    return [Choice(pool[found.order], None, subsets, found.trace)]


def _wrapper_class(name: str) -> Any:
    from featsift.selectors import boruta, elimination, stability, subsets

    classes = {
        "boruta": boruta.Boruta,
        "stability": stability.StabilitySelector,
        "rfecv": elimination.RFECV,
    }
    return classes.get(name, subsets.SequentialFeatureSelector)


def _estimator(model: FoldModel, standardized: bool) -> Any:
    """The model as a scikit-learn estimator, for a search to wrap."""
    if model.built_in == "linear":
        return linear_estimator(model.train, standardized)
    return lightgbm_estimator(model.train) if model.built_in else model.given
