"""The steps that the tests' small linear models share. Terms are rows here."""

import numpy as np

from featsift.kernels.scaling import locate, rescale
from featsift.models.linear.gram import Rows
from featsift.models.linear.newton import Newton
from featsift.tasks import Task

# The ridge only keeps slopes finite, where terms repeat each other or separate the classes.
RIDGE = 1e-9
TOLERANCE = 1e-6
"""How near a fit comes to the least summed loss, which is in units of χ² / 2."""


def standardize(terms: np.ndarray) -> np.ndarray:
    """Give each term mean 0 and variance 1 in place, with 0 for NaN. Returns the old deviations."""
    means, spreads = np.empty((2, len(terms)))
    locate(terms, np.ones(terms.shape[1]), means, spreads)
    rescale(terms, means, means, np.where(spreads > 0, spreads, 1))
    return spreads


def whitening(gram: np.ndarray, floor: float) -> np.ndarray:
    """Orthonormal combinations of terms, less any of which the others leave under ``floor``."""
    from scipy.linalg import lapack

    if not gram.diagonal().max() > floor:  # LAPACK would take the first term however small
        return gram[:0]
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=floor, lower=1)
    mixes, k = np.zeros((rank, len(gram))), np.arange(rank)
    lower = k <= k[:, np.newaxis]  # `np.tril` would take longer than all the rest
    mixes[:, pivots[:rank] - 1] = lapack.dtrtri(factor[:rank, :rank], lower=1)[0] * lower
    return mixes


def fitted_scores(task: Task, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows x outputs: the raw scores of the target's best model on some standardised terms."""
    X = Rows.of([terms.T], np.empty((len(weights), 0)), weights)
    model = Newton(X, task, RIDGE)
    model.converge(TOLERANCE / X.weight)
    return X.times(model.coefficients) + model.intercept


def best_steps(values: np.ndarray, residuals: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each residual, each term's best cut: the term it is in, and the rows above it."""
    order, n = np.argsort(values, axis=1), values.shape[1]
    ordered = np.take_along_axis(values, order, axis=1)
    below = np.arange(1, n) / n
    allowed = (ordered[:, 1:] > ordered[:, :-1]) / (below * (1 - below) + 0.02)
    cuts = [
        np.argmax(allowed * sum(np.cumsum(r[order], axis=1)[:, :-1] ** 2 for r in outputs), axis=1)
        for outputs in residuals
    ]
    which, place = np.divmod(np.unique(np.arange(len(values)) * n + np.array(cuts)), n)
    return which, values[which] > ordered[which, place, np.newaxis]
