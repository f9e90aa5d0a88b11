"""Lasso paths, solved on a small working set of columns and then checked against them all."""

from __future__ import annotations

import numpy as np

from featsift import parallel
from featsift.kernels.lasso import descend
from featsift.models.linear.standardized import Standardized

CELLS_PER_CHECK = 4_000_000
# A column whose gradient is this near the penalty joins the working set with those that exceed it.
NEARLY = 0.95


class LassoPath:
    """Least squares with a lasso penalty, at falling penalties, each starting from the last.

    ``targets`` are rows x outputs, and a column enters for all outputs at once. ``top`` is the
    least penalty that leaves every column out. No solution with ``most`` columns is gone past.
    """

    depth = 1e-6
    """How far below ``top`` it is worth going."""

    def __init__(self, X: Standardized, targets: np.ndarray, most: int) -> None:
        self.X, self.targets, self.most, self.full = X, targets, most, False
        self.precision, self.finest, self.effort = 1e-3, 1e-8, 200
        pull = np.linalg.norm(X.correlate(targets), axis=0)
        self.top = float(pull.max())
        self.working, self.gram = np.empty(0, np.int64), np.empty((0, 0))
        self.coefficients = np.zeros((targets.shape[1], 0))
        self._admit(pull, min(3 * most + 16, 200))

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The working columns, and their solutions: penalties x outputs x those columns.

        There are fewer solutions than penalties if the path becomes ``full``.
        """
        found: list[np.ndarray] = []
        batch = max(1, CELLS_PER_CHECK // (max(self.X.matrix.shape) * self.targets.shape[1]))
        while len(found) < len(penalties) and not self.full:
            parallel.checkpoint()
            ahead = np.array(penalties[len(found) : len(found) + batch])
            solutions = self._solve(ahead)
            pull = self._outside_pull(solutions, ahead)
            wrong = np.flatnonzero(pull.max(axis=1) > 1 + self.precision)
            found.extend(solutions[: wrong[0]] if len(wrong) else solutions)
            self.coefficients = solutions[wrong[0] if len(wrong) else -1].copy()
            if len(wrong):
                pull = pull[wrong[0] :].max(axis=0)
                self._admit(pull, min(int((pull > NEARLY).sum()), max(64, len(self.working))))
            else:
                self.full = int(self.coefficients.any(axis=0).sum()) >= self.most
        path = np.zeros((len(found), *self.coefficients.shape))
        for padded, solution in zip(path, found, strict=True):
            padded[:, : solution.shape[1]] = solution
        return self.working, path

    def polish(self, penalty: float) -> np.ndarray:
        """Every column's solution at this penalty, precise enough to tell near twins apart."""
        self.precision, self.finest, self.effort = 1e-6, 1e-9, 10_000
        self.most, self.full = self.X.width + 1, False
        working, path = self.advance(np.array([penalty]))
        coefficients = np.zeros((self.targets.shape[1], self.X.width))
        coefficients[:, working] = path[0]
        return coefficients

    def _admit(self, pull: np.ndarray, count: int) -> None:
        """Add the columns with the most pull, strongest first, so that it is served first."""
        bar = np.partition(pull, -count)[-count] if count < len(pull) else -np.inf
        joining = np.flatnonzero(pull >= bar)
        joining = joining[np.argsort(-pull[joining].astype(np.float32), kind="stable")[:count]]
        self.working = np.concatenate([self.working, joining])
        zeros = np.zeros((len(self.coefficients), len(joining)))
        self.coefficients = np.concatenate([self.coefficients, zeros], axis=1)
        self.part = self.X.take(self.working)
        self._prepare()

    def _outside_pull(self, solutions: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """For each solution, the size of each other column's gradient over the penalty."""
        count, outputs, width = solutions.shape
        if width == self.X.width:
            return np.zeros((count, width))
        fitted = self.part.times(solutions.reshape(-1, width)).reshape(-1, count, outputs)
        residuals = self.targets[:, np.newaxis] - self._expected(fitted)
        residuals /= penalties[:count, np.newaxis]
        gradients = self.X.correlate(residuals.reshape(len(residuals), -1))
        if outputs == 1:
            pull = np.abs(gradients, out=gradients)
        else:
            pull = np.linalg.norm(gradients.reshape(count, outputs, -1), axis=1)
        pull[:, self.working] = 0
        return pull

    def _descend(self, gram: np.ndarray, gradient: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        path = np.empty((len(penalties), *self.coefficients.shape))
        tolerances = np.maximum(self.precision * penalties, self.finest)
        patience = self.effort * max(1e5, float(gram.size * len(gradient)))
        start = self.coefficients.copy()
        count = descend(gram, gradient, start, penalties, tolerances, patience, self.most, path)
        return path[:count]

    def _prepare(self) -> None:
        known, width = len(self.gram), self.part.width
        gram = np.empty((width, width))
        gram[:known, :known], gram[known:] = self.gram, self.part.gram(first=known)
        gram[:known, known:] = gram[known:, :known].T
        self.gram, self.covariances = gram, self.part.correlate(self.targets)

    def _solve(self, penalties: np.ndarray) -> np.ndarray:
        return self._descend(self.gram, self.covariances - self.coefficients @ self.gram, penalties)

    def _expected(self, fitted: np.ndarray) -> np.ndarray:
        """The latest solutions' predictions, up to a constant, from their X·B'."""
        return fitted


class LogisticLassoPath(LassoPath):
    """The same path for logistic loss, by proximal Newton steps. The one target is 0 or 1."""

    depth = 1e-3

    def __init__(self, X: Standardized, targets: np.ndarray, most: int) -> None:
        super().__init__(X, targets, most)
        prior = np.clip(X.share @ targets, 1e-9, 1 - 1e-9)
        self.intercept = np.log(prior / (1 - prior))

    def _prepare(self) -> None:
        self.stale = True

    def _solve(self, penalties: np.ndarray) -> np.ndarray:
        solutions, self.intercepts = [], []
        odds = self.part.times(self.coefficients) + self.intercept
        for penalty in penalties:
            moved = np.inf
            for _ in range(50):
                previous, moved = moved, self._newton_step(odds, penalty)
                if moved <= 5 * self.precision * penalty:
                    break
                # A Hessian costs more than many steps, so it is kept until they slow down.
                self.stale = moved > previous / 5
            solutions.append(self.coefficients)
            self.intercepts.append(self.intercept)
            if np.count_nonzero(self.coefficients.any(axis=0)) >= self.most:
                break
        return np.array(solutions)

    def _expected(self, fitted: np.ndarray) -> np.ndarray:
        return probabilities(fitted + np.array(self.intercepts))

    def _newton_step(self, odds: np.ndarray, penalty: float) -> float:
        """Take one step, which also moves ``odds``, and return how far it moves the gradient."""
        part, share, chances = self.part, self.X.share, probabilities(odds)
        if self.stale:
            curvature = chances * (1 - chances) + 1e-6
            total = share @ curvature[:, 0]
            center = part.correlate(curvature)[0] / total
            gram = part.gram(curvature[:, 0]) - total * np.outer(center, center)
            self.hessian, self.stale = (gram, center, total), False
        (gram, center, total), residuals = self.hessian, self.targets - chances
        surplus = share @ residuals
        gradient = part.correlate(residuals) - np.outer(surplus, center)
        step = self._descend(gram, gradient, np.array([penalty]))[0] - self.coefficients
        lift = surplus / total - step @ center
        change, length = part.times(step) + lift, 1.0
        before = self._objective(odds, self.coefficients, penalty) + 1e-12
        while length > 1e-4:
            trial = self.coefficients + length * step
            if self._objective(odds + length * change, trial, penalty) <= before:
                self.coefficients, self.intercept = trial, self.intercept + length * lift
                odds += length * change
                return float(max(np.abs(step * gram.diagonal()).max(), np.abs(surplus).max()))
            length /= 2
        return 0.0

    def _objective(self, odds: np.ndarray, coefficients: np.ndarray, penalty: float) -> float:
        losses = (_log_partition(odds) - self.targets * odds)[:, 0]
        return float(self.X.share @ losses + penalty * np.abs(coefficients).sum())


def probabilities(odds: np.ndarray) -> np.ndarray:
    """Probabilities from log odds along the last axis, which has one entry for two classes."""
    return np.exp(odds - _log_partition(odds))


def _log_partition(odds: np.ndarray) -> np.ndarray:
    if odds.shape[-1] == 1:
        return np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
    largest = odds.max(axis=-1, keepdims=True)
    return largest + np.log(np.exp(odds - largest).sum(axis=-1, keepdims=True))
