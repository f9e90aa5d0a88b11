"""The other methods of `select`: scores, their consensus, and the classic searches."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.units import first_of_each
from featsift.errors import InputError, unknown
from featsift.models.estimator import fit_estimator
from featsift.scores.consensus import consensus
from featsift.scores.cutoffs import cut
from featsift.scores.engine import compute, measure, objection, require_some
from featsift.scores.registry import METHODS
from featsift.search import catalogue  # noqa: F401
from featsift.search.boruta import run_boruta
from featsift.search.choice import Choice
from featsift.search.elimination import CrossValidated
from featsift.search.ground import Goal, Ground
from featsift.search.ladder import eliminate
from featsift.search.mrmr import run_mrmr
from featsift.search.registry import SEARCHES, Search, search
from featsift.search.stability import Stability
from featsift.search.subsets import Stepwise

GREEDY_PICKS = 100
STEPWISE_UNITS = 16
INNER_FOLDS = 3

Searching = Callable[[Ground, Goal], Choice]


def make_search(method: Any, options: dict[str, Any], data: Dataset) -> Searching:
    """Check a method and its options, before any work is done."""
    if not isinstance(method, str):
        if isinstance(method, type) or not hasattr(method, "get_support"):
            raise InputError(f"method must be a name or a selector instance, not {method!r}")
        if getattr(method, "adjust", None) is not None and not data.adjust:
            raise InputError("give adjust to select itself, whose models need it too")
        found = Search(_by_selector, fixed={"selector": method})
    elif method in SEARCHES:
        found = SEARCHES[method]
    elif method in METHODS:
        if problem := objection(METHODS[method], data):
            raise InputError(problem)
        found = Search(_by_score, (*METHODS[method].options, "fdr"), {"name": method})
    else:
        raise unknown("method", method, list(dict.fromkeys([*SEARCHES, *METHODS])))
    for option in options:
        if option == "fdr" and option not in found.options:
            raise InputError("fdr (--fdr) needs a method with p-values, such as 'conditional'")
        if option not in found.options:
            raise InputError(f"select has no option {option!r} with this method")
    return functools.partial(found.function, **found.fixed | options)


def _fields(settings: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def _in_units(ground: Ground, choice: Choice, columns: np.ndarray | None = None) -> Choice:
    """A choice among the ground's columns, or among these, as one of units."""

    def units(places: Any) -> np.ndarray:
        among = ground.columns if columns is None else columns
        return ground.units.holding(among[np.asarray(places, np.int64)])

    subsets = {len(found): found for found in map(units, choice.subsets.values())}
    if choice.size is None:
        return Choice(units(choice.order), None, subsets, choice.trace)
    own = units(choice.best(choice.size))
    return Choice(units(choice.order), len(own), subsets | {len(own): own}, choice.trace)


def _by_score(
    ground: Ground, goal: Goal, name: str, fdr: float | None = None, **options: Any
) -> Choice:
    defaults = {"estimator": ground.model} if name == "rfe" else {}
    scores = (measure if fdr is None else compute)(ground.data, name, **defaults | options)
    require_some(scores)
    passed = scores.order if fdr is None else cut(scores, "fdr", fdr)
    size = None if fdr is None else len(passed)
    return _in_units(ground, Choice(first_of_each(passed, scores.order), size))


@search("consensus", ["methods", "weights"])
def _by_consensus(ground: Ground, goal: Goal, **options: Any) -> Choice:
    return _in_units(ground, Choice(consensus(ground.data, **options).order))


@search("cmim", ["criterion"], criterion="cmim")
@search("jmi", ["criterion"], criterion="jmi")
@search("mrmr", ["criterion"], criterion="fcq")
def _greedily(ground: Ground, goal: Goal, criterion: str) -> Choice:
    """``k`` counts families, and a budget may pass over some of the picks."""
    picks = (goal.k or 0) + GREEDY_PICKS * (goal.k is None or goal.budget is not None)
    unit = ground.units.owner[ground.columns] if goal.k else None
    return _in_units(ground, Choice(run_mrmr(ground.data, picks, criterion, unit)[0].order))


@search("boruta", ["estimator", "alpha", "max_iter"])
def _by_boruta(ground: Ground, goal: Goal, **options: Any) -> Choice:
    return _in_units(ground, run_boruta(ground.data, **options).choice(ground.data.names))


@search("stability", _fields(Stability))
def _by_stability(ground: Ground, goal: Goal, **options: Any) -> Choice:
    return _in_units(ground, Stability(**options).choose(ground.data))


def _wrapping(ground: Ground) -> dict[str, Any]:
    return {"estimator": ground.model, "scoring": ground.metric, "cv": INNER_FOLDS}


@search("rfecv", _fields(CrossValidated))
def _by_rfecv(ground: Ground, goal: Goal, **options: Any) -> Choice:
    settings: dict[str, Any] = _wrapping(ground) | {"step": 0.1} | options
    return _in_units(ground, CrossValidated(**settings).choose(ground.data))


@search("backward", _fields(Stepwise), direction="backward")
@search("forward", _fields(Stepwise), direction="forward")
def _stepwise(ground: Ground, goal: Goal, **options: Any) -> Choice:
    """A step costs a fit for every unit, so it moves among those that elimination leaves last."""
    units = ground.units
    order = eliminate(ground, goal, ground.candidates)
    pool = order[: len(units.forced) + max(STEPWISE_UNITS, 2 * (goal.k or 0))]
    columns = np.sort(units.members(pool))
    data = ground.data.take(columns=np.searchsorted(ground.columns, columns))
    named = dict(zip(columns.tolist(), data.names, strict=True))
    end = goal.k or (len(pool) if options["direction"] == "forward" else 1)
    end = min(max(end, len(units.forced)), len(pool))
    settings: dict[str, Any] = _wrapping(ground) | {
        "n_features_to_select": end if options.get("tol") is None else "auto",
        "keep": [named[j] for j in units.members(units.forced).tolist()] or None,
        "feature_groups": [[named[j] for j in units.members([unit]).tolist()] for unit in pool],
    }
    found = _in_units(ground, Stepwise(**settings | options).choose(data), columns)
    sized = options.get("tol") is not None or "n_features_to_select" in options
    size = found.size if sized else None
    return Choice(first_of_each(found.order, order), size, found.subsets, found.trace)


def _by_selector(ground: Ground, goal: Goal, selector: Any) -> Choice:
    from sklearn.base import clone

    from featsift.models.own.adapter import EachTarget

    if hasattr(selector, "_choose"):
        return _in_units(ground, clone(selector)._choose(ground.data))
    fitted = fit_estimator(selector, ground.data)
    owner, width = fitted.design.owner, ground.data.n_columns
    chosen, merit = np.zeros(width, bool), np.full(width, -np.inf)
    # Several targets get a selector each, and a constant one gets none.
    for each in fitted.own.estimators_ if isinstance(fitted.own, EachTarget) else [fitted.own]:
        if hasattr(each, "get_support"):
            chosen[owner[each.get_support()]] = True
            ranks = -np.asarray(getattr(each, "ranking_", np.zeros(len(owner))))
            np.fmax.at(merit, owner, getattr(each, "scores_", ranks))
    # Many selectors only say yes or no. Of equals, k and a budget take what the model uses most.
    used = ground.shares(ground.candidates)[ground.units.owner[ground.columns]]
    return _in_units(ground, Choice(np.lexsort((-used, -merit, ~chosen)), int(chosen.sum())))
