"""The inverse of X'X + penalty·I for a table of any shape, from which places can be dropped."""

from __future__ import annotations

from typing import Any

import numpy as np

from featsift.lazy import lazy
from featsift.models.linear.gram import Gram, Rows


def invert(matrices: np.ndarray, magnitude: np.ndarray) -> tuple[np.ndarray, Any]:
    """The inverse of each matrix A, and Σ magnitudeᵢ·A⁻¹ᵢᵢ, by which it inflates rounding error."""
    unit = 1 / np.sqrt(np.where(magnitude > 0, magnitude, np.nan))
    scale = unit[..., np.newaxis] * unit[..., np.newaxis, :]
    try:
        # The last term keeps one singular system from failing a whole batch.
        inverse = np.linalg.inv(matrices * scale + 1e-15 * np.eye(unit.shape[-1]))
    except np.linalg.LinAlgError:
        inverse = np.full(matrices.shape, np.nan)
    inflation = np.abs(inverse.diagonal(0, -2, -1)).sum(axis=-1)
    # Rounding leaves the inverse a little asymmetric, which updates of it would amplify.
    return (inverse + inverse.swapaxes(-1, -2)) * (scale / 2), inflation


class Inverse:
    """The inverse of the diagonal alone, which is all that a table both long and wide can afford.

    Places that are no longer ``free`` are held at zero.
    """

    solution: np.ndarray
    """The ridge coefficients, where the inverse is exact."""
    inflation: float

    def __init__(self, gram: Gram, penalty: float) -> None:
        self.gram, self.penalty, self.free = gram, penalty, np.ones(gram.width, bool)

    def drop(self, places: np.ndarray) -> None:
        self.free[places] = False

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        """The inverse times each row."""
        return vectors * self.diagonal * self.free

    @lazy
    def diagonal(self) -> np.ndarray:
        """The diagonal, as it is before any place is dropped."""
        return 1 / (self.gram.diagonal[: self.gram.width] + self.penalty)

    def undo(self, places: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Solve with these places' block on that diagonal, for places x outputs."""
        return vectors / self.diagonal[places, np.newaxis]


class Primal(Inverse):
    """The inverse B itself. Dropping place j turns it into B − BⱼBⱼ'/Bⱼⱼ.

    These terms are kept as factors and never subtracted, so a removal reads one column of B.
    """

    def __init__(self, gram: Gram, penalty: float) -> None:
        super().__init__(gram, penalty)
        X = slice(gram.width)
        system = gram.products[X, X] + penalty * np.eye(gram.width)
        self.matrix, self.inflation = invert(system, gram.magnitude[X] + penalty)
        self.solution = gram.products[gram.width :, X] @ self.matrix
        self.factors, self.count = np.empty_like(system), 0

    def drop(self, places: np.ndarray) -> None:
        super().drop(places)
        for j in places.tolist():
            factors = self.factors[: self.count]
            direction = self.matrix[j] - factors[:, j] @ factors
            self.solution -= self.solution[:, j : j + 1] * (direction / direction[j])
            self.factors[self.count] = direction / np.sqrt(direction[j])
            self.count += 1

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        factors, vectors = self.factors[: self.count], vectors * self.free
        return (vectors @ self.matrix - (vectors @ factors.T) @ factors) * self.free

    @lazy
    def diagonal(self) -> np.ndarray:
        return self.matrix.diagonal()

    def undo(self, places: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.matrix[places][:, places], vectors)


class Dual(Inverse):
    """With fewer rows than places, (I − X'K⁻¹X)/penalty for the small K = XX' + penalty·I."""

    gram: Rows

    def __init__(self, gram: Rows, penalty: float) -> None:
        super().__init__(gram, penalty)
        root = np.sqrt(gram.share)
        self.system = gram.row_products() + penalty * np.eye(len(root))
        if np.array_equal(gram.centre, gram.mean):  # no column points this way, so it only rounds
            self.system += np.outer(root, root * self.system.diagonal().mean())
        self.magnitude = self.system.diagonal().copy()
        self.unweighted = np.outer(1 / np.where(root > 0, root, np.inf), root)
        self._settle(invert(self.system, self.magnitude)[0])

    def _settle(self, inverse: np.ndarray) -> None:
        self.inverse, self.smoother = inverse, inverse * self.unweighted
        self.inflation = np.abs(inverse.diagonal()) @ self.magnitude
        self.solution = self.gram.correlate(self.smoother @ self.gram.y) * self.free

    def drop(self, places: np.ndarray) -> None:
        """One place is a rank-one update, unless its leverage would magnify the rounding error."""
        super().drop(places)
        part = self.gram.take(places)
        if len(places) > 1:
            self.system -= part.row_products()
        else:
            values = part.times(np.ones((1, 1)))[:, 0] * np.sqrt(part.share)
            self.system -= np.outer(values, values)
            if (leverage := values @ (pulled := self.inverse @ values)) < 0.5:
                pulled /= np.sqrt(1 - leverage)
                return self._settle(self.inverse + np.outer(pulled, pulled))
        return self._settle(invert(self.system, self.magnitude)[0])

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        explained = self.gram.correlate(self.smoother @ self.gram.times(vectors * self.free))
        return (vectors - explained) * self.free / self.penalty

    @lazy
    def diagonal(self) -> np.ndarray:
        weighted = self.gram.correlate(np.eye(len(self.system)))
        spread = self.gram.correlate(self.smoother / np.maximum(self.gram.share, 1e-300))
        return (1 - np.einsum("ij,ij->j", weighted, spread)) / self.penalty

    def undo(self, places: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        part, identity = self.gram.take(places), np.eye(len(places))
        block = identity - part.correlate(self.smoother @ part.times(identity))
        return self.penalty * np.linalg.solve(block, vectors)
