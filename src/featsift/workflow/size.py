"""The size of the list: the smallest whose smoothed held-out score is within the tolerance."""

from dataclasses import dataclass

import numpy as np

from featsift.data.resampling import Fold

T = {"tol": 0.01}


@dataclass(frozen=True)
class Scoreboard:
    """Each fold's score at each of the ascending ``sizes``, and with no columns."""

    sizes: list[int]
    scores: np.ndarray
    nothing: np.ndarray

    def of(self, folds: np.ndarray) -> "Scoreboard":
        return Scoreboard(self.sizes, self.scores[folds], self.nothing[folds])

    @property
    def curve(self) -> np.ndarray:
        """The mean score, made to rise: what more columns seem to lose is noise or overfitting."""
        from scipy.optimize import isotonic_regression

        means = self.scores.mean(axis=0)
        return isotonic_regression(np.nan_to_num(means, nan=self.nothing.mean())).x

    @property
    def default_tolerance(self) -> float:
        return T["tol"] * max(float(self.curve[-1] - self.nothing.mean()), 0.0)

    def choose(self, tolerance: float | None) -> int:
        curve = self.curve
        allowed = self.default_tolerance if tolerance is None else tolerance
        return self.sizes[int(np.argmax(curve >= curve[-1] - allowed))]


def others_of(folds: list[Fold]) -> list[np.ndarray]:
    """For each fold, those that score none of its rows, or failing that all the others."""
    scored = np.zeros((len(folds), 1 + max(int(test.max()) for _, test in folds)), np.float32)
    for marks, (_, test) in zip(scored, folds, strict=True):
        marks[test] = 1
    apart, others = scored @ scored.T == 0, ~np.eye(len(folds), dtype=bool)
    return [
        np.flatnonzero(own if own.any() else rest) for own, rest in zip(apart, others, strict=True)
    ]
