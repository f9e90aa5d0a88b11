"""Lasso paths. A wide table's is solved on a working set of places, and checked against all."""

from __future__ import annotations

import numpy as np

from featsift import parallel
from featsift.kernels.lasso import descend
from featsift.models.linear.gram import Gram, Rows

CELLS_PER_CHECK = 4_000_000
# A place whose gradient is this near the penalty joins the working set with those that exceed it.
NEARLY = 0.95
MOST_SLIDES = 100
FIRST_PLACES = 200


class LassoPath:
    """Least squares with a lasso penalty, at falling penalties, each starting from the last.

    A place enters for all outputs at once, and the ``fixed`` ones bear no penalty. ``top`` is the
    least penalty that leaves all others out. No solution with ``most`` of them is gone past.
    Gradients are right to ``precision`` times the penalty.
    """

    def __init__(self, gram: Gram, most: int, fixed: np.ndarray, precision: float = 1e-3) -> None:
        self.gram, self.fixed, self.most, self.full = gram, fixed, most, False
        self.precision = precision
        self.working = self.queue = np.flatnonzero(fixed)
        self.coefficients, pull = gram.links[:, :0], gram.links
        if count := len(self.working):
            self.part = part = gram.take(self.working)
            self.coefficients = np.linalg.lstsq(part.products[:count, :count], part.links.T)[0].T
            pull = self._pull(self.coefficients) * ~fixed
        pull = _lengths(pull)
        self.top = float(pull.max())
        self._admit(
            pull, min(3 * most + 16, FIRST_PLACES) if isinstance(gram, Rows) else gram.width
        )

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The working places, and their solutions: penalties x outputs x those places.

        There are fewer solutions than penalties if the path becomes ``full``.
        """
        path = np.empty((0, *self.coefficients.shape))
        batch = max(1, CELLS_PER_CHECK // self.gram.links.size)
        while len(path) < len(penalties) and not self.full:
            parallel.checkpoint()
            ahead = np.array(penalties[len(path) : len(path) + batch])
            solutions, self.full = self._solve(ahead)
            right = len(solutions)
            if len(self.working) < self.gram.width:
                pull = _lengths(self._pull(solutions))
                pull[:, self.working] = 0
                wrong = pull.max(axis=1) > (1 + self.precision) * ahead[:right]
                right = int(np.append(wrong, True).argmax())
            path = np.concatenate([path, solutions[:right]])
            self.coefficients = solutions[min(right, len(solutions) - 1)]
            if right < len(solutions):
                pull = (pull[right:] / ahead[right : len(pull), np.newaxis]).max(axis=0)
                before, room = self.working, max(64, len(self.working))
                self._admit(pull, min(int((pull > NEARLY).sum()), room))
                path, self.full = self._widened(path, before), False
        return self.working, path

    def polish(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Every place's solution and gradient, precise enough to tell near twins apart."""
        self.precision, self.most, self.full = 1e-6, self.gram.width + 1, False
        working, path = self.advance(np.array([penalty]))
        coefficients = np.zeros(self.gram.links.shape)
        coefficients[:, working] = path[0]
        return coefficients, self._pull(path[0])

    def _admit(self, pull: np.ndarray, count: int) -> None:
        """Add the places with the most pull. They queue by it, so the strongest is served first."""
        pull[self.working], count = -1, min(count, len(pull) - len(self.working))
        joining = np.flatnonzero(pull >= np.partition(pull, -count)[-count])
        joining = joining[np.argsort(-pull[joining].astype(np.float32), kind="stable")[:count]]
        self.queue, before = np.concatenate([self.queue, joining]), self.working
        self.working = np.sort(self.queue)
        self.coefficients = self._widened(self.coefficients, before)
        self.part = self.gram.take(self.working)

    def _widened(self, solutions: np.ndarray, places: np.ndarray) -> np.ndarray:
        wide = np.zeros((*solutions.shape[:-1], len(self.working)))
        wide[..., np.searchsorted(self.working, places)] = solutions
        return wide

    def _pull(self, solutions: np.ndarray) -> np.ndarray:
        fitted = self.gram.covary(self.part, self.working, solutions)
        return np.subtract(self.gram.links, fitted, out=fitted)

    def _solve(self, penalties: np.ndarray) -> tuple[np.ndarray, bool]:
        """The solutions on the working set, and whether the last has ``most`` places."""
        B, products, width = self.coefficients.copy(), self.part.products, self.part.width
        gradient = products[width:, :width] - B @ products[:width, :width]
        queue, charges = np.searchsorted(self.working, self.queue), 1.0 - self.fixed[self.working]
        path, done, tries = np.empty((len(penalties), *B.shape)), 0, 0
        while done < len(penalties):
            rest = penalties[done:], self.precision, self.most, path[done:]
            solved, full = descend(products, gradient, B, queue, charges, *rest)
            done, tries = done + solved, 0 if solved else tries + 1
            if full:
                return path[:done], True
            if tries == MOST_SLIDES:
                path[done], done, tries = B, done + 1, 0
            elif done < len(penalties):
                parallel.checkpoint()
                self._slide(B, gradient, penalties[done] * charges)
        return path, False

    def _slide(self, B: np.ndarray, gradient: np.ndarray, penalties: np.ndarray) -> None:
        """Newton steps in the lengths of the places in use, along which descent crawls for twins.

        Each step goes on until a length reaches 0, and that place is left out of the next.
        """
        lengths = _lengths(B)
        while len(used := np.flatnonzero(lengths)):
            units, products = B[:, used] / lengths[used], self.part.products[used, : len(lengths)]
            hessian = products[:, used] * (units.T @ units) + 1e-12 * np.eye(len(used))
            step = np.linalg.solve(hessian, (gradient[:, used] * units).sum(0) - penalties[used])
            speed = -step / lengths[used]
            step /= max(1, speed.max())
            if speed.max() >= 1:
                step[speed.argmax()] = -lengths[used[speed.argmax()]]
            lengths[used] += step
            B[:, used] = units * lengths[used]
            gradient -= (units * step) @ products
            if not speed.max() >= 1:
                return


def _lengths(coefficients: np.ndarray) -> np.ndarray:
    """Each place's length over the outputs."""
    if coefficients.shape[-2] == 1:
        return np.abs(coefficients[..., 0, :])
    return np.linalg.norm(coefficients, axis=-2)
