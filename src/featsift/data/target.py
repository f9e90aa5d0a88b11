"""The target: its task, and its values in the forms that methods need."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from featsift.errors import InputError, unknown
from featsift.kernels.sorting import Ranks, rank_dense
from featsift.lazy import lazy

CLASSIFICATION, REGRESSION = "classification", "regression"
MOST_NUMBERED_CLASSES = 20
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Target:
    """What is to be predicted.

    ``values`` holds numbers: the target's own, or 0, 1, ... for classes named by text, in which
    case ``numeric`` is false. For classification, ``codes`` indexes the sorted ``classes``.
    """

    name: str
    values: np.ndarray
    numeric: bool = True
    codes: np.ndarray | None = None
    classes: np.ndarray | None = None
    inferred: bool = True

    @property
    def task(self) -> str:
        return REGRESSION if self.classes is None else CLASSIFICATION

    @property
    def n_classes(self) -> int:
        """The number of classes, and 0 for regression."""
        return 0 if self.classes is None else len(self.classes)

    @property
    def labels(self) -> np.ndarray:
        """The values as the caller had them, which is what an estimator is fitted to."""
        return self.values if self.classes is None else self.classes[self.codes]

    @property
    def response(self) -> np.ndarray:
        """Class codes for classification and the numbers for regression."""
        return self.values if self.codes is None else self.codes

    @lazy
    def ranks(self) -> Ranks:
        return rank_dense(self.values[np.newaxis])

    @lazy
    def levels(self) -> np.ndarray:
        """For each row, the number of its value among the distinct ones, ascending."""
        levels = np.empty(len(self.values), np.int32)
        levels[self.ranks.order] = self.ranks.level
        return levels

    def indicators(self) -> np.ndarray:
        """Rows x outputs: the numbers, one 0/1 output for two classes, or one for each of more."""
        if self.codes is None or self.n_classes == 2:
            return self.response.astype(float)[:, np.newaxis]
        return (self.codes[:, np.newaxis] == np.arange(self.n_classes)).astype(float)

    def take(self, rows: np.ndarray) -> Target:
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, values=self.values[rows], codes=codes)

    def clipped(self, share: float) -> Target:
        """A numeric target with this share at either end pulled in, unless that flattens it."""
        low, high = np.quantile(self.values, [share, 1 - share])
        return (
            self
            if self.n_classes or low == high
            else replace(self, values=self.values.clip(low, high))
        )


def make_target(
    name: str, values: np.ndarray, labels: np.ndarray | None, task: str | None
) -> Target:
    """Build a target from complete ``values``. With ``labels``, the values index them."""
    if task not in (None, CLASSIFICATION, REGRESSION):
        raise unknown("task", task, [CLASSIFICATION, REGRESSION])
    numbers = np.ascontiguousarray(values, np.float64)
    if numbers.min() == numbers.max():
        raise InputError(f"the target {name!r} has one class or value only: nothing can predict it")
    if labels is not None and task == REGRESSION:
        raise InputError(f"the target {name!r} is not numeric, so task cannot be 'regression'")
    if task == REGRESSION or (task is None and labels is None and not _looks_like_classes(numbers)):
        return Target(name, numbers, inferred=task is None)
    distinct, codes = _distinct(values, numbers)
    if len(distinct) > MOST_CLASSES or (len(distinct) == len(values) > 2):
        raise InputError(
            f"the target {name!r} has {len(distinct):,} classes in {len(values):,} rows; "
            "if it measures something, it needs numbers, task='regression' and no classifier"
        )
    classes = distinct if labels is None else labels[distinct.astype(int)]
    return Target(name, numbers, labels is None, codes, classes, task is None)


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
