"""The target's model on the ``adjust`` columns alone, grown until it has missed nothing.

A column that echoes a term has about that term's χ². So once no product or step would pass a test,
no echo of one does. The tested columns have no say in the terms, so choosing them costs no level.
"""

import heapq
import itertools

import numpy as np
from scipy import special

from featsift.data.dataset import Dataset
from featsift.scores.entries import target_quantiles
from featsift.scores.fitting import best_steps, fitted_scores, standardize
from featsift.scores.partial import ROWS_A_CURVE, Covariates, covariates
from featsift.tasks import Regression, Task

# The χ² with which a term enters, and that which shows that there may be more to find.
ENTERS, CLEAR = 2.0, 10.0
ROUNDS, PAIRS, AT_ONCE, ROWS_A_TERM = 5, 30, 12, 20


def null_model(data: Dataset, target: Task) -> tuple[Covariates, np.ndarray]:
    """The terms, and the target's residuals from its fit on them, outputs x rows."""
    fixed, weights = covariates(data, "curves"), data.unit_weights
    bends = _bends(data, fixed)

    def left_by(fixed: Covariates) -> np.ndarray:
        raw = fitted_scores(target, np.vstack([fixed.terms[1:], *bends]), weights)
        return target.gradients(raw, weights)[0].T / weights

    left = left_by(fixed)
    for _ in range(ROUNDS):
        if missed := _missed(data, fixed, fixed.remove(left)):
            standardize(terms := np.array([term for _, term in missed], float))
            fixed = Covariates(np.vstack([fixed.terms, terms]), fixed.weights)
            left = left_by(fixed)
        if not missed or missed[0][0] < CLEAR:
            break
    return fixed, left


def _missed(data: Dataset, fixed: Covariates, left: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The products of terms and the steps in numbers that follow what is left, after their χ²."""
    terms, weights, units = fixed.terms[1:], fixed.weights, data.resampler.units
    pulls, spreads = left * weights, left * (np.sqrt(weights) if data.repeated else weights)
    variances = np.square(terms) * np.square(spreads).sum(axis=0) @ np.square(terms).T
    gains = sum(np.square(terms * pull @ terms.T) for pull in pulls) / (variances + 1e-300)
    pairs = np.transpose(np.triu_indices(len(terms)))
    pairs = pairs[np.argsort(-gains[*pairs.T], kind="stable")[:PAIRS]]
    numbers = data.covariates.matrix(np.flatnonzero(~data.covariates.category)).T
    steps = best_steps(numbers, [pulls])[1]

    def weighed(term: np.ndarray) -> tuple[float, np.ndarray]:
        new = fixed.less_fit(term[np.newaxis], weights, fixed.basis)[0]
        variance = np.square([np.bincount(units, new * own) for own in spreads]).sum(axis=1)
        return float(np.max(np.square(pulls @ new) / (variance + 1e-300))), term

    # Few rows carry the residual of a rare class, and it takes few terms to fit them exactly.
    rows = np.abs(pulls).sum() ** 2 / (np.square(spreads).sum() * len(left) + 1e-300)
    tried = map(weighed, itertools.chain((terms[j] * terms[k] for j, k in pairs), steps))
    best = heapq.nlargest(min(int(rows / ROWS_A_TERM), AT_ONCE), tried, key=lambda each: each[0])
    return [each for each in best if each[0] > ENTERS]


def _bends(data: Dataset, fixed: Covariates) -> list[np.ndarray]:
    """Curves in the fit of a number or count, whose ranks or logs bend effects that add up.

    They may add up in its values or, as where they multiply, in its normal scores.
    """
    target, count, found = data.target, len(data.adjust), []
    if target.kind not in ("regression", "count") or not 1 < count <= data.n_rows / ROWS_A_CURVE:
        return []

    def ranked(values: np.ndarray) -> np.ndarray:
        return target_quantiles(data.with_target(Regression(target.name, values)))

    rates = target.values if target.exposure is None else target.values / target.exposure
    standardize(scales := np.vstack([rates, special.ndtri(ranked(rates))]))
    for fit in (scales - fixed.remove(scales)).round(9):  # so that equal rows tie
        rank = 2 * ranked(fit) - 1
        standardize(curves := np.vstack([rank, rank * rank, rank * rank * rank]))
        found.append(curves)
    return found
