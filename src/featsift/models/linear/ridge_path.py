"""Ridge regression at many penalties, for a table of any shape."""

import numpy as np

from featsift import parallel
from featsift.models.linear.standardized import Standardized

LARGEST_DECOMPOSITION = 2000
MOST_ITERATIONS = 500
# Below this share of the largest, an eigenvalue of a Gram matrix is rounding error.
LEAST_EIGENVALUE = 1e-13


class RidgePath:
    """Solves (X'WX + penalty·I)·B' = X'W·targets. A penalty of 0 gives the shortest solution.

    The smaller of the two Gram matrices is decomposed once. Where both are large, conjugate
    gradients need neither.
    """

    def __init__(self, X: Standardized, targets: np.ndarray) -> None:
        self.X, self.covariances = X, X.correlate(targets)
        self.wide = len(targets) < X.width
        self.eigenvalues: np.ndarray | None = None
        self.latest = np.zeros_like(self.covariances)
        if min(X.matrix.shape) > LARGEST_DECOMPOSITION:
            return
        eigenvalues, axes = np.linalg.eigh(X.row_gram() if self.wide else X.gram())
        real = eigenvalues > LEAST_EIGENVALUE * max(eigenvalues[-1], 1)
        self.eigenvalues, self.axes = eigenvalues[real], axes[:, real]
        if self.wide:
            root = np.sqrt(X.share)[:, np.newaxis]
            self.loadings = (root * (targets - X.share @ targets)).T @ self.axes
            self.axes /= np.where(root > 0, root, np.inf)
        else:
            self.loadings = self.covariances @ self.axes

    def advance(self, penalties: np.ndarray) -> tuple[slice, np.ndarray]:
        """All the columns, and their solutions: penalties x outputs x columns."""
        columns = slice(None)
        if self.eigenvalues is None:
            return columns, np.array([self._iterate(penalty) for penalty in penalties])
        shrunk = self.loadings / (self.eigenvalues + penalties[:, np.newaxis, np.newaxis])
        solutions = np.concatenate(shrunk) @ self.axes.T
        if self.wide:
            solutions = self.X.correlate(solutions.T)
        return columns, solutions.reshape(len(penalties), -1, self.X.width)

    def solve(self, penalty: float) -> np.ndarray:
        """The coefficients at one penalty: outputs x columns."""
        return self.advance(np.array([penalty]))[1][0]

    def left_out_errors(self, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """Rows x penalties: each row's squared error were it left out, times its share.

        That error is the residual over 1 − leverage, so one decomposition serves every row.
        """
        assert self.eigenvalues is not None
        share, root = self.X.share, np.sqrt(self.X.share)[:, np.newaxis]
        basis = root * (
            self.axes if self.wide else self.X.times((self.axes / np.sqrt(self.eigenvalues)).T)
        )
        y = root * (targets - share @ targets)
        kept = self.eigenvalues[:, np.newaxis] / np.add.outer(self.eigenvalues, penalties)
        shrunk = kept[..., np.newaxis] * (basis.T @ y)[:, np.newaxis]
        residuals = y[:, np.newaxis] - np.tensordot(basis, shrunk, 1)
        leverage = share[:, np.newaxis] + np.square(basis) @ kept
        return np.square(residuals).mean(axis=2) / np.square(1 - leverage)

    def gram_norm(self, rng: np.random.Generator) -> float:
        """The sum of squares of X'WX, by Hutchinson's estimate if that was too large to form."""
        if self.eigenvalues is not None:
            return float(self.eigenvalues @ self.eigenvalues)
        probes = rng.choice([-1.0, 1.0], (64, self.X.width))
        return float(np.square(self.X.correlate(self.X.times(probes))).sum() / len(probes))

    def _iterate(self, penalty: float) -> np.ndarray:
        def apply(vectors: np.ndarray) -> np.ndarray:
            return self.X.correlate(self.X.times(vectors)) + penalty * vectors

        def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return np.einsum("kj,kj->k", left, right)[:, np.newaxis] + np.finfo(float).tiny

        solution, goal = self.latest, 1e-12 * dot(self.covariances, self.covariances).max()
        direction = residual = self.covariances - apply(solution)
        size = dot(residual, residual)
        for _ in range(MOST_ITERATIONS):
            if size.max() <= max(goal, 1e-30):
                break
            parallel.checkpoint()
            image = apply(direction)
            length = size / dot(direction, image)
            solution, residual = solution + length * direction, residual - length * image
            size, previous = dot(residual, residual), size
            direction = residual + size / previous * direction
        self.latest = solution
        return solution
