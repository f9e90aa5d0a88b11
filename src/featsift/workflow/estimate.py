"""From the folds' predictions to a size, and to an estimate that the choice cannot flatter."""

from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.results import Curve, Estimate
from featsift.scores.metrics import Metric
from featsift.workflow.signal import CLEAR_Z, foresight
from featsift.workflow.sizing import Scoreboard, standard_error
from featsift.workflow.trials import Candidate, Trial

JACKKNIFE_PARTS = 20
T_95 = 2.09
UP_TO_ONE = ("r2", "roc_auc", "accuracy", "balanced_accuracy", "f1", "average_precision")


@dataclass(frozen=True)
class Outcome:
    """The winning candidate, whether there is any signal, and the list that each fold ended with."""

    winner: Candidate
    signal: bool
    estimate: Estimate
    curve: Curve
    lists: list[np.ndarray]


def settle(
    data: Dataset,
    trials: list[Trial],
    metric: Metric,
    k: int | None,
    tolerance: float | None,
    forced: np.ndarray,
) -> Outcome:
    """Choose among the candidates, and score each fold at the one that the other folds chose."""
    trials, candidates, board = _score(data, trials, metric)
    folds = np.arange(len(trials))
    others = [board.without(fold) for fold in folds]
    picks = [view.choose(k, tolerance) for view in others]
    honest = [
        trial.predictions[candidates[pick]] for trial, pick in zip(trials, picks, strict=True)
    ]
    gains = board.scores[folds, picks].mean() > board.nothing.mean()
    signal = bool(gains and foresight(data, [trial.rows for trial in trials], honest) > CLEAR_Z)
    winner = candidates[board.choose(k, tolerance)]
    lists = [trial.subsets[winner] for trial in trials]
    if not signal and k is None:  # what is reported is then the score of the forced columns alone
        lists = [forced] * len(trials)
        honest = [t.predictions[0, len(forced)] if len(forced) else t.nothing for t in trials]
    selected, interval = _with_interval(data, trials, honest, metric)
    estimate = Estimate(
        metric.name, selected, interval, float(board.everything.mean()), float(board.nothing.mean())
    )

    sizes = np.unique(board.sizes[board.sizes > 0]).tolist()
    by_size = np.array(
        [[board.scores[f, others[f].best_of(size)] for size in sizes] for f in folds]
    )
    mean, error = by_size.mean(axis=0), T_95 * standard_error(by_size)
    curve = Curve(sizes, mean.tolist(), (mean - error).tolist(), (mean + error).tolist())
    return Outcome(winner, signal, estimate, curve, lists)


def _score(
    data: Dataset, trials: list[Trial], metric: Metric
) -> tuple[list[Trial], list[Candidate], Scoreboard]:
    """The folds on which the metric is defined, their candidates, and the scores."""
    baselines = np.array(
        [[metric(data, t.rows, p) for p in (t.nothing, t.everything)] for t in trials]
    )
    scorable = np.flatnonzero(~np.isnan(baselines).any(axis=1))
    if len(scorable) < 2:
        raise InputError(
            f"{metric.name} is defined on only {len(scorable)} of {len(trials)} folds, and at least 2 are "
            "needed: too few rows, or too few of a class, are held out. Use more rows, or change cv (--cv)"
        )
    trials = [trials[fold] for fold in scorable]
    candidates = sorted(trials[0].predictions, key=lambda candidate: candidate[::-1])
    scores = np.array(
        [[metric(data, t.rows, t.predictions[c]) for c in candidates] for t in trials]
    )
    sizes, evident = np.array(candidates)[:, 1], np.array([trial.evident for trial in trials])
    return trials, candidates, Scoreboard(scores, sizes, *baselines[scorable].T, evident)


def _with_interval(
    data: Dataset, trials: list[Trial], predictions: list[np.ndarray], metric: Metric
) -> tuple[float, list[float]]:
    """The mean score, within the wider of the folds' interval and a jackknife's over parts of the rows."""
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
