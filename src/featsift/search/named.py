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
from featsift.search import catalogue, ladder  # noqa: F401
from featsift.search.boruta import run_boruta
from featsift.search.choice import Choice
from featsift.search.ground import Goal, Ground
from featsift.search.mrmr import run_mrmr
from featsift.search.registry import SEARCHES, Search, search

GREEDY_PICKS = 100
STEPWISE_UNITS = 16
INNER_FOLDS = 3

Searching = Callable[[Ground, Goal], Choice]


def make_search(method: Any, options: dict[str, Any], data: Dataset) -> Searching:
    """Check a method and its options, before any work is done."""
    if not isinstance(method, str):
        if isinstance(method, type) or not hasattr(method, "get_support"):
            raise InputError(f"method must be a name or a selector instance, not {method!r}")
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
    picks = goal.k if goal.k and not ground.units.families else GREEDY_PICKS
    return _in_units(ground, Choice(run_mrmr(ground.data, picks, criterion)[0].order))


@search("boruta", ["estimator", "alpha", "max_iter"])
def _by_boruta(ground: Ground, goal: Goal, **options: Any) -> Choice:
    return _in_units(ground, run_boruta(ground.data, **options).choice(ground.data.names))


def _by_selector(ground: Ground, goal: Goal, selector: Any) -> Choice:
    from sklearn.base import clone

    if hasattr(selector, "_choose"):
        return _in_units(ground, clone(selector)._choose(ground.data))
    fitted = fit_estimator(selector, ground.data)
    owner = fitted.design.owner
    chosen = np.bincount(owner, fitted.estimator.get_support()) > 0
    merit = np.full(len(chosen), -np.inf)
    ranks = -np.asarray(getattr(fitted.estimator, "ranking_", np.zeros(len(owner))))
    np.fmax.at(merit, owner, getattr(fitted.estimator, "scores_", ranks))
    return _in_units(ground, Choice(np.lexsort((-merit, ~chosen)), int(chosen.sum())))
