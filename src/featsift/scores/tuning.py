"""A standardised least-squares problem, and the choice of its penalty on held-out rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.scores.design import Design
from featsift.scores.scatter import Scatter
from featsift.scores.standardized import Standardized
from featsift.scores.threads import native_threads

PENALTIES_AT_ONCE = 8
# A path over more columns than this is left once it has plainly begun to overfit.
FEW_COLUMNS = 100


class Path(Protocol):
    X: Standardized

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]: ...


@dataclass(frozen=True)
class Problem:
    """Columns and targets, both standardised. Classes are 0/1 targets before they are scaled.

    A fold is a pair of weights over all the rows, so it costs no copy of the matrix.
    """

    X: Standardized
    targets: np.ndarray
    owner: np.ndarray
    folds: list[Fold]

    @classmethod
    def of(cls, data: Dataset, folds: Sequence[Fold] = ()) -> Problem:
        design, matrix = Design.learn(data, standardize=True)
        weights = np.ones(data.n_rows) if data.weights is None else data.weights
        targets = standard_targets(data)
        sides = np.zeros((len(folds), 2, data.n_rows), bool)
        for side, (train, test) in zip(sides, folds, strict=True):
            side[0, train] = side[1, test] = True
        made_up = 2 * (matrix.shape[1] + targets.shape[1]) * (len(folds) + 1)
        if folds and not data.is_sparse and data.n_rows > 2 * made_up:
            matrix, targets, weights, sides = _condense(matrix, targets, data.weights, sides)
        pairs = [(weights * train, weights * test) for train, test in sides]
        return cls(Standardized.of(matrix, weights), targets, design.owner, pairs)

    def training_sets(self) -> list[Standardized]:
        """The columns as standardised by each fold's training rows."""
        return [Standardized.of(self.X.matrix, train) for train, _ in self.folds]

    def tune(self, paths: Sequence[Path], penalties: np.ndarray) -> float:
        """The largest penalty whose error is within one paired standard error of the least.

        ``paths`` has one path for each fold, and ``penalties`` fall.
        """
        errors = np.empty((len(paths), 0))
        tasks = [(path, test) for path, (_, test) in zip(paths, self.folds, strict=True)]
        for first in range(0, len(penalties), PENALTIES_AT_ONCE):
            batch = penalties[first : first + PENALTIES_AT_ONCE]
            with native_threads(1):
                found = parallel.run(_held_out_errors, tasks, batch, self.targets, local=True)
            reached = min(len(fold) for fold in found)
            errors = np.hstack([errors, [fold[:reached] for fold in found]])
            mean = errors.mean(axis=0)
            overfits = mean[-PENALTIES_AT_ONCE // 2 :].min() > 1.02 * mean.min()
            if reached < len(batch) or (overfits and self.X.width > FEW_COLUMNS):
                break
        excess = errors - errors[:, [errors.mean(axis=0).argmin()]]
        allowed = excess.std(axis=0, ddof=1) / np.sqrt(len(paths))
        return float(penalties[np.argmax(excess.mean(axis=0) <= allowed)])


def standard_targets(data: Dataset) -> np.ndarray:
    """The target's numbers or class indicators, rows x outputs, with mean 0 and variance 1."""
    targets = data.target.indicators()
    targets -= np.average(targets, axis=0, weights=data.weights)
    targets /= np.abs(targets).max() or 1
    spread = np.sqrt(np.average(np.square(targets), axis=0, weights=data.weights))
    targets /= np.where(spread > 0, spread, 1)
    return targets


def _condense(
    matrix: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, sides: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Replace each set of rows that all folds treat alike by a few rows with the same scatter."""
    pattern = np.zeros(len(matrix), np.int32)
    for train, test in sides:
        pattern = 3 * pattern + train + 2 * test.view(np.uint8)
    cells = [np.flatnonzero(pattern == used) for used in np.flatnonzero(np.bincount(pattern))]
    with native_threads(1):
        parts = parallel.run(
            lambda rows: Scatter.of(matrix, targets, weights, rows), cells, local=True
        )
    rows = np.concatenate([part.as_rows() for part in parts])
    each, width = len(rows) // len(parts), matrix.shape[1]
    shares = np.repeat([part.weight / each for part in parts], each)
    sides = sides[..., np.repeat([cell[0] for cell in cells], each)]
    return np.asfortranarray(rows[:, :width]), rows[:, width:], shares, sides


def _held_out_errors(
    task: tuple[Path, np.ndarray], penalties: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    path, weights = task
    columns, solutions = path.advance(penalties)
    X = path.X if isinstance(columns, slice) else path.X.take(columns)
    rows = np.flatnonzero(weights)
    held_out, truth = replace(X, matrix=X.matrix[rows]), targets[rows] - X.share @ targets
    squares = (np.square(truth - held_out.times(solution)).mean(axis=1) for solution in solutions)
    return np.array([np.average(errors, weights=weights[rows]) for errors in squares])
