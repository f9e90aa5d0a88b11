"""Several targets at once, each a number or a yes/no label, and each with gaps of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from featsift.errors import InputError
from featsift.kernels.derivatives import Derivatives, exp
from featsift.lazy import lazy
from featsift.tasks.base import Scored, Task


@Derivatives
def _each_own(
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    outputs, n = raw.shape
    for k in range(outputs):
        truth, known, is_label = facts[k], facts[outputs + k], facts[2 * outputs + k]
        if n and is_label[0]:
            for i in range(n):
                weight, share = weights[i] * known[i], 1 / (1 + exp(-raw[k, i]))
                residual[k, i] = weight * (truth[i] - share)
                curvature[k, i] = weight * share * (1 - share)
        else:
            for i in range(n):
                weight = weights[i] * known[i]
                residual[k, i], curvature[k, i] = weight * (truth[i] - raw[k, i]), weight


@dataclass(frozen=True)
class Several(Task):
    """An output for each of ``targets``: a Regression, or a Classification of two classes.

    ``known`` is rows x targets, and each target holds only the rows on which it is known.
    ``values`` is a blend of the standardised targets, which is equal where they all are.
    """

    targets: tuple[Task, ...] = ()
    known: np.ndarray = field(default_factory=lambda: np.empty((0, 0), bool))

    kind: ClassVar[str] = "several"
    metric: ClassVar[str] = "mean_score"
    by_row: ClassVar[tuple[str, ...]] = ("values", "known")

    @classmethod
    def of(cls, targets: Sequence[Task], known: np.ndarray) -> Self:
        blend = np.zeros(len(known))
        for k, target in enumerate(targets):
            blend[known[:, k]] += target.facts[0] * np.sqrt(1 + k / len(targets))
        name = ", ".join(target.name for target in targets)
        assumed = tuple(
            f"{target.positive!r} counts as yes in {target.name!r}."
            for target in targets
            if target.assumed and target.n_classes
        )
        return cls(
            name, blend, inferred=False, assumed=assumed, targets=tuple(targets), known=known
        )

    @property
    def outputs(self) -> int:
        return len(self.targets)

    @lazy
    def parts(self) -> list[tuple[np.ndarray, Task]]:
        return [(np.flatnonzero(self.known[:, k]), task) for k, task in enumerate(self.targets)]

    @lazy
    def _present(self) -> list[tuple[int, np.ndarray, Task]]:
        """The parts that have rows here, each with its output."""
        return [(k, rows, task) for k, (rows, task) in enumerate(self.parts) if len(rows)]

    def take(self, rows: np.ndarray) -> Self:
        known, place = self.known[rows], (np.cumsum(self.known, axis=0) - 1)[rows]
        targets = tuple(task.take(place[known[:, k], k]) for k, task in enumerate(self.targets))
        return replace(self, values=self.values[rows], known=known, targets=targets)

    def like(self, first: Task) -> Task:
        if self.outputs != first.outputs:
            raise InputError(f"the test table has {self.outputs} targets, not {first.outputs}")
        by_name = set(self.names) == set(first.names)
        order = [self.names.index(name) for name in first.names] if by_name else range(self.outputs)
        targets = []
        for own, (_, its) in zip((self.targets[k] for k in order), first.parts, strict=True):
            if own.kind != its.kind and (its.n_classes or not own.numeric):
                raise InputError(f"{its.name!r} is a yes/no label in only one of the two tables")
            # A number may show only two values in a small table.
            targets.append(
                own.like(its) if its.n_classes else replace(its, values=own.numbered_like(its))
            )
        return replace(self, targets=tuple(targets), known=self.known[:, order])

    @lazy
    def labels(self) -> np.ndarray:
        labels = np.full(self.known.shape, np.nan)
        for k, rows, task in self._present:
            labels[rows, k] = task.response
        return labels

    def indicators(self) -> np.ndarray:
        """The standardised numbers and the labels, with each one's mean in its gaps."""
        truth = self.facts[: self.outputs].T
        return np.where(self.known, truth, truth.sum(axis=0) / self.known.sum(axis=0).clip(1))

    @property
    def derivatives(self) -> Derivatives:
        return _each_own

    @lazy
    def facts(self) -> np.ndarray:
        facts = np.zeros((3, self.outputs, len(self.values)))
        for k, rows, task in self._present:
            facts[0, k, rows], facts[1, k, rows], facts[2, k] = task.facts[0], 1, task.n_classes > 0
        return facts.reshape(3 * self.outputs, -1)

    def baseline(self, weights: np.ndarray) -> np.ndarray:
        baseline = np.zeros(self.outputs)
        for k, rows, task in self._present:
            if weights[rows].any():
                baseline[k] = task.baseline(weights[rows])[0]
        return baseline

    def predictions(self, raw: np.ndarray) -> np.ndarray:
        predictions = np.zeros(raw.shape)
        for k, _, task in self._present:
            predictions[:, k] = task.predictions(raw[:, k : k + 1])[:, 0]
        return predictions

    @lazy
    def _null_losses(self) -> list[float]:
        """Each present target's total loss with no columns."""
        return [
            float(task.null_losses(np.ones(len(rows))).sum()) for _, rows, task in self._present
        ]

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        """With no columns, each target adds the same to the total, whatever its gaps."""
        losses = np.zeros(len(self.values))
        for (k, rows, task), null in zip(self._present, self._null_losses, strict=True):
            if np.ptp(task.values):
                losses[rows] += task.losses(predictions[rows, k : k + 1]) / null
        return losses * (len(losses) / self.outputs)

    def score(self, predictions: np.ndarray, weights: np.ndarray) -> Scored:
        """The mean of the targets' own scores, of those that are defined on these rows."""
        values, influence = [], np.zeros(len(weights))
        for k, rows, task in self._present:
            scored = task.score(predictions[rows, k : k + 1], weights[rows])
            if not np.isnan(scored.value):
                values.append(scored.value)
                influence[rows] += scored.influence
        return Scored(float(np.mean(values or np.nan)), influence / max(len(values), 1))

    def by_target(self, predictions: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        scores = dict.fromkeys(self.names, np.nan)
        for k, rows, task in self._present:
            scores[task.name] = task.score(predictions[rows, k : k + 1], weights[rows]).value
        return scores

    @property
    def aspects(self) -> list[tuple[np.ndarray | None, Task]]:
        return [*self.parts]

    def summary(self, rows: np.ndarray, weights: np.ndarray) -> list[float]:
        counted = self.known[rows] * weights[rows, np.newaxis]
        totals = np.sum(counted * self.labels[rows], axis=0, where=self.known[rows])
        return (totals / np.where(counted.any(axis=0), counted.sum(axis=0), np.nan)).tolist()
