"""A number, by squared error."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from featsift.kernels.derivatives import Derivatives
from featsift.lazy import lazy
from featsift.tasks.base import Scored, Task, share_explained

LARGEST_SHARE, WILD = 0.2, 5
QUARTILES = np.array([0.25, 0.5, 0.75])


@Derivatives
def _squared_error(
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    for i in range(len(weights)):
        residual[0, i], curvature[0, i] = weights[i] * (facts[0, i] - raw[0, i]), weights[i]


@dataclass(frozen=True)
class Regression(Task):
    """Raw scores count standard deviations from the mean of the training rows.

    Models are trained with wild values pulled in, and scored on the values as they are.
    """

    kind: ClassVar[str] = "regression"
    metric: ClassVar[str] = "r2"
    marginal: ClassVar[str] = "spearman"
    compared: ClassVar[tuple[str, ...]] = ("pearson", "spearman", "score_test")

    @lazy
    def tamed(self) -> np.ndarray:
        """The values, clipped about their median until none holds a fifth of the sum of squares.

        Nothing within five standard deviations is moved, which spares small samples.
        """
        size = float(np.abs(self.values).max()) or 1.0
        scaled, n = self.values / size, len(self.values)
        share = max(LARGEST_SHARE, WILD**2 / n)
        squares = np.square(scaled - scaled.mean())
        if squares.max() <= share * squares.sum():
            return self.values
        middle = np.median(scaled)
        squares = np.sort(np.square(scaled - middle))
        for clipped in range(1, math.ceil(1 / share)):
            reach = squares[:-clipped].sum() / (1 / share - clipped)
            if reach >= squares[-clipped - 1] > 0:
                return np.clip(self.values, *size * (middle + np.sqrt(reach) * np.array([-1, 1])))
        return self.values

    @lazy
    def units(self) -> tuple[float, float]:
        """The mean and the standard deviation, found without squaring a huge or tiny number."""
        size = float(np.abs(self.tamed).max()) or 1.0
        scaled = self.tamed / size
        return float(scaled.mean()) * size, float(scaled.std()) * size or size

    @property
    def derivatives(self) -> Derivatives:
        return _squared_error

    @lazy
    def facts(self) -> np.ndarray:
        centre, spread = self.units
        return (self.tamed[np.newaxis] - centre) / spread

    def baseline(self, weights: np.ndarray) -> np.ndarray:
        return self.facts @ weights / weights.sum()

    def predictions(self, raw: np.ndarray) -> np.ndarray:
        centre, spread = self.units
        return centre + spread * raw

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        return np.square((self.tamed - predictions[:, 0]) / self.units[1])

    def score(self, predictions: np.ndarray, weights: np.ndarray) -> Scored:
        """R², on the values as they are."""
        values = (self.values - self.units[0]) / self.units[1]
        left = np.square((self.values - predictions[:, 0]) / self.units[1])
        return share_explained(left, np.square(values - values @ weights / weights.sum()), weights)

    @property
    def aspects(self) -> list[tuple[np.ndarray | None, Task]]:
        return [(None, self)]

    def summary(self, rows: np.ndarray, weights: np.ndarray) -> list[float]:
        rows = rows[np.argsort(self.values[rows])]
        below = np.cumsum(weights[rows])
        return self.values[rows[np.searchsorted(below, QUARTILES * below[-1])]].tolist()
