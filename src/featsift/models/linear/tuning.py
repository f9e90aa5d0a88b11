"""A standardised least-squares problem, and the choice of its penalty on held-out rows."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.data.scanning import pieces
from featsift.models.design import Design
from featsift.models.linear.scatter import Scatter
from featsift.models.linear.standardized import Standardized
from featsift.models.threads import native_threads

PENALTIES_AT_ONCE = 8
# A path over more columns than this is left once it has plainly begun to overfit.
FEW_COLUMNS = 100


class Path(Protocol):
    X: Standardized

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]: ...


AnyPath = TypeVar("AnyPath", bound=Path)


@dataclass(frozen=True)
class Rows:
    """Columns and targets, with a weight for each row. Rows of weight 0 are not in the set."""

    matrix: Any
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def like(cls, scatter: Scatter, width: int) -> Rows:
        """A few made-up rows on which least squares does what it would on the real ones."""
        rows = scatter.as_rows()
        return cls(np.asfortranarray(rows[:, :width]), rows[:, width:], np.ones(len(rows)))

    def standardized(self) -> Standardized:
        return Standardized.of(self.matrix, self.weights)


@dataclass(frozen=True)
class Problem:
    """Columns and targets, both standardised. Classes are 0/1 targets before they are scaled.

    A fold's training and held-out sides are weights over one matrix, or else made-up rows.
    """

    X: Standardized
    targets: np.ndarray
    owner: np.ndarray
    folds: list[tuple[Rows, Rows]]

    @classmethod
    def of(cls, data: Dataset, folds: Sequence[Fold] = (), real_rows: bool = False) -> Problem:
        design, matrix = Design.learn(data, standardize=True)
        weights = np.ones(data.n_rows) if data.weights is None else data.weights
        targets = standard_targets(data)
        sides = np.zeros((len(folds), 2, data.n_rows), bool)
        for side, (train, test) in zip(sides, folds, strict=True):
            side[0, train] = side[1, test] = True
        tall = data.n_rows > 4 * (len(design.owner) + targets.shape[1])
        if tall and not (real_rows or data.is_sparse):
            whole, *rest = _condense(matrix, targets, data.weights, sides.reshape(-1, data.n_rows))
        else:
            masks = [True, *sides.reshape(-1, data.n_rows)]
            whole, *rest = (Rows(matrix, targets, weights * mask) for mask in masks)
        pairs = list(zip(rest[::2], rest[1::2], strict=True))
        return cls(whole.standardized(), whole.targets, design.owner, pairs)

    def paths(self, start: Callable[[Standardized, np.ndarray], AnyPath]) -> list[AnyPath]:
        """A path for each fold, on the columns as its training rows standardise them."""
        with native_threads(1):
            return parallel.run(
                lambda fold: start(fold[0].standardized(), fold[0].targets), self.folds, local=True
            )

    def tune(self, paths: Sequence[Path], penalties: np.ndarray) -> float:
        """The `best_penalty` of these, which fall. ``paths`` has one path for each fold."""
        errors = np.empty((len(paths), 0))
        tasks = [(path, *fold) for path, fold in zip(paths, self.folds, strict=True)]
        for first in range(0, len(penalties), PENALTIES_AT_ONCE):
            batch = penalties[first : first + PENALTIES_AT_ONCE]
            with native_threads(1):
                found = parallel.run(_held_out_errors, tasks, batch, local=True)
            reached = min(len(fold) for fold in found)
            errors = np.hstack([errors, [fold[:reached] for fold in found]])
            mean = errors.mean(axis=0)
            overfits = mean[-PENALTIES_AT_ONCE // 2 :].min() > 1.02 * mean.min()
            if reached < len(batch) or (overfits and self.X.width > FEW_COLUMNS):
                break
        return best_penalty(errors, penalties)


def best_penalty(errors: np.ndarray, penalties: np.ndarray) -> float:
    """The first penalty within one paired standard error of the least of folds x penalties."""
    excess = errors - errors[:, [errors.mean(axis=0).argmin()]]
    allowed = excess.std(axis=0, ddof=1) / np.sqrt(len(errors))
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
    matrix: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, sets: np.ndarray
) -> list[Rows]:
    """Made-up rows for all the rows, and then for each of these sets. Each row is read once."""
    pattern = np.zeros(len(matrix), np.int16)
    for bit, members in enumerate(sets):
        pattern |= members.astype(np.int16) << bit
    width = matrix.shape[1]
    cells = [np.flatnonzero(pattern == used) for used in np.flatnonzero(np.bincount(pattern))]
    tasks = [cell[span] for cell in cells for span in pieces(len(cell), width, 8 * width)]
    inside = np.vstack([np.ones(len(tasks), bool), sets[:, [rows[0] for rows in tasks]]])

    def stand_in(wanted: np.ndarray) -> Rows:
        return Rows.like(Scatter.merge(list(itertools.compress(parts, wanted))), width)

    with native_threads(1):
        parts = parallel.run(
            lambda rows: Scatter.of(matrix, targets, weights, rows), tasks, local=True
        )
        return parallel.run(stand_in, inside, local=True)


def _held_out_errors(task: tuple[Path, Rows, Rows], penalties: np.ndarray) -> np.ndarray:
    path, train, test = task
    columns, solutions = path.advance(penalties)
    rows, X = np.flatnonzero(test.weights), replace(path.X, matrix=test.matrix)
    X = X if isinstance(columns, slice) else X.take(columns)
    fitted = replace(X, matrix=X.matrix[rows]).times(solutions.reshape(-1, X.width))
    truth = test.targets[rows] - X.share @ train.targets
    errors = fitted.reshape(len(rows), *solutions.shape[:2]) - truth[:, np.newaxis]
    return np.average(np.square(errors).mean(axis=2), axis=0, weights=test.weights[rows])
