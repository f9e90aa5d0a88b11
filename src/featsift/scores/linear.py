"""Scores that are the standardised coefficients of one linear model of all the columns."""

from __future__ import annotations

import functools
from contextlib import AbstractContextManager

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_between
from featsift.models.design import coefficient_sizes
from featsift.models.linear.lasso_path import LassoPath
from featsift.models.linear.ridge_path import RidgePath
from featsift.models.linear.tuning import Problem, best_penalty
from featsift.models.threads import native_threads
from featsift.scores.registry import Statistic, method

MOST_LASSO_COLUMNS = 2000
LEAST_TWIN_CORRELATION = 0.5
LINEAR = {"family": "embedded", "scope": "table", "weights": True, "signed": True, "sparse": True}


@method(**LINEAR, cost="n·p·min(n, p)", reference="scikit-learn's LinearRegression")
def linear(data: Dataset) -> Statistic:
    """Standardised least-squares coefficient, given all the other columns."""
    with _threads(data):
        problem = Problem.of(data)
        return _statistic(data, problem, RidgePath(problem.X, problem.targets).solve(0))


@method(**LINEAR, cost="n·p·min(n, p)", reference="Hoerl and Kennard (1970)", seeded=True)
def ridge(data: Dataset, *, alpha: float | None = None) -> Statistic:
    """Standardised ridge coefficient: correlated columns share their weight.

    ``alpha`` is scikit-learn's, for a standardised target. By default it is cross-validated.
    """
    require_between("alpha", alpha or 0, 0, np.inf)
    with _threads(data):
        if alpha is not None:
            problem = Problem.of(data)
            whole, penalty = RidgePath(problem.X, problem.targets), alpha / data.total_weight
        else:
            problem, whole, penalty = _tuned_ridge(data)
        return _statistic(data, problem, whole.solve(penalty))


@method(**LINEAR, cost="n·p per penalty", reference="Tibshirani (1996)", seeded=True)
def lasso(data: Dataset, *, alpha: float | None = None) -> Statistic:
    """Standardised lasso coefficient: 0 for a column that adds too little to the others.

    ``alpha`` is scikit-learn's, for a standardised target. By default it is cross-validated.
    """
    if alpha == 0:
        raise InputError("lasso's alpha must be above 0; the score 'linear' has no penalty")
    require_between("alpha", alpha or 0, 0, np.inf)
    with _threads(data):
        problem = Problem.of(data, data.resampler.folds() if alpha is None else ())
        X, targets = problem.X, problem.targets
        whole = LassoPath(X, targets, MOST_LASSO_COLUMNS)
        paths = problem.paths(functools.partial(LassoPath, most=MOST_LASSO_COLUMNS))
        top = max(1e-9, *(path.top for path in [whole, *paths]))
        penalties = top * 0.85 ** np.arange(56 if data.n_rows > X.width else 40)
        penalty = problem.tune(paths, penalties) if alpha is None else alpha
        whole.advance(penalties[penalties > penalty])
        coefficients = whole.polish(penalty)
        gradients = X.correlate(targets - X.times(coefficients)) / penalty
        statistic = _statistic(data, problem, coefficients)
        statistic.notes = _twin_notes(data, problem, coefficients / penalty, gradients)
    # The zeros are ordered by how near they are to entering, so that position never decides.
    nearness = np.zeros(data.n_columns)
    np.maximum.at(nearness, problem.owner, np.minimum(np.linalg.norm(gradients, axis=0), 1))
    statistic.strength = np.where(statistic.values, np.abs(statistic.values), 1e-9 * (nearness - 1))
    return statistic


@method(**LINEAR, cost="n·p·min(n, p)", reference="Ledoit and Wolf (2004)", target="classes")
def lda(data: Dataset, *, shrinkage: float | None = None) -> Statistic:
    """Standardised weight in the linear discriminant, with a shrunken covariance matrix.

    ``shrinkage`` runs from 0 to 1, as in scikit-learn. By default it is Ledoit and Wolf's.
    """
    require_between("shrinkage", shrinkage or 0, 0, 1)
    with _threads(data):
        problem = Problem.of(data, real_rows=True)
        X, codes = problem.X, np.unique(data.target.response, return_inverse=True)[1]
        priors = np.bincount(codes, X.share)
        path = RidgePath(X, np.eye(len(priors))[codes] / np.sqrt(priors))
        # Row k is √prior times class k's mean, so within = total − between'·between.
        between = path.covariances
        variance = max((np.count_nonzero(X.factor) - np.square(between).sum()) / X.width, 1e-9)
        if shrinkage is None:
            shrinkage = _ledoit_wolf(data, path, codes, priors, variance)
        kept = np.clip(1 - shrinkage, 1e-9, 1 - 1e-9)
        # Woodbury's identity turns the ridge solution for the total into that for the within.
        total = path.solve((1 - kept) * variance / kept)
        overlap = np.eye(len(priors)) * (1 + 1e-12) - total @ between.T
        weights = np.linalg.solve(overlap, total) / kept
    if len(priors) == 2:
        return _statistic(data, problem, np.diff(weights / np.sqrt(priors)[:, np.newaxis], axis=0))
    return _statistic(data, problem, weights * np.sqrt(len(priors)))


def _threads(data: Dataset) -> AbstractContextManager[None]:
    """BLAS's idle threads spin and slow down ours, so they run only for large decompositions."""
    return native_threads(parallel.workers() if min(data.n_rows, data.n_columns) > 1000 else 1)


def _tuned_ridge(data: Dataset) -> tuple[Problem, RidgePath, float]:
    """Leaving out single rows takes one decomposition instead of six, but several passes."""
    independent = data.resampler.n_units == data.n_rows and data.time is None
    singly = independent and data.n_rows < 20 * data.n_columns
    problem = Problem.of(data, data.resampler.folds(), real_rows=singly)
    whole = RidgePath(problem.X, problem.targets)
    penalties = np.geomspace(1e2, 1e-6, 32) * max(1, problem.X.width / data.n_rows)
    if not singly or whole.eigenvalues is None:
        return problem, whole, problem.tune(problem.paths(RidgePath), penalties)
    folds = np.array([test.weights > 0 for _, test in problem.folds])
    errors = folds @ whole.left_out_errors(problem.targets, penalties)
    return problem, whole, best_penalty(errors / (folds @ problem.X.share)[:, None], penalties)


def _ledoit_wolf(
    data: Dataset, path: RidgePath, codes: np.ndarray, priors: np.ndarray, variance: float
) -> float:
    """min(1, noise/distance) for the within-class covariance S, which is never formed.

    noise = (mean ‖row − class mean‖⁴ − ‖S‖²)/n and distance = ‖S − variance·I‖².
    """
    X, between = path.X, path.covariances
    projected, crossed = X.times(between), between @ between.T
    norm = path.gram_norm(data.rng("lda")) - 2 * (X.share @ np.square(projected)).sum()
    norm += np.square(crossed).sum()
    toward_mean = projected[np.arange(len(codes)), codes] / np.sqrt(priors)[codes]
    squares = X.row_squares() - 2 * toward_mean + (crossed.diagonal() / priors)[codes]
    noise = (X.share @ np.square(squares) - norm) / data.total_weight
    distance = norm - X.width * variance**2
    return float(np.clip(noise / distance, 0, 1)) if distance > 1e-12 else 1.0


def _statistic(data: Dataset, problem: Problem, coefficients: np.ndarray) -> Statistic:
    """A column's one coefficient or, for a category or several classes, the size of them all."""
    sizes = coefficient_sizes(coefficients, problem.owner) / np.sqrt(len(coefficients))
    if len(coefficients) > 1:
        return Statistic(sizes)
    first = np.searchsorted(problem.owner, np.arange(data.n_columns))
    return Statistic(np.where(data.category, sizes, coefficients[0, first]) + 0.0)


def _twin_notes(
    data: Dataset, problem: Problem, coefficients: np.ndarray, gradients: np.ndarray
) -> dict[int, str]:
    """Name the kept column without which a dropped one would enter. Both are in penalty units."""
    X, owner = problem.X, problem.owner
    kept = np.flatnonzero(coefficients.any(axis=0))
    dropped = ~np.isin(owner, owner[kept])
    closest = np.full(data.n_columns, LEAST_TWIN_CORRELATION)
    notes = {}
    for first in range(0, len(kept) if dropped.any() else 0, 64):
        batch = kept[first : first + 64]
        correlations = X.correlate(X.take(batch).times(np.eye(len(batch))))
        for k, j in np.argwhere(dropped & (np.abs(correlations) > LEAST_TWIN_CORRELATION)):
            r = correlations[k, j]
            freed = np.linalg.norm(gradients[:, j] + r * coefficients[:, batch[k]])
            if freed > 1 and abs(r) > closest[owner[j]]:
                closest[owner[j]], twin = abs(r), data.names[owner[batch[k]]]
                notes[int(owner[j])] = f"dropped in favour of {twin!r} (correlation {r:.2f})"
    return notes
