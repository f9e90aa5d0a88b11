"""The size of the list: the smallest whose smoothed held-out score is within the tolerance."""

from dataclasses import dataclass

import numpy as np

from featsift.data.resampling import Fold
from featsift.lazy import lazy

DEFAULT_TOLERANCE = 0.01
# The shapes that the curve may take: a − b / (size + 1)^power.
POWERS = np.array([1, 1.5, 2, 3, 4])
# A shape counts by its squared error to this power: a likelihood, for some six free points.
SHARPNESS = -3
# A larger list has shown its lead once that is this many standard errors beyond the tolerance.
SURE = 2.5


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
        """Rising power laws fitted to the mean scores, and averaged by how well each fits."""
        means, sizes = self._known.mean(axis=0), np.array(self.sizes)
        shapes = -(((sizes + 1) / (sizes[0] + 1)) ** -POWERS[:, np.newaxis])
        shapes -= shapes.mean(axis=1, keepdims=True)
        slopes = np.maximum(shapes @ means, 0) / (np.square(shapes).sum(axis=1) + 1e-30)
        curves = means.mean() + slopes[:, np.newaxis] * shapes
        errors = np.square((curves - means) / (np.ptp(means) or 1.0)).sum(axis=1) + 1e-20
        return np.average(curves, axis=0, weights=errors**SHARPNESS)

    @property
    def default_tolerance(self) -> float:
        return DEFAULT_TOLERANCE * max(float(self.smooth[-1] - self.nothing.mean()), 0.0)

    def share(self, tolerance: float | None) -> float:
        """A tolerance as a share of the gain."""
        times = 1 if tolerance is None else tolerance / (self.default_tolerance or np.inf)
        return times * DEFAULT_TOLERANCE

    def choose(self, tolerance: float | None) -> int:
        """A size loses what the smooth curve says, unless the folds clearly say otherwise.

        It loses at most one standard error more than was measured against the curve's plateau,
        so a sharp knee is kept, and at least what any larger size has shown.
        """
        allowed = self._allowed(tolerance)
        lost = self.smooth[-1] - self.smooth
        plateau = lost <= allowed
        measured = self._known[:, plateau].mean(axis=1, keepdims=True) - self._known
        most = measured.mean(axis=0) + lost[plateau].mean() + self._error(measured)
        least = self._shown(SURE, len(self.sizes))
        within = np.maximum(np.minimum(lost, most), least) <= allowed
        return self.sizes[int(np.argmax(within if within.any() else plateau))]

    def needed(self, tolerance: float | None) -> int:
        """The smallest size that no larger one has surely beaten by the tolerance."""
        allowed = self._allowed(tolerance)
        return self.sizes[int(np.argmax(self._shown(SURE, len(self.sizes)) <= allowed))]

    def trimmed(self, size: int, linked: int, tolerance: float | None) -> int:
        """``size`` less its tail past the first ``linked`` units, unless that shows its use.

        The smooth curve rises a little even over noise. So units that are not linked to the
        target alone must add the tolerance, and a standard error besides.
        """
        allowed = self._allowed(tolerance)
        shown = self._shown(1.0, self.sizes.index(size) + 1)
        enough = zip(self.sizes, shown <= allowed, strict=False)
        return next((own for own, within in enough if within and own >= linked), size)

    def _allowed(self, tolerance: float | None) -> float:
        return self.default_tolerance if tolerance is None else tolerance

    def _shown(self, errors: float, count: int) -> np.ndarray:
        """For the first sizes, the best lead of a larger one of them, less some standard errors."""
        leads = self._known[:, np.newaxis, :count] - self._known[:, :count, np.newaxis]
        return np.triu(leads.mean(axis=0) - errors * self._error(leads)).max(axis=1)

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
