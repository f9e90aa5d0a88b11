"""Held-out scores of least-squares subsets, from each fold's Gram matrices and no further fit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.data.resampling import Fold
from featsift.models.design import Design
from featsift.models.linear.scatter import Scatter, side_by_side
from featsift.search.least_squares import LeastSquares, Metric

WIDEST_GRAM = 1000
Bounds = np.ndarray
"""A score and a bound on its error, along the last axis. NaN where there is no shortcut."""


class Products:
    """The Gram matrix of [X y]."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix, self.diagonal = matrix, matrix.diagonal()

    def rows(self, places: np.ndarray) -> np.ndarray:
        return self.matrix[places]

    def blocks(self, places: np.ndarray) -> np.ndarray:
        """The square block for each row of ``places``."""
        return self.matrix[places[:, :, np.newaxis], places[:, np.newaxis]]


class WideProducts(Products):
    """The same for a wide table, with each row computed when it is first wanted."""

    def __init__(self, columns: np.ndarray, center: np.ndarray, weights: np.ndarray | None) -> None:
        columns -= center[:, np.newaxis]
        if weights is not None:
            columns *= np.sqrt(weights)
        self.columns, self.diagonal = columns, np.einsum("ji,ji->j", columns, columns)
        self.known: dict[int, np.ndarray] = {}

    def rows(self, places: np.ndarray) -> np.ndarray:
        require_memory(100 * len(places) * len(self.columns), "a search from so many columns")
        new = [place for place in places.tolist() if place not in self.known]
        self.known.update(zip(new, self.columns[new] @ self.columns.T, strict=True))
        return np.array([self.known[place] for place in places.tolist()])

    def blocks(self, places: np.ndarray) -> np.ndarray:
        return np.array([self.columns[some] @ self.columns[some].T for some in places])


class GramFold:
    """One fold. With A = X'X + penalty·I, b = X'y on its training rows and H, h on the others,
    the coefficients are β = A⁻¹b and the held-out squared error is y'y − 2h'β + β'Hβ."""

    def __init__(
        self, model: LeastSquares, design: Design, train: Products, test: Products, metric: Metric
    ) -> None:
        self.model, self.design, self.metric = model, design, metric
        self.train, self.test, self.y = train, test, len(design.owner)
        self.widths = np.bincount(design.owner)
        self.starts = np.cumsum(self.widths) - self.widths

    def subsets(self, subsets: Sequence[np.ndarray]) -> Bounds:
        """Solve for each subset afresh, those of equal width together."""
        plain = self.y == len(self.widths)
        places = subsets if plain else [self.design.places(subset) for subset in subsets]
        sizes = np.array([len(some) for some in places])
        bounds = np.full((len(places), 2), np.nan)
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            for batch in np.array_split(alike, min(len(alike), 1 + len(alike) * size**2 // 10**6)):
                with_y = np.full((len(batch), size + 1), self.y)
                with_y[:, :-1] = [places[i] for i in batch]
                train, test = self.train.blocks(with_y), self.test.blocks(with_y)
                inverse, inflation, condition = self.model.invert(train[:, :-1, :-1])
                residual = np.ones((len(batch), size + 1, 1))
                residual[:, :-1] = -inverse @ train[:, :-1, -1:]
                errors = (residual * (test @ residual)).sum(axis=(1, 2))
                bounds[batch] = self._bounds(errors, inflation, condition)
        return bounds

    def moves(self, current: np.ndarray, columns: np.ndarray, adding: bool) -> Bounds:
        """Add or remove each of these columns, which own one place each, by a rank-one update."""
        inside, moving = self.design.places(current), self.starts[columns]
        with_y = np.append(inside, self.y)
        train, test = self.train.rows(with_y), self.test.rows(with_y)
        inverse, inflation, condition = self.model.invert(train[:-1, inside])
        residual = np.append(-inverse @ train[-1, inside], 1)
        slopes, held_out = residual @ test, test[:-1, inside]
        errors = slopes[with_y] @ residual
        if not adding:
            at = np.searchsorted(inside, moving)
            directions = inverse[:, at]
            steps = -residual[at] / inverse.diagonal()[at]
            lengths = (directions * (held_out @ directions)).sum(axis=0)
            errors = errors + steps * (2 * slopes[inside] @ directions + steps * lengths)
            return self._bounds(errors, inflation, condition)
        # The new column counts only for the part of it that the others do not explain.
        crossed, diagonal = train[:-1, moving], self.train.diagonal + self.model.penalty
        explained = inverse @ crossed
        pivots = diagonal[moving] - (crossed * explained).sum(axis=0)
        pivots[pivots <= 0] = np.nan
        steps = (residual @ train)[moving] / pivots
        lengths = (explained * (held_out @ explained - 2 * test[:-1, moving])).sum(axis=0)
        lengths += self.test.diagonal[moving]
        errors += steps * (steps * lengths - 2 * (slopes[moving] - slopes[inside] @ explained))
        squares = np.square(explained)
        inflation += (diagonal[moving] + diagonal[inside] @ squares) / pivots
        reach = inverse.trace() + (1 + squares.sum(axis=0)) / pivots
        return self._bounds(errors, inflation, reach * (diagonal[inside].sum() + diagonal[moving]))

    def _bounds(self, errors: np.ndarray, inflation: np.ndarray, condition: np.ndarray) -> Bounds:
        slack = self.model.error(inflation, condition) * (self.test.diagonal[-1] + np.abs(errors))
        scores = self.metric(errors)
        return np.stack([scores, self.metric(errors - slack) - self.metric(errors + slack)], -1)


def gram_folds(
    model: LeastSquares, data: Dataset, folds: list[Fold], scoring: str | None
) -> list[GramFold]:
    """Prepare every fold. Where they share a design and split the rows, each row is read once."""
    y, weights = data.target.values, data.weights
    metrics = [Metric.of(scoring, y[test], _some(weights, test)) for _, test in folds]
    if data.n_columns <= WIDEST_GRAM and not data.category.any() and _partition(folds, len(y)):
        design, X = Design.learn(data, impute=False)
        parts = parallel.run(lambda fold: Scatter.of(X, y, weights, fold[1]), folds, local=True)
        if all(np.isfinite(part.mean).all() for part in parts):
            rests = [Scatter.merge(parts[:k] + parts[k + 1 :]) for k in range(len(parts))]
            return [
                GramFold(model, design, *_products(model, rest, part), metric)
                for rest, part, metric in zip(rests, parts, metrics, strict=True)
            ]
    return parallel.run(_own_fold, zip(folds, metrics, strict=True), model, data, local=True)


def _own_fold(task: tuple[Fold, Metric], model: LeastSquares, data: Dataset) -> GramFold:
    fold, metric = task
    train, test = (data.take(rows) for rows in fold)
    design, X = Design.learn(train)
    sides = [(X, train.target.values, train.weights)]
    sides.append((design.apply(test), test.target.values, test.weights))
    if X.shape[1] <= WIDEST_GRAM:
        scatters = (Scatter.of(*side) for side in sides)
        return GramFold(model, design, *_products(model, *scatters), metric)
    fitted, held_out = (side_by_side(X, y) for X, y, _ in sides)
    center = np.average(fitted, axis=1, weights=train.weights) * model.intercept
    wide = WideProducts(fitted, center, train.weights), WideProducts(held_out, center, test.weights)
    return GramFold(model, design, *wide, metric)


def _products(model: LeastSquares, train: Scatter, test: Scatter) -> tuple[Products, Products]:
    center = train.mean * model.intercept
    return Products(train.about(center)), Products(test.about(center))


def _partition(folds: list[Fold], n: int) -> bool:
    """Whether the held-out sets split the rows, and each fold trains on all the rest."""
    lists = [[test for _, test in folds], *folds]
    return all((np.bincount(np.concatenate(rows), minlength=n) == 1).all() for rows in lists)


def _some(weights: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if weights is None else weights[rows]
