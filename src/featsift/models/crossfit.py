"""CrossFit: any set of columns' held-out predictions and scores, always on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.models.folds import FoldFits, narrowed, units_of
from featsift.models.learner import Model, Predictions
from featsift.models.scoring import Metric

# Intervals rest on a few folds' spread as well as on the rows, so they never take more freedom.
MOST_FREEDOM = 30


@dataclass(frozen=True)
class FoldScores:
    """A score on each fold, with the influence of each of its units. A difference is paired."""

    by_fold: np.ndarray
    influences: list[np.ndarray]

    @property
    def mean(self) -> float:
        return float(self.by_fold.mean())

    def __sub__(self, other: FoldScores) -> FoldScores:
        pairs = zip(self.influences, other.influences, strict=True)
        return FoldScores(self.by_fold - other.by_fold, [own - its for own, its in pairs])


class CrossFit:
    """A model, a metric and the folds on which the metric is defined.

    Methods that take predictions take one `Predictions` for each fold. Only ``pool``'s columns
    may be fitted, and ``pooled`` holds those.
    """

    def __init__(
        self,
        model: Model,
        data: Dataset,
        folds: Sequence[Fold],
        metric: Metric,
        pool: np.ndarray | None = None,
        fewest: int = 2,
    ) -> None:
        self.model, self.data, self.metric, self.pool = model, data, metric, pool
        self.folds, self.held_out, priors = [], [], []
        for train, test in folds:
            target, rows = data.target.take(train), data.take(test)
            weights = np.ones(len(train)) if data.weights is None else data.weights[train]
            prior = target.predictions(np.tile(target.baseline(weights), (len(test), 1)))
            if np.isfinite(score := metric(rows, Predictions(prior))):
                self.folds.append((train, test))
                self.held_out.append(rows)
                priors.append(score)
        if len(self.folds) < fewest:
            raise InputError(
                f"the estimate needs {fewest} folds on which {metric.name} is defined, and has "
                f"{len(self.folds)} of {len(folds)}; change cv, or add rows of each class"
            )
        self.pooled = narrowed(data, pool)
        self._guess = priors[0]
        self._fits: dict[int, FoldFits] = {}

    def __len__(self) -> int:
        return len(self.folds)

    def __sizeof__(self) -> int:
        return self.data.__sizeof__()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_fits": {}}

    def fits(self, fold: int) -> FoldFits:
        if fold not in self._fits:
            made = FoldFits(self.model, self.pooled, self.folds[fold], self.pool)
            return self._fits.setdefault(fold, made)
        return self._fits[fold]

    def predictions(
        self, sets: Sequence[np.ndarray], label: str | None = None
    ) -> list[list[Predictions]]:
        """For each set of columns, its predictions on each fold."""
        by_fold = parallel.run(_predict, range(len(self)), self, sets, label=label)
        return [list(made) for made in zip(*by_fold, strict=True)]

    def values(self, predictions: Sequence[Predictions]) -> np.ndarray:
        """The metric on each fold."""
        return np.array([self.metric(*pair) for pair in zip(self.held_out, predictions, strict=True)])

    def scores(self, predictions: Sequence[Predictions]) -> FoldScores:
        found = zip(self.held_out, predictions, self.units, strict=True)
        values, influences = zip(*(self.metric.scored(*each) for each in found), strict=True)
        return FoldScores(np.array(values), list(influences))

    def error(self, scores: FoldScores) -> float:
        """The mean's standard error: the larger of the units' and the folds', and never 0.

        Repeating the folds adds no rows, so it narrows nothing.
        """
        within = sum(len(own) / max(len(own) - 1, 1) * own @ own for own in scores.influences)
        between = scores.by_fold.var(ddof=1) * len(self) if len(self) > 1 else 0.0
        return float(np.hypot(np.sqrt(max(within, between) * self.repeats) / len(self), self._grain))

    def interval(self, scores: FoldScores, ceiling: float = np.inf) -> list[float]:
        """The mean's 95% interval."""
        reach = self.quantile * self.error(scores)
        return [scores.mean - reach, min(scores.mean + reach, ceiling)]

    @lazy
    def quantile(self) -> float:
        """How many standard errors a 95% interval reaches."""
        from scipy.special import stdtrit

        return float(stdtrit(np.clip(self.data.resampler.n_units - 1, 1, MOST_FREEDOM), 0.975))

    @lazy
    def units(self) -> list[np.ndarray]:
        return [units_of(self.data, test) for _, test in self.folds]

    @lazy
    def _scored_rows(self) -> np.ndarray:
        return np.unique(np.concatenate([test for _, test in self.folds]))

    @lazy
    def repeats(self) -> float:
        """How many times a held-out row is scored."""
        return sum(len(test) for _, test in self.folds) / len(self._scored_rows)

    @lazy
    def _grain(self) -> float:
        """What one more row could do to a score, by being no better predicted than by guessing."""
        strata, rows = self.data.target.strata, self._scored_rows
        sizes = np.array([len(rows)]) if strata is None else np.bincount(strata[rows])
        span = abs(self.metric.perfect(self.held_out[0]) - self._guess)
        # Each class counts alike in a mean over classes, so a rare one sets the grain.
        shares = 1 / sizes[sizes > 0] / max(np.count_nonzero(sizes) - 1, 1)
        return float((span if np.isfinite(span) else abs(self._guess)) * shares.max())


def _predict(fold: int, crossfit: CrossFit, sets: Sequence[np.ndarray]) -> list[Predictions]:
    return [crossfit.fits(fold).predictions(columns) for columns in sets]
