"""Counts and amounts over some exposure, by Poisson or Tweedie deviance."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from featsift.errors import InputError
from featsift.kernels.derivatives import Derivatives, exp
from featsift.lazy import lazy
from featsift.tasks.base import Response, Scored, Task, share_explained
from featsift.tasks.classification import Classification
from featsift.tasks.regression import Regression

POISSON, TWEEDIE = 1.0, 1.5
TINY = 1e-9


@Derivatives
def _poisson(
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    for i in range(len(weights)):
        expected = weights[i] * facts[1, i] * exp(raw[0, i])
        residual[0, i], curvature[0, i] = weights[i] * facts[0, i] - expected, expected


@Derivatives
def _tweedie(
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    for i in range(len(weights)):
        root = exp(raw[0, i] / 2)
        seen, expected = weights[i] * facts[0, i] / root, weights[i] * facts[1, i] * root
        residual[0, i], curvature[0, i] = seen - expected, (seen + expected) / 2


@dataclass(frozen=True)
class Count(Task):
    """Predictions are rates per unit of exposure, and raw scores their logs over the mean rate.

    The variance is taken to grow as the mean to the ``power`` 1 (Poisson) or 1.5 (Tweedie).
    """

    spans: np.ndarray = field(default_factory=lambda: np.empty(0))
    power: float = POISSON

    kind: ClassVar[str] = "count"
    metric: ClassVar[str] = "d2"
    by_row: ClassVar[tuple[str, ...]] = ("values", "spans")

    @classmethod
    def of(cls, target: Response, exposure: Response | None) -> Self:
        values = target.amounts("a count")
        spans = np.ones(len(values)) if exposure is None else exposure.numbers("exposure")
        if exposure is not None and len(bad := spans[~(np.isfinite(spans) & (spans > 0))]):
            raise InputError(
                f"exposure (--exposure) {exposure.name!r} must be above zero, but is "
                f"{'missing' if np.isnan(bad[0]) else format(bad[0], 'g')} in some rows "
                f"({len(bad):,} are unusable); correct or remove them"
            )
        if not np.ptp(values / spans):
            raise InputError(
                f"the target {target.name!r} has one rate only: nothing can predict it"
            )
        if not (values % 1).any():
            return cls(target.name, values, inferred=False, spans=spans)
        said = f"{target.name!r} has fractions, so it is taken as amounts, by Tweedie deviance."
        return cls(target.name, values, inferred=False, assumed=(said,), spans=spans, power=TWEEDIE)

    @property
    def exposure(self) -> np.ndarray:
        return self.spans

    @property
    def strata(self) -> np.ndarray | None:
        """Whether a row has any, where most have none."""
        some = self.values > 0
        return some.astype(np.int8) if some.mean() < 0.5 else None

    @property
    def labels(self) -> np.ndarray:
        return self.values / self.spans

    @property
    def aspects(self) -> list[tuple[np.ndarray | None, Task]]:
        some = Classification.whether(f"{self.name} > 0", self.values > 0)
        return [(None, Regression(self.name, self.values)), (None, some)]

    def indicators(self) -> np.ndarray:
        return self.labels[:, np.newaxis]

    def like(self, first: Task) -> Task:
        assert isinstance(first, Count)
        return replace(self, power=first.power)

    @lazy
    def rate(self) -> float:
        """The mean rate, and a small one if nothing happened."""
        return float((self.values.sum() or TINY) / self.spans.sum())

    @property
    def derivatives(self) -> Derivatives:
        return _poisson if self.power == POISSON else _tweedie

    @lazy
    def facts(self) -> np.ndarray:
        """What was seen and what the mean rate expects, in units of their dispersion.

        Then the residuals vary as much as the curvature says, whatever the units or the
        overdispersion. The unit is at least the mean, so the mean curvature is at most 1.
        """
        facts = np.array([self.values / self.rate, self.spans]) / self.spans.mean()
        return facts / max(1.0, np.square(facts[0] - facts[1]).mean())

    def baseline(self, weights: np.ndarray) -> np.ndarray:
        seen, expected = self.facts @ weights
        return np.log([max(seen / expected, TINY)])

    def predictions(self, raw: np.ndarray) -> np.ndarray:
        return self.rate * np.exp(np.clip(raw, -40, 40))

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        seen, exposed = self.facts
        ratio = np.maximum(predictions[:, 0] / self.rate, TINY)
        expected = exposed * ratio
        if self.power == POISSON:
            logs = np.log(seen / expected, out=np.zeros(len(seen)), where=seen > 0)
            return 2 * np.maximum(seen * logs - seen + expected, 0)
        return 4 * np.square(np.sqrt(seen) - np.sqrt(expected)) / np.sqrt(ratio)

    def score(self, predictions: np.ndarray, weights: np.ndarray) -> Scored:
        """The share of deviance explained."""
        if not self.values.any():
            return Scored(np.nan, np.zeros(len(weights)))
        return share_explained(self.losses(predictions), self.null_losses(weights), weights)

    def summary(self, rows: np.ndarray, weights: np.ndarray) -> list[float]:
        return [float(weights[rows] @ self.values[rows] / (weights[rows] @ self.spans[rows]))]
