"""Choosing the kind of a target from its values and the caller's keywords."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featsift.errors import InputError, unknown
from featsift.tasks.base import KINDS, Response, Task, as_written
from featsift.tasks.classification import Classification, named_class
from featsift.tasks.count import Count
from featsift.tasks.regression import Regression
from featsift.tasks.several import Several
from featsift.tasks.survival import Survival

PLAIN = (Classification.kind, Regression.kind)
MOST_NUMBERED_CLASSES = 20
MOST_CLASSES = 1000
AS_COUNT = "pass task='count' (--task count), or exposure= (--exposure) if rows differ in exposure"


def make_task(
    targets: Sequence[Response],
    task: str | None = None,
    *,
    positive: Any = None,
    event: Response | None = None,
    exposure: Response | None = None,
) -> Task:
    """The Task of these targets: of the kind that is named or implied, or that they look like."""
    if task not in (None, *KINDS):
        raise unknown("task", task, list(KINDS))
    for keyword, given, kind in ("event", event, Survival.kind), ("exposure", exposure, Count.kind):
        if given is not None and len(targets) > 1:
            raise InputError(f"{keyword} (--{keyword}) takes one target, not {len(targets)}")
        if given is not None and task not in (None, kind):
            raise InputError(f"{keyword} (--{keyword}) is for task {kind!r}, not {task!r}")
        task = task if given is None else kind
    made: Task
    if len(targets) > 1 or task == Several.kind:
        made = _several(targets, task)
    elif task == Survival.kind:
        return Survival.of(targets[0], event, positive)
    elif task == Count.kind:
        made = Count.of(targets[0], exposure)
    elif task is None or task in PLAIN:
        made = _classes_or_number(targets[0], task, positive)
    else:
        made = KINDS[task].named(targets[0])
    if positive is not None and made.n_classes != 2:
        raise InputError(
            f"positive (--positive) needs one target with two classes, unlike {made.name!r}"
        )
    return made


def _classes_or_number(target: Response, task: str | None, positive: Any = None) -> Task:
    name, labels = target.name, target.labels
    numbers = np.ascontiguousarray(target.values, np.float64)
    if not len(numbers) or numbers.min() == numbers.max():
        raise InputError(f"the target {name!r} has one class or value only: nothing can predict it")
    grades = tuple(map(as_written, labels)) if labels is not None and target.ordered else ()
    if task == Regression.kind:
        if labels is not None and not target.ordered:
            raise InputError(f"the target {name!r} is not numeric, so task cannot be 'regression'")
        return Regression(name, numbers, inferred=False, grades=grades)
    plain = labels is None and target.values.dtype != bool
    if task is None and plain and not _looks_like_classes(numbers):
        said = f"{name!r} is taken as a number. It falls away like a count; if it is, {AS_COUNT}."
        return Regression(name, numbers, assumed=(said,) * _looks_like_count(numbers))
    return replace(_classification(target, numbers, positive, task is None), grades=grades)


def _several(targets: Sequence[Response], task: str | None) -> Several:
    """Each target with two values is a label, and the others are numbers."""
    if len(targets) < 2:
        raise InputError("task 'several' needs a list of two or more targets, or a 2-D y")
    if task not in (None, Several.kind, *PLAIN):
        raise InputError(f"task {task!r} takes one target, not {len(targets)}")
    names = [target.name for target in targets]
    if twice := [name for k, name in enumerate(names) if name in names[:k]]:
        raise InputError(f"the target {twice[0]!r} is named twice")
    known = np.column_stack([np.isfinite(target.values) for target in targets])
    parts = []
    for target, rows in zip(targets, known.T, strict=True):
        if not rows.any():
            raise InputError(f"the target {target.name!r} has no values")
        values = target.values[rows]
        many = bool(((values > values.min()) & (values < values.max())).any())
        text = target.labels is not None and not target.ordered
        if many and (text or task == Classification.kind):
            raise InputError(
                f"the target {target.name!r} has more than two classes; each of several targets "
                "must be a number or a yes/no label"
            )
        kind = Regression.kind if many or task == Regression.kind else Classification.kind
        parts.append(_classes_or_number(target._replace(values=values), kind))
    return Several.of(parts, known)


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
        code = _true_label(classes) if positive is None else named_class(positive, classes, names)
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
        other = (
            f"It falls away like a count; if it is, {AS_COUNT}."
            if _looks_like_count(numbers)
            else "If it is an amount, pass task='regression' (--task regression)."
        )
        assumed.append(f"{name!r} is taken as {len(classes)} classes. {other}")
    return Classification(name, numbers, numeric, codes, classes, inferred, tuple(assumed), words)


def _true_label(classes: np.ndarray) -> int | None:
    """Which of two classes is 1 or True, as a number or as text."""
    ones = [as_written(label).lower() in ("1", "1.0", "true") for label in classes.tolist()]
    return ones.index(True) if any(ones) else None


def _distinct(values: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values and each row's index among them, unsorted where that will do."""
    low, high = numbers.min(), numbers.max()
    if high - low < MOST_CLASSES and abs(high) < 2**52:
        offsets = (numbers - low).astype(np.int32)
        if values.dtype.kind != "f" or np.array_equal(offsets, numbers - low):
            used = np.ones(2, bool) if high - low == 1 else np.bincount(offsets) > 0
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


def _looks_like_count(numbers: np.ndarray) -> bool:
    """Whole numbers from 0, commonest at 0 or 1, with a tail that is at most a fifth as common."""
    if (numbers[:200] % 1).any() or numbers.min() != 0 or (numbers % 1).any():
        return False
    sizes = np.bincount(_distinct(numbers, numbers)[1])
    return bool(sizes.argmax() <= 1 and 5 * sizes[-1] <= sizes.max())
