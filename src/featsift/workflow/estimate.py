"""From the folds' predictions to a size, and to an estimate that the choice cannot flatter."""

from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.metrics import Metric
from featsift.records import Curve, Estimate
from featsift.workflow.sizing import Scoreboard, standard_error
from featsift.workflow.trials import Candidate, Trial

JACKKNIFE_PARTS = 20
T_95 = 2.09
UP_TO_ONE = ("r2", "roc_auc", "accuracy", "balanced_accuracy", "f1", "average_precision")


@dataclass(frozen=True)
class Outcome:
    """The winning candidate, its estimate, and each fold's list."""

    winner: Candidate | None
    estimate: Estimate
    curve: Curve
    lists: list[np.ndarray]

    @property
    def gains(self) -> bool:
        return self.estimate.selected > self.estimate.no_features


class Contest:
    """The folds on which the metric is defined, and every candidate's score on them."""

    def __init__(self, data: Dataset, trials: list[Trial], metric: Metric) -> None:
        self.data, self.metric = data, metric
        self.trials = [t for t in trials if not np.isnan(metric(data, t.rows, t.nothing))]
        if len(self.trials) < 2:
            raise InputError(
                f"the estimate needs 2 folds on which {metric.name} is defined, and has "
                f"{len(self.trials)} of {len(trials)}; change cv, or add rows of each class"
            )
        self.candidates = sorted(trials[0].predictions, key=lambda candidate: candidate[::-1])
        self.board = self.scored_by(metric)

    def scored_by(self, metric: Metric) -> Scoreboard:
        rows = [
            [
                metric(self.data, t.rows, p)
                for p in (t.nothing, t.everything, *map(t.predictions.__getitem__, self.candidates))
            ]
            for t in self.trials
        ]
        scores, evident = np.array(rows), np.array([trial.evident for trial in self.trials])
        return Scoreboard(
            scores[:, 2:], np.array(self.candidates)[:, 1], scores[:, 0], scores[:, 1], evident
        )

    def settle(self, board: Scoreboard, k: int | None, tolerance: float | None) -> Outcome:
        """Choose by ``board``, and score each fold at the candidate that the other folds chose."""
        honest = [
            trial.predictions[self.candidates[board.without(fold).choose(k, tolerance)]]
            for fold, trial in enumerate(self.trials)
        ]
        winner = self.candidates[board.choose(k, tolerance)]
        return self._outcome(winner, honest, [trial.subsets[winner] for trial in self.trials])

    def concede(self, forced: np.ndarray) -> Outcome:
        """The outcome of keeping only the forced columns."""
        alone = [t.predictions[0, len(forced)] if len(forced) else t.nothing for t in self.trials]
        return self._outcome(None, alone, [forced] * len(self.trials))

    def _outcome(
        self, winner: Candidate | None, predictions: list[np.ndarray], lists: list[np.ndarray]
    ) -> Outcome:
        board = self.board
        selected, interval = _with_interval(self.data, self.trials, predictions, self.metric)
        baselines = float(board.everything.mean()), float(board.nothing.mean())
        sizes = np.unique(board.sizes[board.sizes > 0]).tolist()
        by_size = np.array(
            [
                scores[[board.without(fold).best_of(size) for size in sizes]]
                for fold, scores in enumerate(board.scores)
            ]
        )
        mean, error = by_size.mean(axis=0), T_95 * standard_error(by_size)
        curve = Curve(sizes, mean.tolist(), (mean - error).tolist(), (mean + error).tolist())
        return Outcome(
            winner, Estimate(self.metric.name, selected, interval, *baselines), curve, lists
        )


def _with_interval(
    data: Dataset, trials: list[Trial], predictions: list[np.ndarray], metric: Metric
) -> tuple[float, list[float]]:
    """The mean score, and the wider of the folds' interval and a jackknife's over the rows."""
    count = min(JACKKNIFE_PARTS, data.resampler.n_units)
    parts = data.resampler.deal(count, data.rng("jackknife"))
    by_fold, without = np.empty(len(trials)), np.empty((count, len(trials)))
    for fold, (trial, predicted) in enumerate(zip(trials, predictions, strict=True)):
        by_fold[fold] = metric(data, trial.rows, predicted)
        for part in range(count):
            rest = parts[trial.rows] != part
            without[part, fold] = metric(data, trial.rows[rest], predicted[rest])
    jackknife = np.sqrt(
        (count - 1) * np.where(np.isnan(without), by_fold, without).mean(axis=1).var()
    )
    mean, error = float(by_fold.mean()), T_95 * float(max(jackknife, standard_error(by_fold)))
    ceiling = 0.0 if metric.name.startswith("neg_") else 1.0 if metric.name in UP_TO_ONE else np.inf
    return mean, [mean - error, min(mean + error, ceiling)]


def stability(lists: list[np.ndarray], width: int) -> float | None:
    """Nogueira's index: 1 for identical lists and about 0 for random ones; None if undefined."""
    frequency = frequencies(lists, width)
    share = frequency.mean()
    if not 0 < share < 1:
        return None
    unevenness = len(lists) / (len(lists) - 1) * np.mean(frequency * (1 - frequency))
    return float(1 - unevenness / (share * (1 - share)))


def frequencies(lists: list[np.ndarray], width: int) -> np.ndarray:
    """The share of the lists that hold each column."""
    return np.bincount(np.concatenate(lists).astype(np.int64), minlength=width) / len(lists)
