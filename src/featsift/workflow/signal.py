"""The test of signal: do held-out predictions order the target better than no columns do?"""

import contextlib

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.kernels.clusters import FEWEST_UNITS
from featsift.models.crossfit import CrossFit
from featsift.scores.engine import compute
from featsift.scores.exchange import too_few_units
from featsift.scores.tails import log_chi2_tail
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
    crossfit: CrossFit, candidates: Dataset, suspects: np.ndarray, board: Scoreboard
) -> bool:
    """Where `agreement` is blind: whether some list gains, and one of the suspects passes a test.

    Beside a strong covariate even a sure effect reorders few rows, a fold of one row has no order,
    and a few groups or times have no spread to judge by, so there every fold must gain. The test
    is `conditional`, corrected for every candidate, at half of `LEVEL`.
    """
    few, gains = too_few_units(candidates), board.scores - board.nothing[:, np.newaxis]
    blind = few or candidates.adjust or all(len(test) == 1 for _, test in crossfit.folds)
    if not (blind and len(suspects) and ((gains.min(0) if few else gains.mean(0)) > 0).any()):
        return False
    found = []
    for part in _testable(candidates.take(columns=suspects[:MOST_TESTED]).in_memory()):
        with contextlib.suppress(InputError):  # too few rows or groups for a test
            found.append(np.nan_to_num(np.asarray(compute(part, "conditional").log_pvalues)))
    fisher = log_chi2_tail(-2 * np.sum(found, axis=0), 2.0 * len(found)) if found else np.zeros(1)
    return bool(fisher.min() < np.log(LEVEL / 2 / candidates.n_columns))


def _testable(data: Dataset) -> list[Dataset]:
    """The table, or each of too few groups or times alone. Its rows may then be a series."""
    if not too_few_units(data):
        return [data]
    few_times = data.time is not None and len(np.unique(data.time)) < FEWEST_UNITS
    labels = np.asarray(data.time if few_times else data.groups)
    order = np.arange(data.n_rows) if few_times or data.time is None else data.time
    apart = data.changed(time=order, groups=data.groups if few_times else None)
    return [apart.take(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def agreement(crossfit: CrossFit, trials: list[Trial], sizes: list[int]) -> float:
    """The z-score of the target's covariance with what the lists change in the predictions' ranks.

    Ranks, and a target scaled within each fold, leave no outlier, threshold or metric able to
    hide a signal. The lists of all sizes are averaged, so no size has been chosen.
    """
    residuals, changes, fits = [], [], []
    for rows, trial in zip(crossfit.held_out, trials, strict=True):
        weights = rows.unit_weights
        residual = rows.target.null_gradients(weights)[0]
        mean = np.mean([trial.predictions[size].values for size in sizes], axis=0)
        with_, without = _ranks(mean, weights), _ranks(trial.predictions[NOTHING].values, weights)
        residuals.append(residual / (np.sqrt(np.square(residual).mean()) or 1.0))
        changes.append(with_ - without)
        fits.append(np.dstack([with_, without]) * weights[:, np.newaxis, np.newaxis])
    # What the predictions explain is no part of the noise.
    both, whole = np.concatenate(fits).reshape(-1, 2), np.concatenate(residuals).ravel()
    slopes = np.linalg.lstsq(both.T @ both, whole @ both, rcond=1e-10)[0]
    total = variance = by_unit = 0.0
    for residual, change, fit, units in zip(residuals, changes, fits, crossfit.units, strict=True):
        noise = residual - fit @ slopes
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
