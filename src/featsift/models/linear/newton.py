"""A generalised linear model with a ridge penalty, for any kind of target."""

from __future__ import annotations

import numpy as np

from featsift import parallel
from featsift.models.linear.gram import Rows
from featsift.models.linear.inverse import Dual, Inverse, Primal
from featsift.tasks import Task

LARGEST_INVERSE = 1000
MOST_DUAL_CELLS = 50_000_000
MOST_STEPS = 500


class Newton:
    """Minimises the rows' mean loss plus ½·penalty·‖B‖², from wherever it last stopped.

    The steps are conjugate gradients, preconditioned by one inverse Hessian that all outputs share.
    While they are slow it is renewed, after 1, 2, 4, ... of them, so the first are Newton's own.
    """

    def __init__(self, X: Rows, task: Task, penalty: float) -> None:
        self.X, self.task, self.penalty, self.weights = X, task, penalty, X.share * len(X.share)
        self.intercept = np.array(task.baseline(self.weights))
        self.coefficients = np.zeros((task.outputs, X.width))
        self.free = np.ones(X.width, bool)
        self.inverse: Inverse | None = None

    def drop(self, places: np.ndarray) -> None:
        self.coefficients[:, places], self.free[places] = 0, False
        if self.inverse:
            self.inverse.drop(places)

    def converge(self, tolerance: float) -> None:
        """Step until the mean loss is within about this of its least."""
        X, B, share = self.X, self.coefficients, self.X.share
        raw = X.times(B) + self.intercept
        residual, curvature = self._gradients(raw)
        last, direction, previous = np.inf, 0 * B, 0 * B
        lift = np.zeros(len(B))
        for step in range(MOST_STEPS):
            parallel.checkpoint()
            gradient, surplus = X.correlate(residual) - self.penalty * B, share @ residual
            if self.inverse:
                move, rise, gain = self._newton_step(gradient, surplus)
                if gain <= tolerance:
                    break
            if not self.inverse or (gain > last / 10 and not step & (step - 1)):
                self._renew(curvature)
                (move, rise, gain), last = self._newton_step(gradient, surplus), np.inf
            carry = max(0.0, (gain - np.vdot(previous, move)) / last)  # Polak and Ribière's
            direction, lift = move + carry * direction, rise + carry * lift
            slope = np.vdot(gradient, direction) + surplus @ lift
            last, previous = gain, gradient
            if not gain > 0:
                break
            change = X.times(direction) + lift
            bend = share @ (curvature * change**2).sum(axis=1)
            length = slope / (bend + self.penalty * np.vdot(direction, direction))
            for _ in range(30):  # back off until the step does not overshoot by much
                residual, curvature = self._gradients(raw + length * change)
                after = share @ (residual * change).sum(axis=1)
                after -= self.penalty * np.vdot(B + length * direction, direction)
                if after / slope > -0.3:
                    break
                length *= max(0.1, slope / (slope - after))
            raw += length * change
            B += length * direction
            self.intercept += length * lift

    def _gradients(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's residual and curvature, before weighting."""
        residual, curvature = self.task.gradients(raw, self.weights)
        return residual / self.weights[:, np.newaxis], curvature / self.weights[:, np.newaxis]

    def _renew(self, curvature: np.ndarray) -> None:
        X, self.bends = self.X, self.X.share @ curvature + 1e-12
        weighted = Rows.of(X.parts, X.targets, X.share * (curvature.mean(axis=1) + 1e-12))
        weighted = weighted.framed(weighted.mean, X.factor * self.free)
        self.shift = (weighted.mean - X.centre) * X.factor
        n, penalty = len(X.share), self.penalty / weighted.weight
        if X.width <= min(2 * n, LARGEST_INVERSE):
            self.inverse = Primal(weighted, penalty)
        elif n <= LARGEST_INVERSE and n * X.width <= MOST_DUAL_CELLS:
            self.inverse = Dual(weighted, penalty)
        else:
            self.inverse = Inverse(weighted, penalty)

    def _newton_step(
        self, gradient: np.ndarray, surplus: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The step in the coefficients and in the intercept, and the slope along it."""
        assert self.inverse
        move = self.inverse.solve(gradient - np.outer(surplus, self.shift)) * self.free
        move /= self.bends[:, np.newaxis]
        rise = surplus / self.bends - move @ self.shift
        return move, rise, np.vdot(gradient, move) + surplus @ rise
