"""A sample of a dense table's rows, for work that reads each of many samples a few times."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from featsift.kernels.gram import standardize_rows
from featsift.lazy import lazy


@dataclass(frozen=True, eq=False)
class Sample:
    """The part of `Gram` that a lasso path needs, from a single-precision copy of the rows.

    They are centred, scaled and weighted as they are copied, so each product is one call to BLAS.
    """

    X: np.ndarray
    y: np.ndarray

    @classmethod
    def of(
        cls,
        table: np.ndarray,
        rows: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        emphasis: np.ndarray,
    ) -> Sample:
        """As `Gram.standardized`. The targets and weights are those of these rows."""
        share, X = weights / weights.sum(), np.empty((len(rows), table.shape[1]), np.float32)
        standardize_rows(table, rows, share, emphasis, X)
        y = (targets - share @ targets) * np.sqrt(share)[:, np.newaxis]
        return cls(X, y.astype(np.float32))

    @property
    def width(self) -> int:
        return self.X.shape[1]

    def take(self, places: np.ndarray) -> Sample:
        return Sample(self.X.take(places, axis=1), self.y)

    @lazy
    def products(self) -> np.ndarray:
        both = np.concatenate([self.X, self.y], axis=1)
        return (both.T @ both).astype(float)

    @lazy
    def links(self) -> np.ndarray:
        return (self.y.T @ self.X).astype(float)

    def covary(self, part: Sample, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        flat = coefficients.reshape(-1, part.width).astype(np.float32)
        return (flat @ part.X.T @ self.X).reshape(*coefficients.shape[:-1], -1)
