"""A dense or sparse matrix that acts as if standardised over some weighted rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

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
    def of(cls, matrix: Any, weights: np.ndarray | None = None) -> Standardized:
        """Standardise a `Design`'s standardised matrix again, for the rows that have weight."""
        n = matrix.shape[0]
        share = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        if not isinstance(matrix, np.ndarray):
            squares = share @ matrix.power(2)
        elif weights is None:
            squares = np.einsum("ij,ij->j", matrix, matrix) / n
        else:
            squares = np.einsum("i,ij,ij->j", share, matrix, matrix)
        mean = share @ matrix
        variance = squares - mean**2
        varies = variance > LEAST_VARIANCE * (1 + squares)
        return cls(matrix, share, mean, varies / np.sqrt(np.where(varies, variance, 1)))

    @property
    def width(self) -> int:
        return len(self.mean)

    def take(self, columns: np.ndarray) -> Standardized:
        matrix = self.matrix[:, columns]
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

    def gram(self, curvature: np.ndarray | None = None) -> np.ndarray:
        """X'WX, where W holds the shares, times a ``curvature`` for each row if given."""
        weights = self.share if curvature is None else self.share * curvature
        if isinstance(self.matrix, np.ndarray):
            rooted = self.matrix - self.mean
            rooted *= self.factor
            rooted *= np.sqrt(weights)[:, np.newaxis]
            return rooted.T @ rooted
        rooted = self.matrix * np.sqrt(weights)[:, np.newaxis]
        products = _dense(rooted.T @ rooted)
        shift = np.outer(weights @ self.matrix - weights.sum() / 2 * self.mean, self.mean)
        products -= shift + shift.T
        return np.ascontiguousarray(products * np.outer(self.factor, self.factor))

    def row_gram(self) -> np.ndarray:
        """√W·X·X'·√W, which has the eigenvalues of `gram` and is smaller for a wide table."""
        scaled, center = self.matrix * self.factor, self.mean * self.factor
        shift = scaled @ center - center @ center / 2
        products = _dense(scaled @ scaled.T) - shift - shift[:, np.newaxis]
        return products * np.outer(np.sqrt(self.share), np.sqrt(self.share))

    def row_squares(self) -> np.ndarray:
        """Each row's sum of squares."""
        gain = self.factor**2
        shift = self.mean**2 @ gain - 2 * (self.matrix @ (self.mean * gain))
        return (self.matrix * self.matrix) @ gain + shift


def _dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
