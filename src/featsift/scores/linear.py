"""Scores that are the standardised coefficients of one linear model of all the columns."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_between
from featsift.models.linear.gram import Gram, Rows
from featsift.models.linear.lasso_path import LassoPath
from featsift.models.linear.problem import Problem
from featsift.models.linear.ridge_path import RidgePath
from featsift.models.threads import native_threads
from featsift.scores.registry import EVERY_KIND, Statistic, method

MOST_LASSO_COLUMNS = 2000
LEAST_TWIN_CORRELATION = 0.5
PENALTIES_AT_ONCE = 8
# A path over more columns than this is left once it has plainly begun to overfit.
FEW_COLUMNS = 100
# Ridge barely shrinks an adjusted column that is given this standard deviation.
UNSHRUNK = 1e3
LINEAR = {"family": "embedded", "scope": "table", "weights": True, "signed": True, "sparse": True}
LINEAR |= {"adjust": True, "kinds": EVERY_KIND, "cost": "n·p·min(n, p)"}


@method(**LINEAR, reference="scikit-learn's LinearRegression")
def linear(data: Dataset) -> Statistic:
    """Standardised least-squares coefficient, given all the other columns."""
    with _threads(data):
        problem = Problem(data)
        return _statistic(data, problem, RidgePath(problem.grams()[0].standardized()).solve(0))


@method(**LINEAR, reference="Hoerl and Kennard (1970)", seeded=True)
def ridge(data: Dataset, *, alpha: float | None = None) -> Statistic:
    """Standardised ridge coefficient: correlated columns share their weight.

    ``alpha`` is scikit-learn's, for a standardised target. By default it is cross-validated.
    """
    require_between("alpha", alpha or 0, 0, np.inf)
    with _threads(data):
        problem, folds = _prepared(data, alpha)
        emphasis = np.where(problem.owner < data.n_columns, 1, UNSHRUNK)
        # Leaving out single rows takes one decomposition instead of six.
        singly = data.resampler.n_units == data.n_rows and data.time is None
        whole, sides = problem.grams(folds if problem.tall else ())
        path = RidgePath(whole := whole.standardized(emphasis))
        penalties = np.geomspace(1e2, 1e-6, 32) * max(1, problem.width / data.n_rows)
        if alpha is not None:
            return _statistic(data, problem, path.solve(alpha / whole.weight))
        if not singly or path.eigenvalues is None:
            sides = sides or problem.grams(folds)[1]
            trains = [train.standardized(emphasis) for train, _ in sides]
            errors = _held_out(parallel.run(RidgePath, trains, local=True), sides, penalties)
        elif isinstance(whole, Rows):
            left_out = path.left_out_errors(penalties)
            errors = np.array([left_out[r].sum(axis=0) / whole.share[r].sum() for _, r in folds])
        else:  # generalised cross-validation, which takes every row's leverage to be the mean
            solutions = path.advance(penalties)[1]
            tests = [test.framed(whole.centre, whole.factor) for _, test in sides]
            leverage = (1 + path.kept(penalties).sum(axis=0)) / min(data.n_rows, whole.weight)
            errors = np.array([test.errors(solutions).mean(axis=1) for test in tests])
            errors /= np.square(np.maximum(1 - leverage, 1e-6))
        return _statistic(data, problem, path.solve(_best_penalty(errors, penalties)))


@method(**LINEAR | {"cost": "n·p per penalty"}, reference="Tibshirani (1996)", seeded=True)
def lasso(data: Dataset, *, alpha: float | None = None) -> Statistic:
    """Standardised lasso coefficient: 0 for a column that adds too little to the others.

    ``alpha`` is scikit-learn's, for a standardised target. By default it is cross-validated.
    """
    if alpha == 0:
        raise InputError("lasso's alpha must be above 0; the score 'linear' has no penalty")
    require_between("alpha", alpha or 0, 0, np.inf)
    with _threads(data):
        problem, folds = _prepared(data, alpha)
        whole, sides = problem.grams(folds)
        grams = [gram.standardized() for gram in (whole, *(train for train, _ in sides))]
        fixed = problem.owner >= data.n_columns
        # Two digits settle the held-out errors, and only the chosen solution is polished.
        path, *paths = parallel.run(LassoPath, grams, MOST_LASSO_COLUMNS, fixed, 0.01, local=True)
        top = max(1e-9, path.top, *(other.top for other in paths))
        penalties = top * 0.85 ** np.arange(56 if data.n_rows > problem.width else 40)
        alpha = alpha or _best_penalty(_held_out(paths, sides, penalties), penalties)
        path.advance(penalties[penalties > alpha])
        coefficients, gradients = path.polish(alpha)
        statistic = _statistic(data, problem, coefficients)
        statistic.notes = _twin_notes(problem, grams[0], coefficients / alpha, gradients / alpha)
    # The zeros are ordered by how near they are to entering, so that position never decides.
    nearness = np.zeros(data.n_columns)
    pull = np.minimum(np.linalg.norm(gradients, axis=0) / alpha, 1)
    np.maximum.at(nearness, problem.owner[~fixed], pull[~fixed])
    statistic.strength = np.where(statistic.values, np.abs(statistic.values), 1e-9 * (nearness - 1))
    return statistic


@method(**LINEAR | {"kinds": ("classification",)}, reference="Ledoit and Wolf (2004)")
def lda(data: Dataset, *, shrinkage: float | None = None) -> Statistic:
    """Standardised weight in the linear discriminant, with a shrunken covariance matrix.

    ``shrinkage`` runs from 0 to 1, as in scikit-learn. By default it is Ledoit and Wolf's.
    """
    require_between("shrinkage", shrinkage or 0, 0, 1)
    with _threads(data):
        present = np.flatnonzero(np.bincount(data.target.response))
        problem = Problem(data, lambda task: np.equal.outer(present, task.response).T)
        priors, gram = problem.means, problem.grams()[0].standardized()
        gram.factor[gram.width :] = np.sqrt(1 - priors)
        # Row k is now √prior times class k's mean, so within = total − between'·between.
        path, between = RidgePath(gram), gram.links
        variance = max((gram.diagonal[: gram.width].sum() - np.sum(between**2)) / gram.width, 1e-9)
        if shrinkage is None:
            shrinkage = _ledoit_wolf(problem, path, variance)
        kept = np.clip(1 - shrinkage, 1e-9, 1 - 1e-9)
        # Woodbury's identity turns the ridge solution for the total into that for the within.
        total = path.solve((1 - kept) * variance / kept)
        overlap = np.eye(len(priors)) * (1 + 1e-12) - total @ between.T
        weights = np.linalg.solve(overlap, total) / kept
    if len(priors) == 2:
        return _statistic(data, problem, np.diff(weights / np.sqrt(priors)[:, np.newaxis], axis=0))
    return _statistic(data, problem, weights * np.sqrt(len(priors)))


def _prepared(data: Dataset, alpha: float | None) -> list[Any]:
    """The Problem and, side by side with it, the folds that choose ``alpha`` if it is not given."""
    jobs = lambda: data.resampler.folds() if alpha is None else [], lambda: Problem(data)
    return parallel.run(operator.call, jobs, local=True)[::-1]


def _threads(data: Dataset) -> AbstractContextManager[None]:
    """BLAS's idle threads spin and slow down ours, so they run only for large decompositions."""
    return native_threads(parallel.workers() if min(data.n_rows, data.n_columns) > 1000 else 1)


def _held_out(
    paths: Sequence[LassoPath | RidgePath], sides: list[tuple[Gram, Gram]], penalties: np.ndarray
) -> np.ndarray:
    """Folds x penalties: the held-out errors of each fold's path, as far as is worth going."""

    def follow(k: int, batch: np.ndarray) -> np.ndarray:
        places, solutions = paths[k].advance(batch)
        return tests[k].take(places).errors(solutions).mean(axis=1)

    grams = zip((path.gram for path in paths), sides, strict=True)
    tests = [test.framed(train.centre, train.factor) for train, (_, test) in grams]
    errors = np.empty((len(paths), 0))
    for batch in np.split(penalties, range(PENALTIES_AT_ONCE, len(penalties), PENALTIES_AT_ONCE)):
        with native_threads(1):
            found = parallel.run(follow, range(len(paths)), batch, local=True)
        reached = min(len(fold) for fold in found)
        errors = np.hstack([errors, [fold[:reached] for fold in found]])
        excess, doubt = _excess(errors)
        overfits = (excess > np.minimum(3 * doubt, 0.02 * errors.mean(axis=0)))[-4:].all()
        if reached < len(batch) or (overfits and tests[0].width > FEW_COLUMNS):
            break
    return errors


def _excess(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each penalty's error over the least of folds x penalties, and its paired standard error."""
    excess = errors - errors[:, [errors.mean(axis=0).argmin()]]
    return excess.mean(axis=0), excess.std(axis=0, ddof=1) / np.sqrt(len(errors))


def _best_penalty(errors: np.ndarray, penalties: np.ndarray) -> float:
    """The first penalty whose error is within one standard error of the least."""
    return float(penalties[np.argmax(np.less_equal(*_excess(errors)))])


def _ledoit_wolf(problem: Problem, path: RidgePath, variance: float) -> float:
    """min(1, noise/distance) for the within-class covariance S, which is never formed.

    noise = (mean ‖row − class mean‖⁴ − ‖S‖²)/n and distance = ‖S − variance·I‖².
    """
    gram, between = path.gram, path.gram.links
    means = between / np.sqrt(problem.means)[:, np.newaxis]

    def fourth_powers(rows: np.ndarray | None) -> float:
        X = gram if rows is None else Rows.of(*problem.piece(rows)).framed(gram.centre, gram.factor)
        assert isinstance(X, Rows)
        own = (np.square(means).sum(axis=1) - 2 * X.times(means))[X.targets > 0]
        return X.weight * X.share @ np.square(X.row_squares() + own)

    if path.eigenvalues is None:  # Hutchinson's estimate
        probes = problem.data.rng("lda").choice([-1.0, 1.0], (64, gram.width))
        norm = np.square(gram.covary(gram, path.everything, probes)).sum() / len(probes)
    else:
        norm = path.eigenvalues @ path.eigenvalues
    norm += np.square(between @ between.T).sum()
    norm -= 2 * np.vdot(gram.covary(gram, path.everything, between), between)
    everyone = [np.arange(problem.data.n_rows)]
    fourth = problem.total(fourth_powers, everyone)[0] if problem.tall else fourth_powers(None)
    noise, distance = (fourth / gram.weight - norm) / gram.weight, norm - gram.width * variance**2
    return float(np.clip(noise / distance, 0, 1)) if distance > 1e-12 else 1.0


def _statistic(data: Dataset, problem: Problem, coefficients: np.ndarray) -> Statistic:
    """A column's one coefficient or, for a category or several outputs, the size of them all."""
    sizes = problem.sizes(coefficients) / np.sqrt(len(coefficients))
    signed = np.bincount(problem.owner, coefficients[0])[: data.n_columns]
    return Statistic(np.where(data.category | (len(coefficients) > 1), sizes, signed))


def _twin_notes(
    problem: Problem, gram: Gram, coefficients: np.ndarray, gradients: np.ndarray
) -> dict[int, str]:
    """Name the kept column without which a dropped one would enter. Both are in penalty units."""
    owner, kept = problem.owner, np.flatnonzero(coefficients.any(axis=0))
    dropped = ~np.isin(owner, owner[kept]) & (owner < problem.n_columns)
    closest, notes = np.full(problem.data.n_columns, LEAST_TWIN_CORRELATION), {}
    for first in range(0, len(kept) if dropped.any() else 0, 64):
        batch = kept[first : first + 64]
        correlations = gram.lines(batch)[:, : gram.width]
        pairs = zip(gradients, coefficients[:, batch, np.newaxis], strict=True)
        freed = sum(np.square(slopes + correlations * own) for slopes, own in pairs)
        correlations *= dropped & (freed > 1)
        twins = np.abs(correlations).argmax(axis=0)
        best = correlations[twins, np.arange(gram.width)]
        for j in np.flatnonzero(np.abs(best) > closest[owner]).tolist():
            if abs(r := best[j]) > closest[owner[j]]:
                closest[owner[j]], twin = abs(r), problem.data.names[owner[batch[twins[j]]]]
                notes[int(owner[j])] = f"dropped in favour of {twin!r} (correlation {r:.2f})"
    return notes
