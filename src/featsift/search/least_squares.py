"""Ridge and least squares, whose refits a search can work out from Gram matrices.

Each shortcut comes with a bound on its rounding error. Where that leaves the choice in doubt, the
search fits the estimator itself, so the result is the estimator's own.
"""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.data.resampling import Fold
from featsift.lazy import lazy
from featsift.models.design import ORDINARY
from featsift.models.linear.gram import LEAST_VARIANCE, Gram
from featsift.models.linear.inverse import invert
from featsift.models.linear.problem import Problem
from featsift.tasks import Task

METRICS = (None, "r2", "neg_mean_squared_error", "neg_root_mean_squared_error")
ROUNDING = 20 * np.finfo(float).eps
MOST_INFLATION = 1e10
Bounds = np.ndarray
"""A score and a bound on its error, along the last axis. NaN where there is no shortcut."""


@dataclass(frozen=True)
class LeastSquares:
    """The model. Plain least squares ignores singular values below ``cutoff`` times the largest."""

    alpha: float
    intercept: bool
    cutoff: float
    scoring: str | None

    @classmethod
    def of(cls, estimator: Any, data: Dataset, scoring: Any) -> LeastSquares | None:
        """The model that the estimator solves exactly, if it and the metric have a shortcut."""
        from sklearn.linear_model import LinearRegression, Ridge

        if type(estimator) not in (Ridge, LinearRegression) or estimator.positive:
            return None
        targets = [task for _, task in data.target.parts] or [data.target]
        plain = all(t.kind == "regression" and len(t.values) == data.n_rows for t in targets)
        if data.is_sparse or scoring not in METRICS or not plain:
            return None
        if type(estimator) is LinearRegression:
            return cls(0.0, estimator.fit_intercept, estimator.tol, scoring)
        alpha, direct = estimator.alpha, estimator.solver in ("auto", "cholesky", "svd")
        if direct and isinstance(alpha, numbers.Real) and float(alpha) >= 0:
            return cls(float(alpha), estimator.fit_intercept, 0.0, scoring)
        return None

    def folds(self, data: Dataset, folds: Sequence[Fold], standardize: bool) -> list[GramFold]:
        """All the rows, and then each fold. They share their sums unless gaps or levels would be
        encoded differently by each fold's training rows."""

        def framed(problem: Problem, train: Gram, test: Gram) -> GramFold:
            centre = train.mean if self.intercept else problem.origin
            factor = train.standardized().factor
            if not standardize:  # an estimator is spared extreme units, so those have no shortcut
                unit = problem.unit[: train.width]
                factor[: train.width] = np.where(unit == unit.clip(*ORDINARY), unit, np.nan)
            return GramFold(self, problem, *(gram.framed(centre, factor) for gram in (train, test)))

        def own(fold: Fold) -> GramFold:
            problem = Problem(data.take(fold[0]), _labels)
            return framed(problem, problem.grams()[0], problem.other(data.take(fold[1])))

        problem = Problem(data, _labels)
        shared = not folds or not (problem.encoding.levels or any(problem.data.scan(_has_gaps)))
        whole, sides = problem.grams(folds if shared else ())
        rest = parallel.run(own, () if shared else folds, local=True)
        return [*(framed(problem, *pair) for pair in [(whole, whole), *sides]), *rest]

    def error(self, inflation: Any, condition: Any) -> np.ndarray:
        """The relative error of a solution of A, or NaN if it cannot be vouched for.

        ``inflation`` is `invert`'s, and ``condition`` is tr A · tr A⁻¹.
        """
        sound = (inflation > 0) & (inflation < MOST_INFLATION) & (condition * self.cutoff**2 < 0.5)
        return np.where(sound, ROUNDING * inflation, np.nan)


def _labels(task: Task) -> np.ndarray:
    return task.labels.reshape(len(task.values), -1)


def _has_gaps(block: Any) -> bool:
    return bool(np.isnan(block.values).any())


class GramFold:
    """One fold. With A = X'X + penalty·I and b = X'y on its training rows, and H, h on the others,
    the coefficients are β = A⁻¹b and the held-out squared error is y'y − 2h'β + β'Hβ."""

    def __init__(self, model: LeastSquares, problem: Problem, train: Gram, test: Gram) -> None:
        self.model, self.train, self.test = model, train, test
        self.owner, self.spreads, self.n_columns = problem.owner, problem.spreads, problem.n_columns
        self.penalty, self.y = model.alpha / train.weight, slice(train.width, None)
        self.widths = np.bincount(self.owner)[: self.n_columns]
        self.fixed = np.flatnonzero(self.owner >= self.n_columns)
        self.starts = np.unique(self.owner, return_index=True)[1]

    @lazy
    def magnitude(self) -> np.ndarray:
        return self.train.magnitude + self.penalty

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Those of these columns, and of any that are adjusted for."""
        wanted = np.arange(len(self.starts)) >= self.n_columns
        wanted[columns] = True
        return np.flatnonzero(wanted[self.owner])

    def score(self, errors: np.ndarray) -> Any:
        """From each output's mean squared error. NaN leaves a constant to the scorer."""
        if self.model.scoring in (None, "r2"):
            square, variance = self.test.square[self.y], self.test.variance[self.y]
            variance = np.where(variance > LEAST_VARIANCE * square, variance, np.nan)
            return 1 - (errors / variance).mean(axis=-1)
        roots = np.sqrt(np.maximum(errors, 0)) * self.spreads
        return -(roots**2 if self.model.scoring == METRICS[2] else roots).mean(axis=-1)

    def subsets(self, subsets: Sequence[np.ndarray]) -> Bounds:
        """Solve for each subset afresh, those of equal width together."""
        plain = np.array_equal(self.owner, np.arange(self.n_columns))
        places = subsets if plain else [self.places(subset) for subset in subsets]
        sizes, outputs = np.array([len(some) for some in places]), len(self.spreads)
        bounds = np.full((len(places), 2), np.nan)
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            room = max(1, min(10**6 // size**2, 128 if self.train.width > 256 else len(alike)))
            for batch in np.split(alike, range(room, len(alike), room)):
                own = np.array([places[i] for i in batch])
                used, at = np.unique(own, return_inverse=True)
                at = np.hstack([at, np.tile(len(used) + np.arange(outputs), (len(own), 1))])
                square = at[:, :, np.newaxis], at[:, np.newaxis]
                train, test = (gram.take(used).products[square] for gram in (self.train, self.test))
                inverse, *doubt = self._invert(train[:, :size, :size], own)
                residuals = np.tile(np.eye(size + outputs)[size:], (len(own), 1, 1))
                residuals[..., :size] = -train[:, size:, :size] @ inverse
                bounds[batch] = self._bounds((residuals @ test * residuals).sum(axis=2), *doubt)
        return bounds

    def moves(self, current: np.ndarray, columns: np.ndarray, adding: bool) -> Bounds:
        """Add or remove each of these columns, which own one place each, by a rank-one update."""
        inside, moving = self.places(current), self.starts[columns]
        require_memory(100 * len(inside) * self.train.width, "a search from so many columns")
        k, lines = len(inside), self.train.with_targets(inside)
        train, test = self.train.lines(lines), self.test.lines(lines)
        inverse, inflation, condition = self._invert(train[:k, inside], inside)
        residuals = np.hstack([-train[k:, inside] @ inverse, np.eye(len(self.spreads))])
        slopes, held_out = residuals @ test, test[:k, inside]
        if adding:  # the new column counts only for the part of it that the others do not explain
            directions = -inverse @ train[:k, moving]
            pivots = (train[:k, moving] * directions).sum(axis=0)
            pivots += self.train.diagonal[moving] + self.penalty
            pivots[pivots <= 0] = np.nan
            steps = (residuals @ train)[:, moving] / pivots
            toward = slopes[:, moving] + slopes[:, inside] @ directions
            lengths = (directions * (held_out @ directions + 2 * test[:k, moving])).sum(axis=0)
            lengths += self.test.diagonal[moving]
            size, squares = self.magnitude, np.square(directions)
            inflation = inflation + (size[moving] + size[inside] @ squares) / pivots
            reach = inverse.trace() + (1 + squares.sum(axis=0)) / pivots
            condition = reach * (size[inside].sum() + size[moving])
        else:
            at = np.searchsorted(inside, moving)
            directions, steps = inverse[:, at], residuals[:, at] / inverse.diagonal()[at]
            toward = slopes[:, inside] @ directions
            lengths = (directions * (held_out @ directions)).sum(axis=0)
        errors = (slopes[:, lines] * residuals).sum(axis=1)
        return self._bounds(
            errors + (steps * (steps * lengths - 2 * toward)).T, inflation, condition
        )

    def _invert(self, products: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, Any, Any]:
        size = self.magnitude[places]
        inverse, inflation = invert(products + self.penalty * np.eye(size.shape[-1]), size)
        return inverse, inflation, np.abs(inverse.trace(0, -2, -1)) * size.sum(axis=-1)

    def _bounds(self, errors: np.ndarray, inflation: Any, condition: Any) -> Bounds:
        doubt = self.model.error(inflation, condition)[..., np.newaxis]
        slack = doubt * (self.test.magnitude[self.y] + np.abs(errors))
        score, high, low = self.score(np.array([errors, errors - slack, errors + slack]))
        return np.stack([score, high - low], axis=-1)
