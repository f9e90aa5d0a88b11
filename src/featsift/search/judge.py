"""Scoring subsets of the columns by cross-validation, for the searches that compare them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.models.estimator import (
    Scorer,
    Trainer,
    labels_of,
    scoring_function,
    task_of,
)
from featsift.search.gram_folds import gram_folds
from featsift.search.least_squares import LeastSquares
from featsift.search.pace import worth_processes
from featsift.tasks import CLASSIFICATION

SUBSETS_PER_TASK = 64
NAN_SCORES = "the metric is NaN on every fold, as when too few rows or classes are held out"


def mean_scores(scores: np.ndarray, cause: str | None = None) -> np.ndarray:
    """The mean of each row of candidates x folds, and −inf for a candidate that failed.

    A fold that could score no candidate is left out. If no candidate remains, that is an error.
    """
    usable = np.isfinite(scores).any(axis=0)
    if usable.any():
        means = np.ascontiguousarray(scores[:, usable]).mean(axis=1)
        if np.isfinite(means).any():
            return np.where(np.isfinite(means), means, -np.inf)
    raise InputError(f"no subset of the columns could be scored: {cause or NAN_SCORES}")


class Judge:
    """Gives the held-out scores of subsets (ascending positions), as candidates x folds.

    ``planned`` is roughly how many subsets the search will ask about.
    """

    def __init__(self, estimator: Any, data: Dataset, scoring: Any, cv: Any, planned: int) -> None:
        scoring_function(scoring)
        self.estimator, self.data, self.scoring = estimator, data, scoring
        self.folds, self.planned = data.resampler.folds(cv), planned
        self.cause: str | None = None
        self.processes: bool | None = None
        model = LeastSquares.of(estimator, data, scoring)
        self.grams = gram_folds(model, data, self.folds, scoring) if model else []
        if self.grams:
            self.processes = False
            self.single = np.all([fold.widths == 1 for fold in self.grams], axis=0)

    def subsets(self, subsets: Sequence[np.ndarray]) -> np.ndarray:
        """The scores of these subsets."""
        if not self.grams:
            return self._fit(subsets)
        with np.errstate(all="ignore"):
            bounds = np.stack([fold.subsets(subsets) for fold in self.grams], axis=1)
        return self._settle(bounds, subsets.__getitem__)

    def moves(self, current: np.ndarray, units: Sequence[np.ndarray], adding: bool) -> np.ndarray:
        """The scores of the current subset with each unit of columns added, or removed."""

        def subset(i: int) -> np.ndarray:
            return np.union1d(current, units[i]) if adding else np.setdiff1d(current, units[i])

        if not self.grams or (not adding and len(current) == 1):
            return self.subsets([subset(i) for i in range(len(units))])
        firsts = np.array([unit[0] for unit in units])
        simple = self.single[firsts] & (np.array([len(unit) for unit in units]) == 1)
        others = [subset(i) for i in np.flatnonzero(~simple).tolist()]
        bounds = np.empty((len(units), len(self.grams), 2))
        with np.errstate(all="ignore"):
            for k, fold in enumerate(self.grams):
                bounds[simple, k] = fold.moves(current, firsts[simple], adding)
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
        if self.processes is None and len(subsets[0]):
            sample = self.data.take(self.folds[0][0], subsets[0])
            fits = self.planned * len(self.folds)
            self.processes = worth_processes(self.estimator, sample, fits, standardize=False)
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
    trainer = Trainer(estimator, train)
    held_out, scorer = trainer.design.apply(test), Scorer(scoring, labels_of(test), test.weights)
    scores, cause = np.full(len(subsets), np.nan), None
    for i, subset in enumerate(subsets):
        parallel.checkpoint()
        columns = np.searchsorted(used, subset)
        try:
            model = trainer.fit(columns).estimator if len(subset) else _no_columns(trainer)
            scores[i] = scorer(model, held_out[:, trainer.design.places(columns)])
        except InputError:
            raise
        except Exception as error:  # one subset may fail where the others do not
            cause = f"{type(error).__name__}: {error}"
    return scores, cause


def _no_columns(trainer: Trainer) -> Any:
    """The model that knows only the target's mean, or the shares of its classes."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    dummy = DummyClassifier() if task_of(trainer.estimator) == CLASSIFICATION else DummyRegressor()
    return dummy.fit(trainer.matrix, trainer.y, sample_weight=trainer.weights)
