"""A dense or sparse matrix that acts as if standardised over some weighted rows."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.scanning import pieces
from featsift.kernels.scaling import take_rows
from featsift.models.threads import native_threads

# The matrix comes standardised over all rows, so what varies less than this is rounding error.
LEAST_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Standardized:
    """X = (matrix − mean)·factor, never formed. Each row has a ``share`` of the total weight.

    A column that is constant over the rows has the factor 0.
    """

    matrix: Any
    share: np.ndarray
    mean: np.ndarray
    factor: np.ndarray

    @classmethod
    def of(
        cls, matrix: Any, weights: np.ndarray | None = None, rows: np.ndarray | None = None
    ) -> Standardized:
        """Standardise a `Design`'s standardised matrix again, for the rows that have weight.

        Given ``rows``, it is for a copy of those alone, and the matrix should be stored by rows.
        """
        n = matrix.shape[0] if rows is None else len(rows)
        weights = weights if weights is None or rows is None else weights[rows]
        share = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        if not isinstance(matrix, np.ndarray):
            matrix = matrix if rows is None else matrix[rows]
            mean, squares = share @ matrix, share @ matrix.power(2)
        elif rows is None:
            mean, squares = share @ matrix, np.einsum("i,ij,ij->j", share, matrix, matrix)
        else:
            whole, matrix = matrix, np.empty((n, matrix.shape[1]))
            mean, squares = take_rows(whole, rows, share, matrix)
        variance = squares - mean**2
        varies = variance > LEAST_VARIANCE * (1 + squares)
        return cls(matrix, share, mean, varies / np.sqrt(np.where(varies, variance, 1)))

    @property
    def width(self) -> int:
        return len(self.mean)

    def take(self, columns: np.ndarray) -> Standardized:
        by_rows = isinstance(self.matrix, np.ndarray) and self.matrix.flags.c_contiguous
        matrix = self.matrix.take(columns, axis=1) if by_rows else self.matrix[:, columns]
        return Standardized(matrix, self.share, self.mean[columns], self.factor[columns])

    def weakened(self, factors: np.ndarray) -> Standardized:
        """With each column multiplied by a factor after it is standardised."""
        return replace(self, factor=self.factor * factors)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """X·B' (rows x outputs), for coefficients B of outputs x columns."""
        scaled = (coefficients * self.factor).T
        return self.matrix @ scaled - self.mean @ scaled

    def correlate(self, values: np.ndarray) -> np.ndarray:
        """The covariance of each output (values are rows x outputs) with each column."""
        weighted = (values - self.share @ values).T * self.share
        return np.ascontiguousarray(weighted @ self.matrix * self.factor)

    def gram(self, curvature: np.ndarray | None = None, first: int = 0) -> np.ndarray:
        """X'WX from its ``first`` row on. W holds the shares, times any ``curvature`` for a row."""
        weights = self.share if curvature is None else self.share * curvature
        dense = isinstance(self.matrix, np.ndarray)

        def multiply(span: slice) -> np.ndarray:
            rooted = self.matrix[span] * np.sqrt(weights[span])[:, np.newaxis]
            rooted = rooted if dense else rooted.tocsc()
            return _dense(rooted[:, first:].T @ rooted)

        products = _sum_over(multiply, len(weights), self.width) if dense else multiply(slice(None))
        # Centring after the product keeps a sparse matrix sparse, and saves a dense one a pass.
        half = weights @ self.matrix - weights.sum() / 2 * self.mean
        products -= np.array([half, self.mean])[:, first:].T @ np.array([self.mean, half])
        products *= self.factor
        products *= self.factor[first:, np.newaxis]
        return products

    def row_gram(self) -> np.ndarray:
        """√W·X·X'·√W, which has the eigenvalues of `gram` and is smaller for a wide table."""

        def multiply(span: slice) -> np.ndarray:
            scaled = self.matrix[:, span] * self.factor[span]
            return _dense(scaled @ scaled.T)

        center = self.mean * self.factor
        shift = self.matrix @ (center * self.factor) - center @ center / 2
        products = _sum_over(multiply, self.width, len(self.share)) - shift - shift[:, np.newaxis]
        return products * np.outer(np.sqrt(self.share), np.sqrt(self.share))

    def row_squares(self) -> np.ndarray:
        """Each row's sum of squares."""
        gain = self.factor**2
        shift = self.mean**2 @ gain - 2 * (self.matrix @ (self.mean * gain))
        if isinstance(self.matrix, np.ndarray):
            return np.einsum("ij,ij,j->i", self.matrix, self.matrix, gain) + shift
        return self.matrix.power(2) @ gain + shift


def _dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray(order="C")


def _sum_over(multiply: Callable[[slice], np.ndarray], count: int, width: int) -> np.ndarray:
    """The sum of products over pieces of ``count`` lines, each of which is ``width`` long."""
    spans = pieces(count, width, fewest=8 * width)
    if len(spans) == 1:
        return multiply(spans[0])
    with native_threads(1):
        return functools.reduce(operator.iadd, parallel.run(multiply, spans, local=True))
