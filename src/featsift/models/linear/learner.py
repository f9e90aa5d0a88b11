"""``model="linear"``: a lightly penalised generalised linear model, for any kind of target."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.sources import ArraySource, SparseSource
from featsift.kernels.gram import tame_ranges
from featsift.models.learner import Learner, Predictions, mean_loss
from featsift.models.linear.encoding import Encoding
from featsift.models.linear.gram import Gram, Rows, sum_products
from featsift.models.linear.inverse import Inverse, Primal
from featsift.models.linear.newton import LARGEST_INVERSE, Newton
from featsift.tasks import Task

# A cell is wild if it lies this many times the other values' range beyond them.
REACH = 3.0
MOST_LEVERAGE = 0.99


class Tamed(Encoding):
    """Every level has a place, a number with gaps has a second place that flags them, and a wild
    cell counts as the nearest of the other values."""

    def __init__(self, train: Dataset) -> None:
        super().__init__(train)
        if len(self.numbers):
            self.ranges, gaps = _survey(self._read(train))
            self.flagged = self.numbers[gaps]
            self.owner = np.append(self.owner, self.flagged)

    def _levels(self, train: Dataset, column: int) -> list[str | None]:
        labels = [*train.levels(column), None]
        codes = np.unique(np.fmin(train.matrix([column]), len(labels) - 1))
        return [labels[int(code)] for code in codes]

    def _read(self, data: Dataset) -> Any:
        numbers = data.take(columns=self.numbers)
        return numbers.stored().copy() if data.is_sparse else numbers.matrix()

    def _numbers(self, data: Dataset) -> Dataset:
        values = cells = self._read(data)
        low, high = self.ranges
        if data.is_sparse:
            cells, (low, high) = values.data, np.repeat(self.ranges, np.diff(values.indptr), axis=1)
        np.copyto(cells, low, where=cells < low - REACH * (high - low))
        np.copyto(cells, high, where=cells > high + REACH * (high - low))
        if len(self.flagged):
            from scipy.sparse import hstack

            both = values, np.isnan(data.matrix(self.flagged))
            values = hstack(both, format="csc") if data.is_sparse else np.hstack(both)
        source = SparseSource(values) if data.is_sparse else ArraySource(values)
        return replace(data, source=source, columns=np.arange(values.shape[1]), rows=None)


class Linear(Learner):
    """A ridge penalty of 1 on standardised numbers, and on a 0/1 place for each level."""

    restrained = True

    def __init__(self, train: Dataset) -> None:
        super().__init__(train)
        self.encoding = Tamed(train)
        self.owner, self.X = self.encoding.owner, _rows(train, self.encoding.learn(train))
        self.start = train.target.baseline(train.unit_weights)
        # With squared error, one Gram matrix answers every fit.
        self.gram: Gram | None = None
        residual, curvature = train.target.null_gradients(train.unit_weights)
        further = train.target.gradients(residual + self.start + 1, np.ones(train.n_rows))[1]
        if (further == 1).all() and self.X.width <= min(2 * train.n_rows, LARGEST_INVERSE):
            sums = sum_products([*self.X.parts, residual / curvature], train.unit_weights)
            gram = Gram.from_sums(sums, self.X.width)
            self.gram = gram.framed(gram.mean, gram.factor)

    def encode(self, other: Dataset) -> Rows:
        return _rows(other, self.encoding.apply(other))

    def fit(self, columns: np.ndarray) -> LinearFit:
        places = np.flatnonzero(np.isin(self.owner, columns, kind="table"))
        target, n = self.train.target, self.train.n_rows
        if self.gram:
            inverse: Inverse = Primal(gram := self.gram.take(places), 1 / n)
            slopes, bends = inverse.solution, np.identity(len(self.start))
            intercept = self.start + gram.mean[gram.width :] - slopes @ gram.mean[: gram.width]
        else:
            model = Newton(self.X.take(places), target, 1 / n)
            model.converge(1e-3 / n)
            slopes, intercept = model.coefficients, model.intercept
            inverse, bends = model.inverse, model.bends
        owner = np.searchsorted(columns, self.owner[places])
        return LinearFit(target, places, owner, slopes, intercept, inverse, n * bends)

    def training_loss(self, fitted: LinearFit) -> float:
        """The loss were each row left out, with every leverage taken to be the mean.

        For squared error, that is generalised cross-validation.
        """
        target, weights, raw = self.train.target, self.train.unit_weights, fitted.raw(self.X)
        leverage = min((1 + fitted.freedom.sum()) / len(raw), MOST_LEVERAGE)
        residual, curvature = target.gradients(raw, weights)
        raw -= leverage / (1 - leverage) * residual / (curvature.mean(axis=0) + 1e-12)
        return mean_loss(self.train, target.predictions(raw))


@dataclass(frozen=True, eq=False)
class LinearFit:
    """``owner`` gives the fitted column behind each place; ``bends``, the outputs' curvature."""

    target: Task
    places: np.ndarray
    owner: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray
    inverse: Inverse
    bends: np.ndarray

    def raw(self, encoded: Rows) -> np.ndarray:
        return encoded.take(self.places).times(self.coefficients) + self.intercept

    def predict(self, encoded: Rows) -> Predictions:
        return Predictions(self.target.predictions(self.raw(encoded)))

    @property
    def freedom(self) -> np.ndarray:
        """Each place's degrees of freedom."""
        return 1 - self.inverse.penalty * self.inverse.diagonal

    def importances(self) -> np.ndarray:
        """The deviance that a refit without each column would add, by Wald's approximation.

        Each place explains some noise, so a column of several is charged for all but one.
        """
        scaled = np.linalg.cholesky(self.bends).T @ self.coefficients
        costs = np.bincount(self.owner, np.square(scaled).sum(axis=0) / self.inverse.diagonal)
        for j in np.flatnonzero(np.bincount(self.owner) > 1):
            own = np.flatnonzero(self.owner == j)
            cost = np.vdot(scaled[:, own].T, self.inverse.undo(own, scaled[:, own].T))
            freedom = max(1, self.freedom[own].sum())
            costs[j] = max(cost / freedom, cost - (freedom - 1) * len(scaled))
        return np.maximum(costs, 0)


def _rows(data: Dataset, parts: list[Any]) -> Rows:
    by_columns = [part if isinstance(part, np.ndarray) else part.tocsc() for part in parts]
    return Rows.of(by_columns, np.empty((data.n_rows, 0)), data.unit_weights)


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
