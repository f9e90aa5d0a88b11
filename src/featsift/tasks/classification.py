"""Classes, by log loss."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from featsift.errors import InputError
from featsift.kernels.derivatives import Derivatives, exp
from featsift.lazy import lazy
from featsift.tasks.base import Scored, Task, as_written

TINY = 1e-7


@Derivatives
def _log_loss(
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    outputs, n = raw.shape
    total = curvature[outputs - 1]  # of each row's odds, until the last pass overwrites it
    for i in range(n):
        total[i] = outputs == 1
    for k in range(outputs):
        for i in range(n):
            residual[k, i] = exp(raw[k, i])
            total[i] += residual[k, i]
    for k in range(outputs):
        for i in range(n):
            share = residual[k, i] / total[i]
            residual[k, i] = weights[i] * ((facts[0, i] == k + (outputs == 1)) - share)
            curvature[k, i] = weights[i] * share * (1 - share)


@dataclass(frozen=True)
class Classification(Task):
    """Raw scores are log odds. Two classes have one output, for the second and positive one.

    ``words`` are a file's own names for the classes, where it was read as False and True.
    """

    codes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    words: tuple[str, ...] = ()

    kind: ClassVar[str] = "classification"
    metric: ClassVar[str] = "roc_auc"
    marginal: ClassVar[str] = "auc"
    compared: ClassVar[tuple[str, ...]] = ("anova", "auc", "score_test")
    by_row: ClassVar[tuple[str, ...]] = ("values", "codes")

    @classmethod
    def whether(cls, name: str, yes: np.ndarray) -> Self:
        """The classes False and True."""
        return cls(name, yes.astype(float), True, yes.astype(np.int32), np.array([False, True]))

    @property
    def outputs(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def class_names(self) -> list[str]:
        return list(self.words) or [as_written(label) for label in self.classes.tolist()]

    @property
    def strata(self) -> np.ndarray:
        return self.codes

    @property
    def labels(self) -> np.ndarray:
        return self.classes[self.codes]

    @property
    def response(self) -> np.ndarray:
        return self.codes

    def indicators(self) -> np.ndarray:
        shown = np.arange(self.n_classes)[-self.outputs :]
        return (self.codes[:, np.newaxis] == shown).astype(float)

    def like(self, first: Task) -> Task:
        names = self.class_names, first.class_names
        if self.classes.dtype == np.asarray(first.classes).dtype == bool:  # however each spells it
            names = self.classes.tolist(), np.asarray(first.classes).tolist()
        codes = self._places(*names)[self.codes]
        return replace(
            first, values=self.values if self.numeric else codes.astype(float), codes=codes
        )

    @property
    def derivatives(self) -> Derivatives:
        return _log_loss

    @lazy
    def facts(self) -> np.ndarray:
        return self.codes[np.newaxis].astype(float)

    def baseline(self, weights: np.ndarray) -> np.ndarray:
        logs = np.log(np.bincount(self.codes, weights, self.n_classes) / weights.sum() + TINY)
        return logs[1:] - logs[0] if self.outputs == 1 else logs

    def predictions(self, raw: np.ndarray) -> np.ndarray:
        if self.outputs == 1:
            return 1 / (1 + np.exp(-np.maximum(raw, -700)))
        odds = np.exp(raw - raw.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        if self.outputs == 1:
            right = np.where(self.codes == 1, predictions[:, 0], 1 - predictions[:, 0])
        else:
            right = predictions[np.arange(len(self.codes)), self.codes]
        return -np.log(np.maximum(right, TINY))

    def score(self, predictions: np.ndarray, weights: np.ndarray) -> Scored:
        """The AUC, or the mean of that of each class present against the rest."""
        if self.outputs == 1:
            return auc(self.codes == 1, predictions[:, 0], weights)
        present = np.flatnonzero(np.bincount(self.codes))
        each = [auc(self.codes == k, predictions[:, k], weights) for k in present]
        values, influences = zip(*each, strict=True)
        return Scored(float(np.mean(values)), np.mean(influences, axis=0))

    @property
    def aspects(self) -> list[tuple[np.ndarray | None, Task]]:
        return [(None, self)]

    def summary(self, rows: np.ndarray, weights: np.ndarray) -> list[float]:
        shares = np.bincount(self.codes[rows], weights[rows], self.n_classes)
        return (shares / shares.sum()).round(4).tolist()


def named_class(positive: Any, classes: np.ndarray, names: list[str]) -> int:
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
    there = " and ".join(map(repr, names))
    raise InputError(f"positive (--positive) is {positive!r}, but the values are {there}")


def _spells(text: str, label: Any) -> bool:
    try:
        return bool(float(text) == label)
    except ValueError:
        return text.lower() == str(label).lower()


def auc(positive: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Scored:
    """The chance that a positive row outranks another, with DeLong's influences."""
    level = np.unique(predicted, return_inverse=True)[1]
    ones, zeros = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    n_ones, n_zeros = ones.sum(), zeros.sum()
    if not n_ones * n_zeros:
        return Scored(np.nan, np.zeros(len(weights)))
    beaten = (np.cumsum(zeros) - zeros / 2) / n_zeros
    beaten_by = 1 - (np.cumsum(ones) - ones / 2) / n_ones
    value = float(ones @ beaten / n_ones)
    lead = np.where(
        positive, (beaten[level] - value) / n_ones, (beaten_by[level] - value) / n_zeros
    )
    return Scored(value, weights * lead)
