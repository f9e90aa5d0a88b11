"""The size of the list: the smallest whose smoothed held-out score is within the tolerance."""

from dataclasses import dataclass

import numpy as np

from featsift.data.resampling import Fold
from featsift.lazy import lazy

DEFAULT_TOLERANCE = 0.01
# A larger list has shown its lead once that is this many standard errors beyond the tolerance.
SURE = 1.5
# The shapes that the curve may take: a − b (size + shift)^−power.
SHIFTS, POWERS = (0, 1, 2, 4, 8), (0.5, 1, 1.5, 2, 3, 4, 6)


@dataclass(frozen=True)
class Scoreboard:
    """Each fold's score at each of the ascending ``sizes``, and with no columns.

    ``repeats`` is how many times the folds score a row.
    """

    sizes: list[int]
    scores: np.ndarray
    nothing: np.ndarray
    repeats: float = 1.0

    def of(self, folds: np.ndarray) -> "Scoreboard":
        repeats = max(self.repeats * len(folds) / len(self.scores), 1.0)
        return Scoreboard(self.sizes, self.scores[folds], self.nothing[folds], repeats)

    @lazy
    def _known(self) -> np.ndarray:
        """A list that could not be scored counts as no columns."""
        return np.where(np.isfinite(self.scores), self.scores, self.nothing[:, np.newaxis])

    @lazy
    def smooth(self) -> np.ndarray:
        """The rising power law that is nearest to the mean scores."""
        means, sizes = self._known.mean(axis=0), np.array(self.sizes, float)
        shapes = np.array(
            [-(((sizes + shift) / (sizes[0] + shift)) ** -p) for shift in SHIFTS for p in POWERS]
        )
        shapes -= shapes.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.square(shapes).sum(axis=1) + 1e-30)
        reach = np.maximum(shapes @ (means - means.mean()) / lengths, 0)
        best = reach.argmax()
        return means.mean() + shapes[best] * reach[best] / lengths[best]

    @property
    def default_tolerance(self) -> float:
        return DEFAULT_TOLERANCE * max(float(self.smooth[-1] - self.nothing.mean()), 0.0)

    def choose(self, tolerance: float | None) -> int:
        """A size loses what the smooth curve says, but within an error of what was measured.

        So noise does not move the choice, and neither does the smoothing where the folds are sure.
        """
        allowed = self.default_tolerance if tolerance is None else tolerance
        lost = self.smooth[-1] - self.smooth
        plateau = lost <= allowed
        measured = self._known[:, plateau].mean(axis=1, keepdims=True) - self._known
        middle, error = measured.mean(axis=0) + lost[plateau].mean(), self._error(measured)
        lost = np.clip(lost, middle - error, middle + error)
        # The curve may fall again, and then the plateau says too little of its top.
        leads = self._known[:, np.newaxis, :] - self._known[:, :, np.newaxis]
        shown = np.triu(leads.mean(axis=0) - SURE * self._error(leads)).max(axis=1)
        within = np.maximum(lost, shown) <= allowed
        return self.sizes[int(np.argmax(within if within.any() else plateau))]

    def _error(self, by_fold: np.ndarray) -> np.ndarray:
        return by_fold.std(axis=0) * np.sqrt(self.repeats / max(len(by_fold) - 1, 1))


def others_of(folds: list[Fold]) -> list[np.ndarray]:
    """For each fold, those that score none of its rows, or failing that all the others."""
    scored = np.zeros((len(folds), 1 + max(int(test.max()) for _, test in folds)), np.float32)
    for marks, (_, test) in zip(scored, folds, strict=True):
        marks[test] = 1
    apart, others = scored @ scored.T == 0, ~np.eye(len(folds), dtype=bool)
    return [
        np.flatnonzero(own if own.any() else rest) for own, rest in zip(apart, others, strict=True)
    ]
