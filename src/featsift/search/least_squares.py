"""Recognising ridge and least squares, whose refits a search can work out from a Gram matrix.

Each shortcut comes with a bound on its rounding error. Where that leaves the choice in doubt, the
search fits the estimator itself, so the result is the estimator's own.
"""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset

METRICS = (None, "r2", "neg_mean_squared_error", "neg_root_mean_squared_error")
ROUNDING = 20 * np.finfo(float).eps
MOST_INFLATION = 1e10


@dataclass(frozen=True)
class LeastSquares:
    """The model. Plain least squares ignores singular values below ``cutoff`` times the largest."""

    penalty: float
    intercept: bool
    cutoff: float

    @classmethod
    def of(cls, estimator: Any, data: Dataset, scoring: Any) -> LeastSquares | None:
        """The model that the estimator solves exactly, if it and the metric have a shortcut."""
        from sklearn.linear_model import LinearRegression, Ridge

        if type(estimator) not in (Ridge, LinearRegression) or estimator.positive:
            return None
        if data.is_sparse or scoring not in METRICS or not data.target.numeric:
            return None
        if type(estimator) is LinearRegression:
            return cls(0.0, estimator.fit_intercept, estimator.tol)
        alpha, direct = estimator.alpha, estimator.solver in ("auto", "cholesky", "svd")
        if direct and isinstance(alpha, numbers.Real) and float(alpha) >= 0:
            return cls(float(alpha), estimator.fit_intercept, 0.0)
        return None

    def error(self, inflation: Any, condition: Any) -> np.ndarray:
        """The relative error of a solution, or NaN if it cannot be vouched for.

        For the system A, ``inflation`` is Σ Aᵢᵢ·A⁻¹ᵢᵢ and ``condition`` is tr A · tr A⁻¹.
        """
        sound = (inflation > 0) & (inflation < MOST_INFLATION) & (condition * self.cutoff**2 < 0.5)
        return np.where(sound, ROUNDING * inflation, np.nan)

    def invert(self, products: np.ndarray) -> tuple[np.ndarray, Any, Any]:
        """The inverse of each X'X + penalty·I, with its inflation and condition."""
        identity = np.eye(products.shape[-1])
        diagonal = np.diagonal(products, axis1=-2, axis2=-1) + self.penalty
        unit = 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.nan))
        scale = unit[..., np.newaxis] * unit[..., np.newaxis, :]
        try:
            # The last term keeps one singular system from failing a whole batch.
            inverse = np.linalg.inv((products + self.penalty * identity) * scale + 1e-15 * identity)
        except np.linalg.LinAlgError:
            inverse = np.full(products.shape, np.nan)
        # Rounding leaves the inverse a little asymmetric, which updates of it would amplify.
        inverse = (inverse + np.swapaxes(inverse, -1, -2)) * (scale / 2)
        reach = np.abs(np.diagonal(inverse, axis1=-2, axis2=-1))
        return inverse, (reach * diagonal).sum(-1), reach.sum(-1) * diagonal.sum(-1)


@dataclass(frozen=True)
class Metric:
    """One of METRICS on some rows, as a function of their sum of squared errors."""

    name: str | None
    weight: float
    squares: float

    @classmethod
    def of(cls, name: str | None, y: np.ndarray, weights: np.ndarray | None) -> Metric:
        weight = float(len(y) if weights is None else weights.sum())
        variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return cls(name, weight, weight * variance if np.ptp(y) else np.nan)

    def __call__(self, errors: Any) -> Any:
        """The score. R² is NaN for a constant target, which leaves that case to the scorer."""
        if self.name in (None, "r2"):
            return 1 - errors / self.squares
        mean = np.maximum(errors, 0) / self.weight
        return -mean if self.name == "neg_mean_squared_error" else -np.sqrt(mean)
