"""Lasso paths. A wide table's is solved on a working set of places, and checked against all."""

from __future__ import annotations

from typing import Any

import numpy as np

from featsift import parallel
from featsift.kernels.lasso import descend, weigh_pulls
from featsift.models.linear.gram import Gram
from featsift.models.linear.sample import Sample

CELLS_PER_CHECK = 4_000_000
# A place whose gradient is this near the penalty joins the working set with those that exceed it.
NEARLY = 0.9
# The working set has room for this many newcomers, and one more for each place in use.
ROOM = 128
MOST_SLIDES = 100


class LassoPath:
    """Least squares with a lasso penalty, at falling penalties, each starting from the last.

    A place enters for all outputs at once, and the ``fixed`` ones bear no penalty. ``top`` is the
    least penalty that leaves all others out. No solution with ``most`` of them is gone past.
    Gradients are right to ``precision`` times the penalty.

    Only the places that a solution has ``used`` stay in the working set when it is renewed, or
    correlated columns would swell it.
    """

    def __init__(
        self, gram: Gram | Sample, most: int, fixed: np.ndarray, precision: float = 1e-3
    ) -> None:
        self.gram: Any = gram
        self.fixed, self.used, self.most, self.full = fixed, fixed.copy(), most, False
        self.precision = precision
        self.working = self.queue = np.flatnonzero(fixed)
        self.coefficients, pull = gram.links[:, :0], gram.links
        if count := len(self.working):
            self.part = part = gram.take(self.working)
            products = part.products[:count]
            self.coefficients = np.linalg.lstsq(products[:, :count], products[:, count:])[0].T
            pull = self._gradients(self.coefficients) * ~fixed
        pull = np.linalg.norm(pull, axis=0)
        self.top = float(pull.max())
        self._renew(pull, gram.width if type(gram) is Gram else ROOM + min(most, ROOM))

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The working places, and their solutions: penalties x outputs x those places.

        There are fewer solutions than penalties if the path becomes ``full``.
        """
        gram, path = self.gram, np.empty((0, *self.coefficients.shape))
        batch = max(1, CELLS_PER_CHECK // gram.links.size)
        while len(path) < len(penalties) and not self.full:
            parallel.checkpoint()
            ahead, before = penalties[len(path) : len(path) + batch], self.working
            solutions, self.full = self._solve(ahead)
            right, entered = len(solutions), solutions.any(axis=(0, 1)) & ~self.used[before]
            if len(before) < gram.width:
                fitted, pull = gram.covary(self.part, before, solutions), np.zeros(gram.width)
                right = weigh_pulls(gram.links, fitted, (1 + self.precision) * ahead, before, pull)
            # A round that gets nowhere keeps all its places, so that they cannot take turns.
            self.used[before[entered] if right or entered.any() else before] = True
            path = np.concatenate([path, solutions[:right]])
            self.coefficients = solutions[min(right, len(solutions) - 1)]
            if right < len(solutions):
                pull[self.used] = 0
                room = ROOM + int(self.used.sum())
                self._renew(pull, min(int((pull > NEARLY).sum()), room))
                path, self.full = self._moved(path, before), False
        return self.working, path

    def polish(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Every place's solution and gradient, precise enough to tell near twins apart."""
        self.precision, self.most, self.full = 1e-6, self.gram.width + 1, False
        working, path = self.advance(np.array([penalty]))
        coefficients = np.zeros(self.gram.links.shape)
        coefficients[:, working] = path[0]
        return coefficients, self._gradients(path[0])

    def _renew(self, pull: np.ndarray, count: int) -> None:
        """Add the places with the most pull. They queue by it, so the strongest is served first."""
        before, staying = self.working, self.queue[self.used[self.queue]]
        pull[staying], count = -1, min(count, len(pull) - len(staying))
        joining = np.flatnonzero(pull >= np.partition(pull, -count)[-count])
        joining = joining[np.argsort(-pull[joining].astype(np.float32), kind="stable")[:count]]
        self.queue = np.concatenate([staying, joining])
        self.working = np.sort(self.queue)
        self.coefficients = self._moved(self.coefficients, before)
        self.part = self.gram.take(self.working)

    def _moved(self, solutions: np.ndarray, before: np.ndarray) -> np.ndarray:
        """Solutions on an earlier working set, as those on this one."""
        moved, kept = np.zeros((*solutions.shape[:-1], len(self.working))), self.used[before]
        moved[..., self.working.searchsorted(before[kept])] = solutions[..., kept]
        return moved

    def _gradients(self, solution: np.ndarray) -> np.ndarray:
        return self.gram.links - self.gram.covary(self.part, self.working, solution)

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
        lengths = np.linalg.norm(B, axis=0)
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
