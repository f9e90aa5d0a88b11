"""A table's least-squares problem: the Gram matrices of all its rows, and of each fold's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.data.scanning import pieces
from featsift.data.sources import as_slice
from featsift.kernels.scaling import locate
from featsift.models.linear.encoding import Encoding
from featsift.models.linear.gram import Gram, Rows, rows_of, sum_products
from featsift.tasks import Task

WIDEST_FORMED = 2000
# A larger table is read a piece at a time, if its Gram matrix is to be formed.
MOST_CELLS_TO_COPY = 4_000_000
Reader = Callable[[Task], np.ndarray]
_indicators: Reader = methodcaller("indicators")


class Problem:
    """The columns, followed by any that are adjusted for, against the standardised targets.

    Those are the Task's indicators unless ``read`` differs: a class is 0 or 1, a count is a rate
    that weighs as much as its exposure, and a censored time is its martingale residual.
    ``origin`` and ``unit`` turn values of [X Y] back: original = (value − origin)·unit.
    """

    def __init__(self, data: Dataset, read: Reader = _indicators, held: bool = False) -> None:
        # The encoding deals with ticks and blanks, which a piece of the rows could not tell.
        self.data, self.n_columns = data.with_covariates().with_ticks(False), data.n_columns
        self.encoding = encoding = Encoding(self.data)
        self.owner, self.width = encoding.owner, len(encoding.owner)
        self.tall = self.width < min(data.n_rows, WIDEST_FORMED)
        self.parts: Any = None
        small = self.data.n_columns * data.n_rows <= MOST_CELLS_TO_COPY
        if held or small or data.is_sparse or data.source.on_disk or not self.tall:
            self.parts = encoding.learn(self.data)
        else:
            encoding.survey(self.data)
        self.weights = _weights(data)
        self.read, self.targets = read, read(data.target)
        self.means, spreads = np.empty((2, self.targets.shape[1]))
        locate(np.ascontiguousarray(self.targets.T), self.weights, self.means, spreads)
        self.spreads = np.where(spreads > 0, spreads, 1)
        zeros, design = np.zeros(len(encoding.coded)), encoding.design
        self.unit = np.concatenate([zeros + 1, design.scales, self.spreads])
        self.origin = -np.concatenate([zeros, design.centers, self.means]) / self.unit

    def piece(self, rows: np.ndarray | None) -> tuple[list[Any], np.ndarray, np.ndarray]:
        """The parts, targets and weights of some rows, or of all."""
        run = rows if rows is None or not self.tall else as_slice(rows)
        if self.parts is None:
            parts = self.encoding.apply(self.data.take(rows))
        else:
            parts = [rows_of(part, run) for part in self.parts]
        return parts, *self.aims(run)

    def aims(self, rows: np.ndarray | slice | None) -> tuple[np.ndarray, np.ndarray]:
        """The targets and weights of some rows, or of all."""
        targets = (rows_of(self.targets, rows) - self.means) / self.spreads
        return targets, rows_of(self.weights, rows)

    def other(self, data: Dataset) -> Rows:
        """Rows that the encoding has not learned from."""
        targets = (self.read(data.target) - self.means) / self.spreads
        parts = self.encoding.apply(data.with_covariates().with_ticks(False))
        return Rows.of(parts, targets, _weights(data))

    def total(self, function: Callable[[np.ndarray], Any], sets: Sequence[np.ndarray]) -> list[Any]:
        """For each set of rows, the sum of a function over pieces of them, in parallel."""
        cuts = [pieces(len(rows), self.data.n_columns // 4, fewest=8 * self.width) for rows in sets]
        tasks = [rows[span] for rows, spans in zip(sets, cuts, strict=True) for span in spans]
        results = iter(parallel.run(function, tasks, local=True))
        return [sum(next(results) for _ in spans) for spans in cuts]

    def sums(self, *sets: np.ndarray) -> list[np.ndarray]:
        """`sum_products` for each set of rows."""

        def multiply(rows: np.ndarray) -> np.ndarray:
            parts, targets, weights = self.piece(rows)
            return sum_products([*parts, targets], weights)

        return self.total(multiply, sets)

    def grams(self, folds: Sequence[Fold] = ()) -> tuple[Gram, list[tuple[Gram, Gram]]]:
        """The Gram matrix of all rows, and those of each fold's training and held-out rows.

        Where the folds split a tall table's rows, each row is read once.
        """
        n, sides = self.data.n_rows, [rows for fold in folds for rows in fold]
        grams: list[Gram]
        if not self.tall:
            parts, targets, weights = self.piece(None)

            def gram(rows: np.ndarray | None) -> Rows:
                if rows is not None and 2 * len(rows) < n:
                    return Rows.of(*self.piece(rows))
                times = 1 if rows is None else np.bincount(rows, minlength=n)
                return Rows.of(parts, targets, weights * times)

            grams = parallel.run(gram, [None, *sides], local=True)
        elif folds and all(parallel.run(_split, [sides[1::2], *folds], n, local=True)):
            tests = np.array(self.sums(*sides[1::2]))
            # Adding the others, and not subtracting from the whole, leaves nothing to cancel.
            trains = np.tensordot(1 - np.eye(len(tests)), tests, 1)
            paired = [sums for pair in zip(trains, tests, strict=True) for sums in pair]
            grams = [Gram.from_sums(sums, self.width) for sums in (tests.sum(axis=0), *paired)]
        else:
            grams = [Gram.from_sums(sums, self.width) for sums in self.sums(np.arange(n), *sides)]
        return grams[0], list(zip(grams[1::2], grams[2::2], strict=True))

    def sizes(self, coefficients: np.ndarray) -> np.ndarray:
        """For each column, the root of the sum of its squared coefficients."""
        squares = np.square(coefficients).sum(axis=0)
        return np.sqrt(np.bincount(self.owner, squares)[: self.n_columns])


def _weights(data: Dataset) -> np.ndarray:
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    exposure = data.target.exposure
    return weights if exposure is None else weights * (exposure / exposure.mean())


def _split(sets: Sequence[np.ndarray], n: int) -> bool:
    """Whether each row is in exactly one of the sets."""
    seen = np.zeros(n, bool)
    for rows in sets:
        seen[rows] = True
    return sum(map(len, sets)) == n and bool(seen.all())
