"""The Gram matrix of some weighted rows: all that least squares needs to know about them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featsift import parallel
from featsift.data.scanning import pieces
from featsift.kernels.gram import pair_sums
from featsift.lazy import lazy

# Values come standardised over all rows, so what varies less than this is rounding error.
LEAST_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Gram:
    """The weighted mean products of [X Y] = (values − centre)·factor.

    X has ``width`` *places*, of which a column of the table owns one or more, and Y the outputs.
    ``mean``, ``square`` and ``moments`` are the values' mean products with 1, with themselves and
    with each other, which for a tall table is all that is kept. ``weight`` is the rows' total.
    Coefficients are outputs x places, and several sets of them may be stacked.
    """

    width: int
    weight: float
    mean: np.ndarray
    square: np.ndarray
    centre: np.ndarray
    factor: np.ndarray
    moments: Any

    @staticmethod
    def from_sums(sums: np.ndarray, width: int) -> Gram:
        """From `sum_products`, which may be added and subtracted to get those of other rows."""
        moments, count = sums / sums[-1, -1], len(sums) - 1
        vectors = moments[-1, :-1], moments.diagonal()[:-1], np.zeros(count), np.ones(count)
        return Gram(width, sums[-1, -1], *vectors, moments[:-1, :-1])

    def framed(self, centre: np.ndarray, factor: np.ndarray) -> Self:
        return replace(self, centre=centre, factor=factor)

    def standardized(self, emphasis: Any = 1.0) -> Self:
        """With means of 0, and X's standard deviations at ``emphasis``, or 0 for a constant."""
        variance, factor = self.variance[: self.width], np.ones(len(self.mean))
        varies = variance > LEAST_VARIANCE * self.square[: self.width]
        factor[: self.width] = emphasis / np.sqrt(np.where(varies, variance, np.inf))
        return self.framed(self.mean, factor)

    @lazy
    def variance(self) -> np.ndarray:
        return self.square - self.mean**2

    @lazy
    def diagonal(self) -> np.ndarray:
        return (self.square + self.centre * (self.centre - 2 * self.mean)) * self.factor**2

    @lazy
    def magnitude(self) -> np.ndarray:
        """The diagonal before anything cancels, to which the rounding error is proportional."""
        return (self.square + self.centre**2) * self.factor**2

    def with_targets(self, places: np.ndarray) -> np.ndarray:
        return np.concatenate([places, np.arange(self.width, len(self.mean))])

    def _taken(self, places: np.ndarray, **changes: Any) -> Self:
        at = self.with_targets(places)
        vectors = {name: getattr(self, name)[at] for name in ("mean", "square", "centre", "factor")}
        return replace(self, width=len(places), **vectors, **changes)

    def take(self, places: np.ndarray) -> Self:
        """Some of X's places, in ascending order, and Y."""
        if len(places) == self.width:
            return self
        at = self.with_targets(places)
        return self._taken(places, moments=self.moments.take(at, 0).take(at, 1))

    def _moments(self) -> np.ndarray:
        return self.moments

    @lazy
    def products(self) -> np.ndarray:
        """The whole matrix. Centring it last keeps sparse values sparse, and lets folds share."""
        pair = np.array([self.centre, self.mean - self.centre / 2])
        products = self._moments() - pair.T @ np.array(pair[::-1])
        products *= self.factor
        return np.multiply(products, self.factor[:, np.newaxis], out=products)

    @lazy
    def links(self) -> np.ndarray:
        """Y'X."""
        return self.products[self.width :, : self.width]

    def lines(self, places: np.ndarray) -> np.ndarray:
        """Some rows of `products`."""
        return self.products[places]

    def covary(self, part: Self, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """B·X'X, for stacked coefficients of the ``part`` that has these places."""
        flat = coefficients.reshape(-1, len(places)) @ self.products[places, : self.width]
        return flat.reshape(*coefficients.shape[:-1], -1)

    def errors(self, coefficients: np.ndarray) -> np.ndarray:
        """The mean squared error of each output, for stacked coefficients."""
        slopes = self.covary(self, np.arange(self.width), coefficients) - 2 * self.links
        return self.diagonal[self.width :] + (slopes * coefficients).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class Rows(Gram):
    """A Gram matrix that is worked out from the rows as it is needed, as suits a wide table.

    X's values are the ``parts`` side by side, of which only the first may be sparse. Each row has
    a ``share`` of the weight.
    """

    parts: tuple[Any, ...]
    targets: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, parts: Sequence[Any], targets: np.ndarray, weights: np.ndarray) -> Rows:
        share, width = weights / weights.sum(), sum(part.shape[1] for part in parts)
        mean, square = np.hstack(
            [(_dot(share, X), _mean_square(X, share)) for X in (*parts, targets)]
        )
        frame = np.zeros(len(mean)), np.ones(len(mean))
        return cls(width, weights.sum(), mean, square, *frame, None, tuple(parts), targets, share)

    def _spans(self) -> list[tuple[Any, slice]]:
        """Each part, with its places."""
        first = self.parts[0].shape[1]
        return list(zip(self.parts, [slice(0, first), slice(first, self.width)], strict=False))

    def take(self, places: np.ndarray) -> Rows:
        if len(places) == self.width:
            return self
        own = np.split(places, [np.searchsorted(places, self.parts[0].shape[1])])
        spans = zip(self._spans(), own, strict=False)
        parts = [rows_of(part.T, some - span.start).T for (part, span), some in spans if len(some)]
        return self._taken(places, parts=tuple(parts))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """XB', as rows x outputs."""
        scaled = coefficients * self.factor[: self.width]
        first, *rest = (_dot(scaled[:, span], part.T) for part, span in self._spans())
        first -= (scaled @ self.centre[: self.width])[:, np.newaxis]
        return sum(rest, first).T

    def correlate(self, values: np.ndarray) -> np.ndarray:
        """V'X, for values V of rows x outputs."""
        weighted, sums = values.T * self.share, np.empty((values.shape[1], self.width))
        totals = weighted.sum(axis=1, keepdims=True)
        for part, span in self._spans():
            products = _dot(weighted, part)
            products -= totals * self.centre[span]
            np.multiply(products, self.factor[span], out=sums[:, span])
        return sums

    @lazy
    def y(self) -> np.ndarray:
        return (self.targets - self.centre[self.width :]) * self.factor[self.width :]

    def _moments(self) -> np.ndarray:
        parts = [part if isinstance(part, np.ndarray) else part.tocsr() for part in self.parts]

        def multiply(span: slice) -> np.ndarray:
            return sum_products([part[span] for part in (*parts, self.targets)], self.share[span])

        spans = pieces(len(self.share), self.width, fewest=8 * self.width)
        sums = functools.reduce(operator.iadd, parallel.run(multiply, spans, local=True))
        return sums[:-1, :-1]

    @lazy
    def links(self) -> np.ndarray:
        return self.correlate(self.y)

    @lazy
    def _lines(self) -> dict[int, np.ndarray]:
        return {}

    def lines(self, places: np.ndarray) -> np.ndarray:
        if len(new := np.setdiff1d(places, list(self._lines))):
            own = new[new < self.width]
            values = [self.take(own).times(np.eye(len(own)))] if len(own) else []
            stacked = np.hstack([*values, self.y[:, new[len(own) :] - self.width]])
            found = np.hstack([self.correlate(stacked), stacked.T * self.share @ self.y])
            self._lines.update(zip(new.tolist(), found, strict=True))
        return np.array([self._lines[j] for j in places.tolist()])

    def covary(self, part: Rows, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        fitted = part.times(coefficients.reshape(-1, part.width))
        return self.correlate(fitted).reshape(*coefficients.shape[:-1], -1)

    def errors(self, coefficients: np.ndarray) -> np.ndarray:
        fitted = self.times(coefficients.reshape(-1, self.width)).T
        return np.square(fitted.reshape(*coefficients.shape[:-1], -1) - self.y.T) @ self.share

    def row_squares(self) -> np.ndarray:
        """Each row's sum of squares in X."""
        centre, gain = (self.centre * self.factor)[np.newaxis, : self.width], self.factor**2
        squares = sum(_mean_square(part.T, gain[span]) for part, span in self._spans())
        return squares - 2 * self.times(centre)[:, 0] - np.vdot(centre, centre)

    def row_products(self) -> np.ndarray:
        """√W·XX'·√W, which has the eigenvalues of X'X and is smaller for a wide table."""

        def multiply(task: tuple[Any, slice, slice]) -> np.ndarray:
            part, span, piece = task
            scaled = part[:, piece] * self.factor[span][piece]
            products = scaled @ scaled.T
            return products if isinstance(products, np.ndarray) else products.toarray()

        n, centre = len(self.share), (self.centre * self.factor)[: self.width]
        spans = self._spans()
        tasks = [(*both, piece) for both in spans for piece in pieces(both[0].shape[1], n, 8 * n)]
        products = functools.reduce(operator.iadd, parallel.run(multiply, tasks, local=True))
        shift = self.times(centre[np.newaxis]) + centre @ centre / 2
        return (products - shift - shift.T) * np.outer(np.sqrt(self.share), np.sqrt(self.share))


def sum_products(parts: Sequence[Any], weights: np.ndarray) -> np.ndarray:
    """The weighted sums of products of the parts' columns, and of a last column of ones.

    If the first part is sparse, as categories are, its sums take one step for each stored pair.
    """
    first, rest = parts[0], np.column_stack([*parts[1:], np.ones(len(weights))])
    weighted, width = rest.T * weights, first.shape[1]
    sums = np.zeros((width + len(weighted),) * 2)
    if isinstance(first, np.ndarray):
        even = weights.min() == weights.max()
        rooted = first if even else first * np.sqrt(weights)[:, np.newaxis]
        np.multiply(_dot(rooted.T, rooted), weights[0] if even else 1, out=sums[:width, :width])
    else:
        first = first.tocsr()
        pair_sums(first.indptr, first.indices, first.data, weights, sums)
        sums = sums + sums.T
    sums[width:, :width] = _dot(weighted, first)
    sums[:width, width:], sums[width:, width:] = sums[width:, :width].T, _dot(weighted, rest)
    return sums


def rows_of(part: Any, rows: np.ndarray | slice | None) -> Any:
    """Some rows of a matrix or vector, or all. Taking along the memory order is far quicker."""
    if not isinstance(rows, np.ndarray) or not isinstance(part, np.ndarray):
        return part if rows is None else part[rows]
    return part.take(rows, axis=0) if part.flags.c_contiguous else part.T.take(rows, axis=1).T


def _dot(left: np.ndarray, right: Any) -> np.ndarray:
    """Unlike ``@``, `np.dot` releases the GIL for a product of few cells, however long it takes."""
    whole = isinstance(right, np.ndarray) and right.flags.forc  # or it would be copied
    return np.dot(left, right) if whole else left @ right


def _mean_square(part: Any, share: np.ndarray) -> np.ndarray:
    if isinstance(part, np.ndarray):
        return np.einsum("i,ij,ij->j", share, part, part)
    return share @ part.power(2)
