"""The Gram matrix of some weighted rows: all that least squares needs to know about them."""

from __future__ import annotations

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featsift import parallel
from featsift.data.scanning import pieces
from featsift.data.sources import as_slice
from featsift.kernels.gram import pair_sums
from featsift.lazy import lazy

# Values come standardised over all rows, so what varies less than this is rounding error.
LEAST_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Gram(ABC):
    """The weighted mean products of [X Y] = (values − centre)·factor.

    X has ``width`` *places*, of which a column of the table owns one or more, and Y the outputs.
    ``mean`` and ``square`` are those of the values, and ``weight`` is the rows' total.
    Coefficients are outputs x places, and several sets of them may be stacked.
    """

    width: int
    weight: float
    mean: np.ndarray
    square: np.ndarray
    centre: np.ndarray
    factor: np.ndarray

    def framed(self, centre: np.ndarray, factor: np.ndarray) -> Self:
        return replace(self, centre=centre, factor=factor)

    def standardized(self, emphasis: Any = 1.0) -> Self:
        """With means of 0, and X's standard deviations at ``emphasis``, or 0 for a constant."""
        variance, factor = (self.square - self.mean**2)[: self.width], np.ones(len(self.mean))
        varies = variance > LEAST_VARIANCE * self.square[: self.width]
        factor[: self.width] = emphasis / np.sqrt(np.where(varies, variance, np.inf))
        return self.framed(self.mean, factor)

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

    def _about_centre(self, moments: np.ndarray) -> np.ndarray:
        # Centring after the product keeps a sparse matrix sparse, and lets folds share sums.
        pair = np.array([self.centre, self.mean - self.centre / 2])
        return (moments - pair.T @ pair[::-1]) * self.factor * self.factor[:, np.newaxis]

    @abstractmethod
    def take(self, places: np.ndarray) -> Self:
        """Some of X's places, in ascending order, and Y."""

    @property
    @abstractmethod
    def products(self) -> np.ndarray:
        """The whole matrix."""

    @property
    @abstractmethod
    def links(self) -> np.ndarray:
        """Y'X."""

    @abstractmethod
    def lines(self, places: np.ndarray) -> np.ndarray:
        """Some rows of `products`."""

    @abstractmethod
    def pull(self, part: Self, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """(Y − XB')'X, for stacked coefficients of the ``part`` that has these places."""

    @abstractmethod
    def errors(self, coefficients: np.ndarray) -> np.ndarray:
        """The mean squared error of each output, for stacked coefficients."""


@dataclass(frozen=True, eq=False)
class Formed(Gram):
    """A Gram matrix that is held whole, as suits a tall table. The rows are no longer needed."""

    moments: np.ndarray

    @classmethod
    def of(cls, sums: np.ndarray, width: int) -> Formed:
        """From `sum_products`, which may be added and subtracted to get those of other rows."""
        moments, count = sums / sums[-1, -1], len(sums) - 1
        vectors = moments[-1, :-1], moments.diagonal()[:-1], np.zeros(count), np.ones(count)
        return cls(width, sums[-1, -1], *vectors, moments[:-1, :-1])

    def take(self, places: np.ndarray) -> Formed:
        if len(places) == self.width:
            return self
        at = self.with_targets(places)
        return self._taken(places, moments=self.moments[at][:, at])

    @lazy
    def products(self) -> np.ndarray:
        return self._about_centre(self.moments)

    @property
    def links(self) -> np.ndarray:
        return self.products[self.width :, : self.width]

    def lines(self, places: np.ndarray) -> np.ndarray:
        return self.products[places]

    def pull(self, part: Formed, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return self.links - coefficients @ self.products[places, : self.width]

    def errors(self, coefficients: np.ndarray) -> np.ndarray:
        slopes = coefficients @ self.products[: self.width, : self.width] - 2 * self.links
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
        mean = np.concatenate([share @ part for part in (*parts, targets)])
        square = np.concatenate([_mean_square(part, share) for part in (*parts, targets)])
        frame = np.zeros(len(mean)), np.ones(len(mean))
        return cls(width, weights.sum(), mean, square, *frame, tuple(parts), targets, share)

    def _spans(self) -> list[tuple[Any, slice]]:
        """Each part, with its places."""
        first = self.parts[0].shape[1]
        return list(zip(self.parts, [slice(0, first), slice(first, self.width)], strict=False))

    def take(self, places: np.ndarray) -> Rows:
        if len(places) == self.width:
            return self
        own = np.split(places, [np.searchsorted(places, self.parts[0].shape[1])])
        spans = zip(self._spans(), own, strict=False)
        parts = [part[:, as_slice(some - span.start)] for (part, span), some in spans if len(some)]
        return self._taken(places, parts=tuple(parts))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """XB', as rows x outputs."""
        scaled = (coefficients * self.factor[: self.width]).T
        shift = -self.centre[: self.width] @ scaled
        return sum((part @ scaled[span] for part, span in self._spans()), shift)

    def correlate(self, values: np.ndarray) -> np.ndarray:
        """V'X, for values V of rows x outputs."""
        weighted = values.T * self.share
        sums = np.concatenate([weighted @ part for part in self.parts], axis=1)
        sums -= np.outer(weighted.sum(axis=1), self.centre[: self.width])
        return sums * self.factor[: self.width]

    @lazy
    def y(self) -> np.ndarray:
        return (self.targets - self.centre[self.width :]) * self.factor[self.width :]

    @lazy
    def products(self) -> np.ndarray:
        parts = [part if isinstance(part, np.ndarray) else part.tocsr() for part in self.parts]

        def multiply(span: slice) -> np.ndarray:
            return sum_products([part[span] for part in (*parts, self.targets)], self.share[span])

        spans = pieces(len(self.share), self.width, fewest=8 * self.width)
        sums = functools.reduce(operator.iadd, parallel.run(multiply, spans, local=True))
        return self._about_centre(sums[:-1, :-1])

    @lazy
    def links(self) -> np.ndarray:
        return self.correlate(self.y)

    @lazy
    def _lines(self) -> dict[int, np.ndarray]:
        return {}

    def lines(self, places: np.ndarray) -> np.ndarray:
        for j in set(places.tolist()) - self._lines.keys():
            inside = j < self.width
            values = self.take(np.array([j])).times(np.eye(1)) if inside else self.y
            values = values if inside else values[:, [j - self.width]]
            self._lines[j] = np.append(self.correlate(values), values.T * self.share @ self.y)
        return np.array([self._lines[j] for j in places.tolist()])

    def _residuals(self, coefficients: np.ndarray) -> np.ndarray:
        fitted = self.times(coefficients.reshape(-1, self.width))
        return np.tile(self.y, fitted.shape[1] // self.y.shape[1]) - fitted

    def pull(self, part: Rows, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return self.correlate(part._residuals(coefficients)).reshape(*coefficients.shape[:-1], -1)

    def errors(self, coefficients: np.ndarray) -> np.ndarray:
        squares = np.square(self._residuals(coefficients))
        return (self.share @ squares).reshape(coefficients.shape[:-1])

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
    stored = None if isinstance(parts[0], np.ndarray) else parts[0].tocsr()
    root, dense = np.sqrt(weights), [part.T for part in parts[stored is not None :]]
    rooted = np.concatenate([*dense, np.ones((1, len(root)))])
    rooted *= root
    if stored is None:
        return rooted @ rooted.T
    pairs, crossed = np.zeros((stored.shape[1],) * 2), (rooted * root) @ stored
    pair_sums(stored.indptr, stored.indices, stored.data, weights, pairs)
    return np.block([[pairs + pairs.T, crossed.T], [crossed, rooted @ rooted.T]])


def _mean_square(part: Any, share: np.ndarray) -> np.ndarray:
    if isinstance(part, np.ndarray):
        return np.einsum("i,ij,ij->j", share, part, part)
    return share @ part.power(2)
