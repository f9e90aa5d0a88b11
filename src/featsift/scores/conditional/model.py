"""A sparse model of the target on the terms, fitted by the Task's gradients."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from featsift.kernels.stepwise import stepwise
from featsift.scores.conditional.parted import orthonormal, weighted_gram
from featsift.scores.conditional.terms import NOBODY, Shape, Terms
from featsift.scores.conditional.units import Units
from featsift.tasks import Task

CANDIDATES = 40
ROWS_A_TERM = 5
MOST_TERMS = 400
MOST_ROUNDS = 20
MOST_STEPS = 30
MOST_NEAR_MISSES = 100
PRIOR_PRECISION = 4.0
"""Of each slope, in raw score for one standard deviation of its term."""
LEAST_BAR = 3.0
UNCLIPPED = np.array([1.0, 0.98, 0.94, 0.86])
NOISE_FLOOR = 1e-12
KIN = len(Shape)
"""The family of the further terms of columns that are in the model. Each Shape is one too."""


@dataclass(frozen=True)
class Fit:
    """The ``active`` terms, forced ones first, and their ``slopes``, terms x outputs.

    ``residual`` is outputs x rows, and ``curvature`` each row's mean over the outputs. ``white``
    mixes the outputs into uncorrelated ones, whose variance in a row is about its curvature.
    """

    active: np.ndarray
    slopes: np.ndarray
    residual: np.ndarray
    curvature: np.ndarray
    white: np.ndarray


class Search:
    """Stepwise searches for a target's terms. A term enters if it beats the best of noise."""

    def __init__(self, terms: Terms, task: Task, weights: np.ndarray, units: list[Units]) -> None:
        self.terms, self.task, self.weights, self.units = terms, task, weights, units
        self.most = terms.forced + min((len(weights) - terms.forced) // ROWS_A_TERM, MOST_TERMS)
        self.likeness = [each.likeness(terms.values) for each in units]
        self.choices = np.bincount(terms.shape[terms.forced :], minlength=len(Shape)) + 1.0
        self.choices[Shape.STEP] = 10 * self.choices[Shape.LINE]
        self.choices[Shape.PRODUCT] = len(terms.factors) ** 2 / 2 + 1
        self.scale = np.sqrt(np.square(task.null_gradients(weights)[0]).sum(axis=0)) + 1e-150
        # Where many rows share a value, as with zeros, the rest are the signal and no outliers.
        self.clips = task.kind == "regression" and np.bincount(task.levels).max() <= max(
            len(weights) / 20, 1
        )
        self.known_white: np.ndarray | None = None
        if task.kind in ("classification", "survival"):
            # Their variance is their curvature. Estimating it would reward overfitting.
            self.known_white = self.start().white

    def start(self) -> Fit:
        """The model with the forced terms alone."""
        slopes = np.zeros((self.terms.forced, self.task.outputs))
        slopes[0] = self.task.baseline(self.weights)
        return self.fit(np.arange(self.terms.forced), slopes)

    def fit(self, active: np.ndarray, slopes: np.ndarray) -> Fit:
        """Newton's method from these slopes. A weak ridge keeps separable classes finite.

        Each test refits, mostly in one step, so setting up a `Newton` would add a quarter to it.
        """
        design = self.terms.values[active]
        ridge = np.where(active > 0, PRIOR_PRECISION, 1e-9)[:, np.newaxis]
        step, promised = np.zeros_like(slopes), 0.0
        for _ in range(MOST_STEPS):
            residual, curvature = self.task.gradients((slopes.T @ design).T, self.weights)
            pull = np.dot(design, residual) - ridge * slopes
            if np.vdot(pull, step) < -promised:  # it overshot by more than it gained
                step, promised = step / 2, promised / 2
                slopes = slopes - step
                continue
            if 0 < promised < 0.3:
                break
            bends = np.array([weighted_gram(design, h) for h in curvature.T]) + np.diag(ridge[:, 0])
            step = np.linalg.solve(bends, pull.T[..., np.newaxis])[..., 0].T
            promised = float(np.vdot(pull, step)) + 1e-300
            slopes = slopes + step
        if self.clips:
            residual = (_clipped(residual[:, 0] / self.weights) * self.weights)[:, np.newaxis]
        shared = curvature.mean(axis=1) + 1e-12 * curvature.mean()
        white = self.known_white
        if white is None:
            left = shared.sum() * (1 - len(active) / len(shared))
            white = self.whitener(residual.T) * np.sqrt(left)
        return Fit(active, slopes, residual.T, shared, white)

    def whitener(self, residual: np.ndarray) -> np.ndarray:
        """What turns residuals into orthonormal ones. Classes' sum to 0, and so lose an output."""
        scaled = residual / self.scale[:, np.newaxis]
        sizes, axes = np.linalg.eigh(scaled @ scaled.T)
        real = sizes >= 1e-9 * sizes[-1]
        return (axes[:, real] / np.sqrt(sizes[real] + NOISE_FLOOR)).T / self.scale

    def room(self, fit: Fit) -> np.ndarray:
        """Each term's variance beyond what the fit's terms span, roughly, times the curvature."""
        n = len(self.weights)
        spanned = self.terms.values @ orthonormal(self.terms.values[fit.active], 1 / n).T / n
        left = 1 - np.einsum("jk,jk->j", spanned, spanned)
        return np.maximum(left, 1e-3) * fit.curvature.sum()

    def gains(self, fit: Fit, room: np.ndarray) -> np.ndarray:
        """Roughly the χ² of adding each term."""
        return np.square(np.dot(self.terms.values, (fit.white @ fit.residual).T)).sum(axis=1) / room

    def crowding(self, variables: np.ndarray) -> np.ndarray | float:
        """For each term, how far dependent rows inflate its χ² against these variables."""
        factor: np.ndarray | float = 1.0
        for units, likeness in zip(self.units, self.likeness, strict=True):
            alike = units.likeness(variables).max()
            factor = np.maximum(factor, 1 + units.others * alike * likeness)
        return factor

    def bars(self, fit: Fit) -> np.ndarray:
        """The χ² that each term must reach: 2 + 2 log(choices / chosen), within its family.

        A bar that falls as terms are found suits sparse and dense targets alike.
        """
        terms, chosen = self.terms, fit.active[self.terms.forced :]
        main = (terms.shape != Shape.PRODUCT) & (terms.owners[0] != NOBODY)
        tally = np.bincount(terms.owners[0, chosen[main[chosen]]], minlength=terms.owners.max() + 2)
        others = tally[terms.owners[0]]
        others[chosen] -= 1
        family = np.where((terms.shape < Shape.STEP) & (others > 0), KIN, terms.shape)
        choices = np.append(self.choices, np.count_nonzero(family == KIN) + 1)
        taken = np.bincount(family[chosen], minlength=len(choices))
        bars = np.maximum(2 + 2 * np.log(choices / (taken + 1)), LEAST_BAR)[family]
        outputs = len(fit.white)
        return np.square(np.sqrt(bars) + np.sqrt(outputs) - 1) * self.crowding(fit.residual)

    def improve(
        self, fit: Fit, barred: np.ndarray | None = None, room: np.ndarray | None = None
    ) -> Fit:
        """Add and drop terms until none is worth it. ``barred`` terms leave and stay out."""
        if barred is not None:
            stay = ~barred[fit.active]
            if stay.all():
                return fit
            fit = self.fit(fit.active[stay], fit.slopes[stay])
        seen = {frozenset(fit.active.tolist())}
        for _ in range(MOST_ROUNDS):
            bars = self.bars(fit)
            merit = self.gains(fit, self.room(fit) if room is None else room) / bars
            merit[fit.active] = 0
            if barred is not None:
                merit[barred] = 0
            pool = np.append(fit.active, largest(merit, CANDIDATES + len(fit.active), 0.3))
            bars[: self.terms.forced] = -np.inf
            inside = self._choose(fit, pool, bars[pool])
            if (chosen := frozenset(pool[inside].tolist())) in seen:
                break
            seen.add(chosen)
            slopes = np.zeros((len(pool), self.task.outputs))
            slopes[: len(fit.active)] = fit.slopes
            fit = self.fit(pool[inside], slopes[inside])
        return fit

    def chances(self, fit: Fit, room: np.ndarray) -> np.ndarray:
        """How likely each term outside the fit is to belong in it."""
        chance = special.expit((self.gains(fit, room) - self.bars(fit)) / 2 - 1)
        chance[fit.active] = 0
        return chance

    def hedged(self, fit: Fit, chance: np.ndarray, room: np.ndarray) -> tuple[Fit, np.ndarray]:
        """The fit less what the near misses explain, each by its chance; and those terms."""
        near = largest(chance, MOST_NEAR_MISSES, 0.02)
        design = self.terms.values[near]
        raw = (fit.residual @ design.T * chance[near] / room[near]) @ design
        explained = raw * fit.curvature
        # Terms that repeat each other would explain the same thing twice.
        explained *= min(1, np.vdot(raw, fit.residual) / (2 * np.vdot(raw, explained) + 1e-300))
        return replace(fit, residual=fit.residual - explained), near

    def _choose(self, fit: Fit, pool: np.ndarray, bars: np.ndarray) -> np.ndarray:
        """Stepwise least squares on the loss's quadratic approximation at the fit."""
        m, k = len(pool), len(fit.active)
        design = self.terms.values[pool]
        pull = np.dot(design, fit.residual.T)
        design *= np.sqrt(fit.curvature)
        gram = np.zeros((m + len(fit.white),) * 2)
        gram[:m, :m] = np.dot(design, design.T)
        gram[:m, m:] = (pull + gram[:m, :k] @ fit.slopes) @ fit.white.T
        inside = np.zeros(m, bool)
        stepwise(gram, k, bars, self.most, 0.0, inside)
        inside[: self.terms.forced] = True
        return inside


def _clipped(residual: np.ndarray) -> np.ndarray:
    """Huber's residuals, clipped where a slope's variance, E ψ² / (E ψ')², is clearly least."""
    n, middle = len(residual), np.median(residual)
    squares, inside = np.sort(np.square(residual - middle)), np.ceil(UNCLIPPED * n).astype(int)
    limits = squares[inside - 1]
    variances = (np.cumsum(squares)[inside - 1] + (n - inside) * limits) / inside**2
    best = int(np.argmin(variances))
    if variances[best] > (1 - 1 / np.sqrt(n)) * variances[0]:
        return residual
    clipped = np.clip(residual - middle, -np.sqrt(limits[best]), np.sqrt(limits[best]))
    return clipped - clipped.mean()


def largest(values: np.ndarray, most: int, above: float) -> np.ndarray:
    """The positions of the ``most`` largest values that are over a floor, largest first."""
    over = np.flatnonzero(values > above)
    if len(over) > most:
        over = over[np.argpartition(-values[over], most)[:most]]
    return over[np.argsort(-values[over], kind="stable")]
