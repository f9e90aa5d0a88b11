"""A copy of an estimator, with all that it holds, for some of the columns it was written for."""

from __future__ import annotations

import copy
from numbers import Real
from typing import Any

import numpy as np

from featsift.models.own.columns import Columns
from featsift.models.own.constraints import COUNTS, column_options, picked, rewritten
from featsift.models.own.nesting import (
    everything_in,
    fresh,
    is_column_transformer,
    is_estimator,
    is_pipeline,
    wrapped,
)

GRIDS = ("param_grid", "param_distributions")
# How the transformers of feature-engine, skrub and others name the columns that they work on.
NAMED = ("variables", "cols")


class NothingLeft(Exception):
    """None of the columns reaches the model."""


def depends_on_columns(estimator: Any) -> bool:
    return any(
        is_column_transformer(part) or column_options(part) or vars(part).keys() & {*GRIDS, *NAMED}
        for part in everything_in(estimator)
    )


def narrowed(estimator: Any, before: Columns, after: Columns, path: str = "") -> Any:
    """An unfitted copy that does to the columns ``after`` what it did to the same ones ``before``.

    ``path`` tells the parts of one estimator apart.
    """
    if not is_estimator(estimator):
        return estimator
    if is_pipeline(estimator):
        return _holding(estimator, steps=_steps(estimator.steps, before, after, path))
    if is_column_transformer(estimator):
        branches = [_branch(branch, before, after, path) for branch in estimator.transformers]
        remainder = fresh(estimator.remainder)
        if depends_on_columns(remainder):
            listed = [labels for *_, labels in estimator.transformers if not callable(labels)]
            taken = {name for each in listed for name in picked(each, before, "ColumnTransformer")}
            rest = [name for name in before.names if name not in taken]
            remainder = _branch(("remainder", remainder, rest), before, after, path)[1]
        if remainder == "drop" and all(branch[1] == "drop" for branch in branches):
            raise NothingLeft
        return _holding(estimator, transformers=branches, remainder=remainder)
    changes = rewritten(estimator, before, after)
    for option in vars(estimator).keys() & NAMED:
        names = getattr(estimator, option)
        if hasattr(estimator, "transform") and isinstance(names, str | list):
            changes[option] = [name for name in np.ravel(names).tolist() if name in after.names]
            if not changes[option]:
                return "passthrough"
    for option, held in wrapped(estimator):
        if isinstance(held, list):
            changes[option] = _members(held, before, after, path)
        else:
            changes[option] = narrowed(held, before, after, path)
    for option in vars(estimator).keys() & GRIDS:
        changes[option] = _grid(
            estimator.estimator, getattr(estimator, option), before, after, path
        )
    return fresh(estimator).set_params(**changes)


def _holding(container: Any, **parts: Any) -> Any:
    """The container with other parts, and so with none in common with the original."""
    twin = copy.copy(container)
    vars(twin).update(parts)
    return twin


def _steps(steps: list[Any], before: Columns, after: Columns, path: str) -> list[Any]:
    found = []
    for name, step in steps:
        key = f"{path}/{name}"
        found.append((name, narrowed(step, before, after, key)))
        if is_estimator(step):
            before = before.through(key, step)
        if is_estimator(found[-1][1]):
            after = after.through(key, found[-1][1])
    return found


def _members(members: list[Any], before: Columns, after: Columns, path: str) -> list[Any]:
    found = []
    for name, member in members:
        try:
            found.append((name, narrowed(member, before, after, f"{path}/{name}")))
        except NothingLeft:
            found.append((name, "drop"))
    if all(member == "drop" for _, member in found):
        raise NothingLeft
    return found


def _branch(
    branch: tuple[str, Any, Any], before: Columns, after: Columns, path: str
) -> tuple[str, Any, Any]:
    """One transformer of a ColumnTransformer, with the columns of its own that remain."""
    name, step, labels = branch
    key = f"{path}/{name}"
    if callable(labels):
        if not len(labels := labels(after.table()[0])):
            return name, "drop", []
        own = after.some(key, list(map(str, labels)), labels)
        return name, narrowed(step, own, own, key), labels
    names = picked(labels, before, "ColumnTransformer")
    places = after.places(names)
    if not places:
        return name, "drop", []
    if np.isscalar(labels):  # a single column is handed over as a vector
        return name, fresh(step), places[0]
    theirs = before.some(key, names, before.places(names))
    own = after.some(key, [after.names[j] for j in places], places)
    return name, narrowed(step, theirs, own, key), places


def _grid(estimator: Any, grid: Any, before: Columns, after: Columns, path: str) -> Any:
    """A search's candidates, each rewritten as it would be if it were set."""
    if not isinstance(grid, dict):
        return [_grid(estimator, each, before, after, path) for each in grid]

    def follow(option: str, value: Any) -> Any:
        trial = fresh(estimator).set_params(**{option: fresh(value)})
        return narrowed(trial, before, after, path).get_params()[option]

    def is_plain(option: str, values: Any) -> bool:
        """Distributions and numbers name no column, though a count may be too many for them."""
        return hasattr(values, "rvs") or (
            not option.endswith(COUNTS) and all(v is None or isinstance(v, Real) for v in values)
        )

    # A transformer that has lost all its columns is dropped, and its options with it.
    gone = (
        estimator.get_params().keys() - narrowed(estimator, before, after, path).get_params().keys()
    )
    return {
        option: values if is_plain(option, values) else [follow(option, value) for value in values]
        for option, values in grid.items()
        if option not in gone
    }
