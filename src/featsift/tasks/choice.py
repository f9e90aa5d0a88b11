"""Choosing the kind of a target from its values and the caller's keywords."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from featsift.errors import InputError, unknown
from featsift.tasks.base import Task
from featsift.tasks.classification import Classification, as_written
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
    target = targets[0]
    name, values, labels = target[:3]
    numbers = np.ascontiguousarray(values, np.float64)
    if numbers.min() == numbers.max():
        raise InputError(f"the target {name!r} has one class or value only: nothing can predict it")
    if labels is not None and not target.ordered and task == Regression.kind:
        raise InputError(f"the target {name!r} is not numeric, so task cannot be 'regression'")
    made: Task
    if task == Regression.kind or (
        task is None and labels is None and not _looks_like_classes(numbers)
    ):
        made = Regression(name, numbers, inferred=task is None)
    else:
        made = _classification(target, numbers, positive, task is None)
    if positive is not None and made.n_classes != 2:
        raise InputError(f"positive (--positive) needs a target with two classes, unlike {name!r}")
    return made


def _classification(
    target: Response, numbers: np.ndarray, positive: Any, inferred: bool
) -> Classification:
    name, values, labels = target[:3]
    distinct, codes = _distinct(values, numbers)
    if len(distinct) > MOST_CLASSES or (len(distinct) == len(values) > 2):
        raise InputError(
            f"the target {name!r} has {len(distinct):,} classes in {len(values):,} rows; "
            "if it measures something, it needs numbers, task='regression' and no classifier"
        )
    classes = distinct if labels is None else labels[distinct.astype(int)]
    numeric, words, assumed = labels is None or target.ordered, target.typed or (), []
    if len(classes) == 2:
        names = list(words) or [as_written(label) for label in classes.tolist()]
        code = _true_label(classes) if positive is None else _named(positive, classes, names)
        if code is None:
            code = int(2 * np.count_nonzero(codes) <= len(codes))
            assumed.append(
                f"{names[code]!r} is taken as the positive class, since it is no commoner than "
                f"{names[1 - code]!r}; positive= (--positive) changes that."
            )
        if code == 0:
            classes, codes, words = classes[::-1], 1 - codes, words[::-1]
        if not numeric:
            numbers = codes.astype(float)
    elif labels is None and inferred:
        assumed.append(
            f"{name!r} is taken as {len(classes)} classes; if it is an amount, pass "
            "task='regression' (--task regression)."
        )
    return Classification(name, numbers, numeric, codes, classes, inferred, tuple(assumed), words)


def _true_label(classes: np.ndarray) -> int | None:
    """Which of two classes is 1 or True, as a number or as text."""
    ones = [as_written(label).lower() in ("1", "1.0", "true") for label in classes.tolist()]
    return ones.index(True) if any(ones) else None


def _named(positive: Any, classes: np.ndarray, names: list[str]) -> int:
    """Which of two classes the caller means. The command gives text, whatever the labels are."""
    labels, text = classes.tolist(), as_written(positive)
    readings = [
        [np.ndim(positive) == 0 and label == positive for label in labels],
        [name == text for name in names],
        [name.casefold() == text.casefold() for name in names],
        [not isinstance(label, str) and _spells(text, label) for label in labels],
    ]
    for matches in readings:
        if sum(matches) == 1:
            return matches.index(True)
    raise InputError(
        f"positive (--positive) is {positive!r}, but the classes are {names[0]!r} and {names[1]!r}"
    )


def _spells(text: str, label: Any) -> bool:
    try:
        return bool(float(text) == label)
    except ValueError:
        return text.lower() == str(label).lower()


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
