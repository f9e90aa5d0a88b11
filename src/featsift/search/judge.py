"""Scoring subsets of the columns by cross-validation, for the searches that compare them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.models.estimator import scoring_function
from featsift.search.least_squares import LeastSquares
from featsift.search.trial import Trial, mean_scores
from featsift.search.units import Units

SUBSETS_PER_TASK = 64


class Judge:
    """Gives the held-out scores of subsets (ascending positions), as candidates x folds.

    ``planned`` is roughly how many subsets the search will ask about.
    """

    def __init__(self, estimator: Any, data: Dataset, scoring: Any, cv: Any, planned: int) -> None:
        scoring_function(scoring)
        self.estimator, self.data, self.scoring = estimator, data, scoring
        self.folds, self.planned = data.resampler.folds(cv), planned
        self.cause: str | None = None
        model = LeastSquares.of(estimator, data, scoring)
        self.grams = model.folds(data, self.folds, standardize=False)[1:] if model else []
        self.processes = False if model else None

    def subsets(self, subsets: Sequence[np.ndarray]) -> np.ndarray:
        """The scores of these subsets."""
        if not self.grams:
            return self._fit(subsets)
        bounds = np.stack([fold.subsets(subsets) for fold in self.grams], axis=1)
        return self._settle(bounds, subsets.__getitem__)

    def moves(self, units: Units, inside: list[int], moving: list[int], adding: bool) -> np.ndarray:
        """The scores of a subset of units with each of some others added, or each removed."""
        current = np.sort(units.columns(inside))

        def subset(i: int) -> np.ndarray:
            return (np.union1d if adding else np.setdiff1d)(current, units.columns([moving[i]]))

        if not self.grams or (not adding and len(current) == 1):
            return self.subsets([subset(i) for i in range(len(moving))])
        widths = np.max([fold.widths for fold in self.grams], axis=0)
        simple = np.bincount(units.unit, widths * units.live)[moving] == 1
        singles = units.columns(np.array(moving)[simple].tolist())
        others = [subset(i) for i in np.flatnonzero(~simple).tolist()]
        bounds = np.empty((len(moving), len(self.grams), 2))
        for k, fold in enumerate(self.grams):
            bounds[simple, k] = fold.moves(current, singles, adding)
            if others:
                bounds[~simple, k] = fold.subsets(others)
        return self._settle(bounds, subset)

    def means(self, scores: np.ndarray) -> np.ndarray:
        return mean_scores(scores, self.cause)

    def _settle(self, bounds: np.ndarray, subset: Callable[[int], np.ndarray]) -> np.ndarray:
        """Fit the candidates that have no shortcut, and those too close to the best to call."""
        scores, slack = bounds[..., 0].copy(), bounds[..., 1].mean(axis=1)
        unknown = ~np.isfinite(slack + scores.sum(axis=1))
        scores[unknown] = self._fit([subset(i) for i in np.flatnonzero(unknown).tolist()])
        slack[unknown] = 0
        means = np.nan_to_num(scores.mean(axis=1), nan=-np.inf)
        rivals = means + slack >= (means - slack).max()
        if rivals.sum() > 1:
            rivals &= ~unknown
            scores[rivals] = self._fit([subset(i) for i in np.flatnonzero(rivals).tolist()])
        return scores

    def _fit(self, subsets: Sequence[np.ndarray]) -> np.ndarray:
        if not subsets:
            return np.empty((0, len(self.folds)))
        if self.processes is None and len(first := subsets[0]):
            trial = Trial(self.estimator, self.data.take(self.folds[0][0], first))
            fits = self.planned * len(self.folds)
            self.processes = trial.worth_processes(np.arange(len(first)), fits)
        size = min(SUBSETS_PER_TASK, -(-len(subsets) // parallel.workers()))
        batches = [subsets[first : first + size] for first in range(0, len(subsets), size)]
        tasks = [(fold, batch) for fold in self.folds for batch in batches]
        shared = self.data, self.estimator, self.scoring
        results = parallel.run(_score_batch, tasks, *shared, processes=bool(self.processes))
        self.cause = next((cause for _, cause in results if cause), None)
        return np.concatenate([scores for scores, _ in results]).reshape(len(self.folds), -1).T


def _score_batch(
    task: tuple[Fold, Sequence[np.ndarray]], data: Dataset, estimator: Any, scoring: Any
) -> tuple[np.ndarray, str | None]:
    """Each subset's score on one fold, and why one of them failed, if any did."""
    fold, subsets = task
    used = np.unique(np.concatenate(subsets))
    train, test = (data.take(rows, used if len(used) else [0]) for rows in fold)
    trial = Trial(estimator, train, test, scoring)
    scores, cause = np.full(len(subsets), np.nan), None
    for i, subset in enumerate(subsets):
        parallel.checkpoint()
        try:
            scores[i] = trial.score(trial.fit(np.searchsorted(used, subset)))
        except InputError:
            raise
        except Exception as error:  # one subset may fail where the others do not
            cause = f"{type(error).__name__}: {error}"
    return scores, cause
