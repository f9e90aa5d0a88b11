"""Whether held-out predictions know anything about the target."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.scores.association import Associations
from featsift.scores.consensus import mid_ranks
from featsift.workflow.trials import Trial

# Folds share training rows, so on noise the z-score spreads wider than a normal one. About one
# noise table in 16 is CLEAR.
CLEAR, BEYOND_DOUBT = 3.5, 5.5
MOST_FROM_ONE_COLUMN, WITHOUT_A_TEST = 2.0, 0.7
FEW_ROWS, MOST_PERMUTED, BEST_FEW, PERMUTATIONS = 100, 50_000, 10, 499


def signal_strength(data: Dataset, trials: list[Trial], log_pvalues: np.ndarray | None) -> float:
    """The z-score of all the candidates' mean prediction, plus a bonus for the best column alone.

    The bonus is -log10 of its corrected p-value, which with few rows says more than the folds can.
    """
    bonus = WITHOUT_A_TEST
    if log_pvalues is not None:
        corrected = log_pvalues.min() + np.log(len(log_pvalues))
        if data.n_rows <= FEW_ROWS and data.copies is None and data.weights is None:
            corrected = min(corrected, _log_pvalue_of_the_best(data))
        bonus = float(np.clip(-corrected / np.log(10), 0, MOST_FROM_ONE_COLUMN))
    means = [np.mean(list(trial.predictions.values()), axis=0) for trial in trials]
    return _foresight(data, [trial.rows for trial in trials], means) + bonus


def _log_pvalue_of_the_best(data: Dataset) -> float:
    """A permutation test of the strongest few rank correlations.

    Unlike Bonferroni's correction, it loses nothing to columns that repeat each other.
    """
    numbers, rng = np.flatnonzero(~data.category), data.rng("signal")
    if not BEST_FEW < len(numbers) <= MOST_PERMUTED:
        return 0.0
    columns = Associations(data.take(columns=numbers), ranked=True).values
    y = data.target.indicators() if data.target.n_classes else _ranks(data.target.indicators())
    orders = [np.arange(data.n_rows), *(data.resampler.donors(rng) for _ in range(PERMUTATIONS))]
    links = (np.square(columns @ y[order]).sum(axis=1) for order in orders)
    best = np.array([np.partition(link, -BEST_FEW)[-BEST_FEW:].sum() for link in links])
    return float(np.log(np.mean(best >= best[0])))


def _foresight(data: Dataset, folds: list[np.ndarray], predictions: list[np.ndarray]) -> float:
    """The z-score of held-out predictions' agreement with the target, whatever the metric.

    It is the sum of products of the two, each centred within its fold, over that sum's spread when
    whole units of rows are the independent draws.
    """
    target, products = data.target, np.zeros(data.n_rows)
    truth = target.indicators() if target.n_classes else _ranks(target.values[:, np.newaxis])
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    spread = 0.0
    for rows, predicted in zip(folds, predictions, strict=True):
        w, guess = weights[rows], predicted if target.n_classes else _ranks(predicted)
        y = truth[rows] - np.average(truth[rows], axis=0, weights=w)
        guess = guess - np.average(guess, axis=0, weights=w)
        products[rows] += w * (y * guess).sum(axis=1)
        spread += np.sum(
            ((w[:, np.newaxis] * y).T @ (w[:, np.newaxis] * y)) * (guess.T @ guess)
        ) / len(w)
    # Repeated folds score a row several times, and those scores are not independent.
    spread *= sum(map(len, folds)) / len(np.unique(np.concatenate(folds)))
    if data.resampler.n_units < data.n_rows:
        by_unit = np.bincount(data.resampler.units, products)
        by_unit = by_unit[by_unit != 0]
        spread = max(spread, len(by_unit) * by_unit.var(ddof=1)) if len(by_unit) > 1 else spread
    return float(products.sum() / np.sqrt(spread)) if spread > 1e-20 else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    return mid_ranks(values[:, 0])[:, np.newaxis] / len(values)
