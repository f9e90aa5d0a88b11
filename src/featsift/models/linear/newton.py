"""A generalised linear model with a ridge penalty, for any kind of target."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from featsift import parallel
from featsift.models.linear.gram import Rows
from featsift.models.linear.inverse import Dual, Inverse, Primal
from featsift.tasks import Task

LARGEST_INVERSE = 1000
MOST_DUAL_CELLS = 50_000_000
MOST_STEPS = 500
NUDGED_ROWS = 4000


class Newton:
    """Minimises the rows' mean loss plus ½·penalty·‖B‖², from wherever it last stopped.

    The steps are conjugate gradients. Their preconditioner takes the Hessian to be a product of
    one over the places and one over the outputs, which for one output it is. While the steps are
    slow it is renewed, after 1, 2, 4, ... of them, so the first ones are Newton's own.
    """

    def __init__(self, X: Rows, task: Task, penalty: float) -> None:
        self.X, self.share = replace(X, share=np.ones(len(X.share))), X.share
        self.task, self.penalty, self.steps = task, penalty, 0
        # About how many steps an inverse costs, which is many only for a sparse table.
        self.price = min(X.width, len(X.share)) ** 3 / (
            1000 * sum(part.size + 1 for part in X.parts)
        )
        self.bends: np.ndarray = np.empty((0, 0))
        self.intercept = np.array(task.baseline(X.share))
        self.coefficients, self.free = np.zeros((task.outputs, X.width)), np.ones(X.width, bool)

    def drop(self, places: np.ndarray) -> None:
        """Hold places at zero. An inverse that is held whole also moves the others to make up."""
        self.inverse.solution = self.coefficients
        self.inverse.drop(places)
        self.free[places] = False
        self.coefficients *= self.free

    def converge(self, tolerance: float) -> None:
        """Step until the mean loss is within about this of its least."""
        X, B = self.X, self.coefficients
        raw = X.times(B) + self.intercept
        residual, curvature = self.task.gradients(raw, self.share)
        last, direction, previous, lift = np.inf, 0 * B, 0 * B, np.zeros(len(B))
        for _ in range(MOST_STEPS):
            parallel.checkpoint()
            gradient, surplus = X.correlate(residual) - self.penalty * B, residual.sum(axis=0)
            if self.steps:
                move, rise, gain = self._newton_step(gradient, surplus)
            due = self.steps >= self.price and not self.steps & (self.steps - 1)
            if not self.steps or (due and gain > max(tolerance, last / 10)):
                self._renew(raw, curvature)
                (move, rise, gain), last = self._newton_step(gradient, surplus), np.inf
            self.steps += 1
            if not gain > tolerance:
                B += move
                self.intercept += rise
                return
            # Polak and Ribière's share of the last direction, unless it would undo half the gain.
            carry = max(0.0, (gain - np.vdot(previous, move)) / last)
            carry *= gain + 2 * carry * (np.vdot(gradient, direction) + surplus @ lift) > 0
            direction, lift = move + carry * direction, rise + carry * lift
            slope = np.vdot(gradient, direction) + surplus @ lift
            last, previous, change, length = gain, gradient, X.times(direction) + lift, 1.0
            short, far = 0.0, np.inf
            for _ in range(30):  # until the slope along the step has all but gone
                residual, curvature = self.task.gradients(
                    moved := raw + length * change, self.share
                )
                after = np.vdot(residual.T, change.T)
                after -= self.penalty * np.vdot(B + length * direction, direction)
                if abs(after) <= 0.5 * abs(slope):
                    break
                short, far = (length, far) if after > 0 else (short, length)
                length *= np.clip(slope / (slope - after), 0.1, 3)
                if far < np.inf and not short < length < far:  # or the lengths could take turns
                    length = (short + far) / 2
            else:
                return
            raw, self.intercept = moved, self.intercept + length * lift
            B += length * direction

    def _renew(self, raw: np.ndarray, curvature: np.ndarray) -> None:
        X, weights = self.X, curvature.mean(axis=1) + 1e-12 * self.share
        weighted = Rows.of(X.parts, X.targets, weights)
        weighted = weighted.framed(weighted.mean, X.factor * self.free)
        self.shift = (weighted.mean - X.centre) * X.factor
        n, penalty = len(weights), self.penalty / weighted.weight
        if X.width <= min(2 * n, LARGEST_INVERSE):
            self.inverse: Inverse = Primal(weighted, penalty)
        elif n <= LARGEST_INVERSE and n * X.width <= MOST_DUAL_CELLS:
            self.inverse = Dual(weighted, penalty)
        else:
            self.inverse = Inverse(weighted, penalty)
        if len(self.intercept) == 1 or not len(self.bends):
            self.bends = np.diag(curvature.sum(axis=0) + 1e-12)
        elif self.steps >= 4:  # classes pull on each other, which the curvature leaves out
            rows = np.arange(0, n, -(-n // NUDGED_ROWS))
            task, share = self.task.take(rows), self.share[rows] / self.share[rows].sum()
            nudges = 1e-3 * np.eye(len(self.bends) + 1, len(self.bends), -1)
            sums = np.array([task.gradients(raw[rows] + k, share)[0].sum(axis=0) for k in nudges])
            bends = (sums[0] - sums[1:]) / 1e-3
            self.bends = (bends + bends.T) / 2 + np.diag(
                0.01 * curvature.sum(axis=0) + self.penalty
            )
        self.unbend = np.linalg.inv(self.bends)

    def _newton_step(
        self, gradient: np.ndarray, surplus: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The step in the coefficients and in the intercept, and the slope along it."""
        move = (
            self.unbend @ self.inverse.solve(gradient - np.outer(surplus, self.shift)) * self.free
        )
        rise = self.unbend @ surplus - move @ self.shift
        return move, rise, np.vdot(gradient, move) + surplus @ rise
