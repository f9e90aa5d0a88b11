"""``model="linear"``: a lightly penalised generalised linear model, for any kind of target."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.sources import ArraySource, SparseSource
from featsift.kernels.gram import tame_ranges
from featsift.models.design import Design
from featsift.models.learner import Learner, Predictions
from featsift.models.linear.gram import Formed, Rows, sum_products
from featsift.models.linear.indicators import Indicators
from featsift.models.linear.inverse import Inverse, Primal
from featsift.models.linear.newton import LARGEST_INVERSE, Newton
from featsift.tasks import Task

# A cell is wild if it lies this many times the other values' range beyond them.
REACH = 3.0


class Linear(Learner):
    """A ridge penalty of 1 on standardised numbers, and on a 0/1 place for each level.

    A number with gaps gets a second place that flags them, and a wild cell counts as the nearest
    of the other values.
    """

    def __init__(self, train: Dataset) -> None:
        super().__init__(train)
        categories = np.flatnonzero(train.category).tolist()
        self.indicators = Indicators({j: _levels_present(train, j) for j in categories})
        self.numbers = np.flatnonzero(~train.category)
        self.owner, numbers = self.indicators.owner, []
        if len(self.numbers):
            values = self._read(train)
            self.ranges, self.gaps = _survey(values)
            self.design, matrix = Design.learn(self._tamed(train, values), standardize=True)
            self.owner = np.concatenate([self.owner, self.numbers, self.numbers[self.gaps]])
            numbers = [matrix]
        self.X = self._rows(train, numbers)
        self.start = train.target.baseline(train.unit_weights)
        # With squared error, one Gram matrix answers every fit.
        self.gram: Formed | None = None
        residual, curvature = train.target.null_gradients(train.unit_weights)
        further = train.target.gradients(residual + self.start + 1, np.ones(train.n_rows))[1]
        if (further == 1).all() and self.X.width <= min(2 * train.n_rows, LARGEST_INVERSE):
            sums = sum_products([*self.X.parts, residual / curvature], train.unit_weights)
            gram = Formed.of(sums, self.X.width)
            self.gram = gram.framed(gram.mean, gram.factor)

    def encode(self, other: Dataset) -> Rows:
        if not len(self.numbers):
            return self._rows(other, [])
        return self._rows(other, [self.design.apply(self._tamed(other, self._read(other)))])

    def fit(self, columns: np.ndarray) -> LinearFit:
        places = np.flatnonzero(np.isin(self.owner, columns, kind="table"))
        target, n = self.train.target, self.train.n_rows
        if self.gram:
            inverse: Inverse | None = Primal(gram := self.gram.take(places), 1 / n)
            slopes, bends = inverse.solution, np.ones(len(self.start))
            intercept = self.start + gram.mean[gram.width :] - slopes @ gram.mean[: gram.width]
        else:
            model = Newton(self.X.take(places), target, 1 / n)
            model.converge(1e-3 / n)
            slopes, intercept = model.coefficients, model.intercept
            inverse, bends = model.inverse, model.bends
        assert inverse
        owner = np.searchsorted(columns, self.owner[places])
        return LinearFit(target, places, owner, slopes, intercept, inverse, n * bends)

    def _read(self, data: Dataset) -> Any:
        numbers = data.take(columns=self.numbers)
        return numbers.stored().copy() if data.is_sparse else numbers.matrix()

    def _tamed(self, data: Dataset, values: Any) -> Dataset:
        """The numbers without wild cells, followed by the flags of those with gaps."""
        flags = np.isnan(data.matrix(self.numbers[self.gaps])) if len(self.gaps) else None
        cells, (low, high) = values, self.ranges
        if data.is_sparse:
            cells, (low, high) = values.data, np.repeat(self.ranges, np.diff(values.indptr), axis=1)
        np.copyto(cells, low, where=cells < low - REACH * (high - low))
        np.copyto(cells, high, where=cells > high + REACH * (high - low))
        if flags is not None and data.is_sparse:
            from scipy.sparse import hstack

            values = hstack([values, flags], format="csc")
        elif flags is not None:
            values = np.vstack([values.T, flags.T]).T
        source = SparseSource(values) if data.is_sparse else ArraySource(values)
        return replace(data, source=source, columns=np.arange(values.shape[1]), rows=None)

    def _rows(self, data: Dataset, numbers: list[Any]) -> Rows:
        parts = self.indicators.beside(data, numbers)
        parts = [part if isinstance(part, np.ndarray) else part.tocsc() for part in parts]
        return Rows.of(parts, np.empty((data.n_rows, 0)), data.unit_weights)


@dataclass(frozen=True, eq=False)
class LinearFit:
    """``owner`` gives the fitted column behind each place; ``bends``, each output's curvature."""

    target: Task
    places: np.ndarray
    owner: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray
    inverse: Inverse
    bends: np.ndarray

    def predict(self, encoded: Rows) -> Predictions:
        raw = encoded.take(self.places).times(self.coefficients) + self.intercept
        return Predictions(self.target.predictions(raw))

    def importances(self) -> np.ndarray:
        """The deviance that a refit without each column would add, by Wald's approximation.

        Each place explains some noise, so a column of several is charged for all but one.
        """
        scaled = self.coefficients * np.sqrt(self.bends)[:, np.newaxis]
        diagonal = self.inverse.diagonal()
        costs = np.bincount(self.owner, np.square(scaled).sum(axis=0) / diagonal)
        for j in np.flatnonzero(np.bincount(self.owner) > 1):
            own = np.flatnonzero(self.owner == j)
            cost = np.vdot(scaled[:, own].T, self.inverse.undo(own, scaled[:, own].T))
            freedom = max(1, len(own) - self.inverse.penalty * diagonal[own].sum())
            costs[j] = max(cost / freedom, cost - (freedom - 1) * len(scaled))
        return np.maximum(costs, 0)


def _levels_present(data: Dataset, column: int) -> list[str | None]:
    labels = [*data.levels(column), None]
    codes = np.unique(np.fmin(data.matrix([column]), len(labels) - 1))
    return [labels[int(code)] for code in codes]


def _survey(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's range without its wild cells, and the columns that have gaps."""
    n, width = values.shape
    if isinstance(values, np.ndarray):
        ordered, bounds = np.sort(values.T).ravel(), n * np.arange(width + 1)
    else:
        counts = np.diff(values.indptr)
        owner = np.append(np.repeat(np.arange(width), counts), np.flatnonzero(counts < n))
        cells = np.append(values.data, np.zeros(len(owner) - values.nnz))
        ordered = cells[np.lexsort((cells, owner))]
        bounds = np.append(0, np.cumsum(counts + (counts < n)))
    ranges, gaps = np.empty((2, width)), np.flatnonzero(np.isnan(ordered[bounds[1:] - 1]))
    tame_ranges(ordered, bounds, REACH, ranges)
    return ranges, gaps
