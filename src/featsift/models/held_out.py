"""Held-out rows, fold by fold: the scores of predictions for them, with paired intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold, renumber
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.models.folds import prior
from featsift.models.learner import Predictions
from featsift.models.scoring import Metric

# Intervals rest on a few folds' spread as well as on the rows, so they never take more freedom.
MOST_FREEDOM = 15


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


class HeldOut:
    """A metric, and the folds on which it is defined.

    Methods that take predictions take one `Predictions` for each fold.
    """

    def __init__(
        self,
        data: Dataset,
        folds: Sequence[Fold],
        metric: Metric,
        fewest: int = 2,
    ) -> None:
        self.data, self.metric = data, metric
        self.folds, self.held_out, priors = [], [], []
        for train, test in folds:
            rows = data.take(test)
            if np.isfinite(score := metric(rows, prior(data.take(train), len(test)))):
                self.folds.append((train, test))
                self.held_out.append(rows)
                priors.append(score)
        if len(self.folds) < fewest:
            raise InputError(
                f"the estimate needs {fewest} folds on which {metric.name} is defined, and has "
                f"{len(self.folds)} of {len(folds)}; change cv, or add rows of each class"
            )
        self._guess = priors[0]

    def __len__(self) -> int:
        return len(self.folds)

    def values(self, predictions: Sequence[Predictions]) -> np.ndarray:
        """The metric on each fold."""
        return np.array(
            [self.metric(*pair) for pair in zip(self.held_out, predictions, strict=True)]
        )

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
        variance = max(within, between) * self.repeats * self._overlap / len(self) ** 2
        return float(np.sqrt(variance + self._grain**2))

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
        """For each fold, each row's independent unit among those held out, from 0."""
        resampler = self.data.resampler
        return [
            np.arange(len(test)) if resampler.independent else renumber(resampler.units[test])
            for _, test in self.folds
        ]

    @lazy
    def _scored_rows(self) -> np.ndarray:
        return np.unique(np.concatenate([test for _, test in self.folds]))

    @lazy
    def repeats(self) -> float:
        """How many times a held-out row is scored."""
        return sum(len(test) for _, test in self.folds) / len(self._scored_rows)

    @lazy
    def _overlap(self) -> float:
        """Folds train on each other's rows, which adds the ratio of held-out to training rows."""
        train, test = np.sum([[len(rows) for rows in fold] for fold in self.folds], axis=0)
        return float(1 + min(test / train, 1)) if len(self) > 1 else 1.0

    @lazy
    def _grain(self) -> float:
        """What one more row could do to a score, by being no better predicted than by guessing."""
        strata, rows = self.data.target.strata, self._scored_rows
        sizes = np.array([len(rows)]) if strata is None else np.bincount(strata[rows])
        span = abs(self.metric.perfect(self.held_out[0]) - self._guess)
        # Each class counts alike in a mean over classes, so a rare one sets the grain.
        shares = 1 / sizes[sizes > 0] / max(int(np.count_nonzero(sizes)) - 1, 1)
        return float((span if np.isfinite(span) else abs(self._guess)) * shares.max())
