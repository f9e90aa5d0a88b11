"""Choosing the kind of a target from its values and the caller's keywords."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from featsift.errors import InputError, unknown
from featsift.tasks.base import Task
from featsift.tasks.classification import Classification
from featsift.tasks.regression import Regression

MOST_NUMBERED_CLASSES = 20
MOST_CLASSES = 1000


class Response(NamedTuple):
    """One column that describes the outcome, on the rows that are used.

    With ``labels``, the values index them; they are sorted, or if ``ordered`` in their own order.
    ``typed`` gives a file's own words for False and True. Only one of several targets has NaN.
    """

    name: str
    values: np.ndarray
    labels: np.ndarray | None = None
    ordered: bool = False
    typed: tuple[str, str] | None = None


def make_task(
    targets: Sequence[Response],
    task: str | None = None,
    *,
    positive: Any = None,
    event: Response | None = None,
    exposure: Response | None = None,
) -> Task:
    """The Task of these targets: of the kind that is named, or else that they look like."""
    kinds = [Classification.kind, Regression.kind]
    if task not in (None, *kinds):
        raise unknown("task", task, kinds)
    name, values, labels = targets[0][:3]
    numbers = np.ascontiguousarray(values, np.float64)
    if numbers.min() == numbers.max():
        raise InputError(f"the target {name!r} has one class or value only: nothing can predict it")
    if labels is not None and task == Regression.kind:
        raise InputError(f"the target {name!r} is not numeric, so task cannot be 'regression'")
    if task == Regression.kind or (
        task is None and labels is None and not _looks_like_classes(numbers)
    ):
        return Regression(name, numbers, inferred=task is None)
    distinct, codes = _distinct(values, numbers)
    if len(distinct) > MOST_CLASSES or (len(distinct) == len(values) > 2):
        raise InputError(
            f"the target {name!r} has {len(distinct):,} classes in {len(values):,} rows; "
            "if it measures something, it needs numbers, task='regression' and no classifier"
        )
    classes = distinct if labels is None else labels[distinct.astype(int)]
    return Classification(name, numbers, labels is None, codes, classes, task is None)


def _distinct(values: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values and each row's index among them, unsorted where that will do."""
    low, high = numbers.min(), numbers.max()
    if high - low < MOST_CLASSES and abs(high) < 2**52:
        offsets = (numbers - low).astype(np.int32)
        if values.dtype.kind != "f" or np.array_equal(offsets, numbers - low):
            used = np.bincount(offsets) > 0
            codes = offsets if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[offsets]
            return (np.flatnonzero(used) + low).astype(values.dtype), codes
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32)


def _looks_like_classes(numbers: np.ndarray) -> bool:
    """Two values, or a few whole numbers that each recur. Past ten, none may be a thin tail."""
    if len(np.unique(numbers[:200])) > MOST_NUMBERED_CLASSES:
        return False
    distinct, codes = _distinct(numbers, numbers)
    if len(distinct) == 2:
        return True
    if len(distinct) > min(MOST_NUMBERED_CLASSES, len(numbers) / 3) or (distinct % 1).any():
        return False
    return len(distinct) <= 10 or np.bincount(codes).min() >= len(numbers) / len(distinct) / 5
