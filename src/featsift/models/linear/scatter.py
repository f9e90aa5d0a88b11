"""All that least squares needs to know about a set of rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scatter:
    """The total weight, the means and the centred cross-products of [X Y]."""

    weight: float
    mean: np.ndarray
    products: np.ndarray

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        Y: np.ndarray,
        weights: np.ndarray | None,
        rows: np.ndarray | None = None,
    ) -> Scatter:
        """The scatter of these rows, or of all."""
        columns = side_by_side(X, Y, rows)
        if weights is None:
            weight, mean = float(columns.shape[1]), columns.mean(axis=1)
            columns -= mean[:, np.newaxis]
        else:
            weights = weights if rows is None else weights[rows]
            weight, mean = float(weights.sum()), columns @ weights / weights.sum()
            columns -= mean[:, np.newaxis]
            columns *= np.sqrt(weights)
        return cls(weight, mean, columns @ columns.T)

    @classmethod
    def merge(cls, parts: Sequence[Scatter]) -> Scatter:
        """The scatter of several sets of rows together. Nothing is subtracted, so none cancels."""
        weight = sum(part.weight for part in parts)
        mean = np.sum([part.mean * (part.weight / weight) for part in parts], axis=0)
        offsets = np.array([(part.mean - mean) * np.sqrt(part.weight) for part in parts])
        products = offsets.T @ offsets
        for part in parts:
            products += part.products
        return cls(weight, mean, products)

    def about(self, center: np.ndarray) -> np.ndarray:
        """The cross-products with ``center`` subtracted instead of the means."""
        offset = self.mean - center
        return self.products + np.outer(self.weight * offset, offset)

    def as_rows(self) -> np.ndarray:
        """A few made-up rows that, sharing the weight equally, have this same scatter."""
        covariances = self.products / self.weight
        try:
            root = np.linalg.cholesky(covariances)
        except np.linalg.LinAlgError:  # some column depends on the others
            variances, axes = np.linalg.eigh(covariances)
            root = axes * np.sqrt(np.maximum(variances, 0))
        reach = root.T * np.sqrt(len(root))
        return self.mean + np.concatenate([reach, -reach])


def side_by_side(X: np.ndarray, Y: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """A fresh [X Y] of these rows, as columns x rows."""
    Y, width = Y.reshape(len(Y), -1), X.shape[1]
    columns = np.empty((width + Y.shape[1], len(X) if rows is None else len(rows)))
    if rows is None:
        columns[:width], columns[width:] = X.T, Y.T
    else:
        columns[width:] = Y[rows].T
        X.T.take(rows, axis=1, out=columns[:width], mode="wrap")  # "raise" would buffer
    return columns
