"""The test of signal: do held-out predictions order the target better than no columns do?"""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.crossfit import CrossFit
from featsift.scores.engine import compute
from featsift.workflow.size import Scoreboard
from featsift.workflow.trials import NOTHING, Trial

LEVEL = 0.02
MOST_TESTED = 10


def has_signal(crossfit: CrossFit, trials: list[Trial], sizes: list[int]) -> bool:
    """Whether `agreement` passes a one-sided test at `LEVEL`.

    Each pair of rows counts twice, since either may train the model that scores the other. That
    doubles the variance which independent predictions would have (Bengio and Grandvalet 2004).
    """
    from scipy.special import stdtrit

    bar = stdtrit(max(crossfit.data.resampler.n_units - 1, 1), 1 - LEVEL)
    return bool(agreement(crossfit, trials, sizes) > np.sqrt(2) * bar)


def has_unordered_signal(
    crossfit: CrossFit, candidates: Dataset, linked: np.ndarray, board: Scoreboard
) -> bool:
    """Where `agreement` is blind: whether some list gains, and a ``linked`` column passes a test.

    Beside a strong covariate even a sure effect reorders few rows, and a fold of one row has no
    order. The test is `conditional`, corrected for every candidate, at half of `LEVEL`.
    """
    blind = candidates.adjust or all(len(test) == 1 for _, test in crossfit.folds)
    gains = (board.scores.mean(axis=0) > board.nothing.mean()).any()
    if not (blind and gains and len(linked)):
        return False
    try:
        scores = compute(candidates.take(columns=linked[:MOST_TESTED]).in_memory(), "conditional")
    except InputError:  # too few rows or groups for a test
        return False
    return bool((np.asarray(scores.pvalues) * candidates.n_columns < LEVEL / 2).any())


def agreement(crossfit: CrossFit, trials: list[Trial], sizes: list[int]) -> float:
    """The z-score of the target's covariance with what the lists change in the predictions' ranks.

    Ranks, and a target scaled within each fold, leave no outlier, threshold or metric able to
    hide a signal. The lists of all sizes are averaged, so no size has been chosen.
    """
    residuals, changes, middles = [], [], []
    for rows, trial in zip(crossfit.held_out, trials, strict=True):
        weights = rows.unit_weights
        residual = rows.target.null_gradients(weights)[0]
        mean = np.mean([trial.predictions[size].values for size in sizes], axis=0)
        with_, without = _ranks(mean, weights), _ranks(trial.predictions[NOTHING].values, weights)
        residuals.append(residual / (np.sqrt(np.square(residual).mean()) or 1.0))
        changes.append(with_ - without)
        middles.append((with_ + without) * weights[:, np.newaxis])
    # What the predictions explain is no part of the noise.
    middle = np.concatenate(middles)
    slope = np.vdot(middle, np.concatenate(residuals)) / (np.vdot(middle, middle) or 1.0)
    total = variance = by_unit = 0.0
    for residual, change, middle, units in zip(
        residuals, changes, middles, crossfit.units, strict=True
    ):
        noise = residual - slope * middle
        total += np.vdot(change, residual)
        variance += np.vdot(noise.T @ noise, change.T @ change) / max(len(noise) - 1, 1)
        sums = np.bincount(units, (change * noise).sum(axis=1))
        by_unit += float(sums @ sums) * len(sums) / max(len(sums) - 1, 1)
    variance = variance if crossfit.data.resampler.independent else max(variance, by_unit)
    return float(total / np.sqrt(variance * crossfit.repeats + 1e-12))


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each output's mid-ranks, as shares of the weight, less one half."""
    ranks = np.empty(values.shape)
    for k, output in enumerate(values.T):
        level = np.unique(output, return_inverse=True)[1]
        shares = np.bincount(level, weights) / weights.sum()
        ranks[:, k] = (np.cumsum(shares) - shares / 2 - 0.5)[level]
    return ranks
