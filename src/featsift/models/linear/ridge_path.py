"""Ridge regression at many penalties, for a table of any shape."""

import numpy as np

from featsift import parallel
from featsift.models.linear.gram import Gram, Rows
from featsift.models.linear.problem import WIDEST_FORMED

MOST_ITERATIONS = 500
# Below this share of the largest, an eigenvalue of a Gram matrix is rounding error.
LEAST_EIGENVALUE = 1e-13


class RidgePath:
    """Solves (X'X + penalty·I)·B' = X'Y. A penalty of 0 gives the shortest solution.

    The smaller of X'X and XX' is decomposed once. Where both are large, conjugate gradients need
    neither.
    """

    def __init__(self, gram: Gram) -> None:
        self.gram, self.everything = gram, np.arange(gram.width)
        self.eigenvalues: np.ndarray | None = None
        self.latest = np.zeros(gram.links.size)
        if not isinstance(gram, Rows):
            self._decompose(gram.products[: gram.width, : gram.width], gram.links)
        elif len(gram.share) <= WIDEST_FORMED:
            self._decompose(gram.row_products(), gram.y.T * np.sqrt(gram.share))

    def _decompose(self, products: np.ndarray, links: np.ndarray) -> None:
        eigenvalues, axes = np.linalg.eigh(products)
        real = eigenvalues > LEAST_EIGENVALUE * max(eigenvalues[-1], 1)
        self.eigenvalues, self.axes = eigenvalues[real], axes[:, real]
        self.loadings = links @ self.axes

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All the places, and their solutions: penalties x outputs x places."""
        if self.eigenvalues is None:
            return self.everything, np.array([self._iterate(penalty) for penalty in penalties])
        shrunk = self.loadings / (self.eigenvalues + penalties[:, np.newaxis, np.newaxis])
        solutions, gram = np.concatenate(shrunk) @ self.axes.T, self.gram
        if isinstance(gram, Rows):
            solutions = gram.correlate((solutions / np.sqrt(np.where(gram.share, gram.share, 1))).T)
        return self.everything, solutions.reshape(len(penalties), -1, gram.width)

    def solve(self, penalty: float) -> np.ndarray:
        """The coefficients at one penalty."""
        return self.advance(np.array([penalty]))[1][0]

    def kept(self, penalties: np.ndarray) -> np.ndarray:
        """Axes x penalties: the share of the least-squares fit that is left along each axis."""
        assert self.eigenvalues is not None
        return self.eigenvalues[:, np.newaxis] / np.add.outer(self.eigenvalues, penalties)

    def left_out_errors(self, penalties: np.ndarray) -> np.ndarray:
        """Rows x penalties, for a wide table: each row's squared error were it left out, times
        its share. That error is the residual over 1 − leverage."""
        assert isinstance(self.gram, Rows)
        share, kept = self.gram.share[:, np.newaxis], self.kept(penalties)
        fitted = np.tensordot(self.axes, kept[..., np.newaxis] * self.loadings.T[:, np.newaxis], 1)
        residuals = (np.sqrt(share) * self.gram.y)[:, np.newaxis] - fitted
        return np.square(residuals).mean(axis=2) / np.square(1 - share - self.axes**2 @ kept)

    def _iterate(self, penalty: float) -> np.ndarray:
        from scipy.sparse.linalg import LinearOperator, cg

        gram, links = self.gram, self.gram.links
        assert isinstance(gram, Rows)

        def apply(flat: np.ndarray) -> np.ndarray:
            parallel.checkpoint()
            return gram.correlate(gram.times(flat.reshape(links.shape))).ravel() + penalty * flat

        system = LinearOperator((links.size, links.size), apply, dtype=float)
        self.latest = cg(system, links.ravel(), self.latest, rtol=1e-6, maxiter=MOST_ITERATIONS)[0]
        return self.latest.reshape(links.shape).copy()
