"""Elimination for linear models without refitting: each removal downdates an inverse matrix."""

from __future__ import annotations

import numpy as np

from featsift.data.dataset import Dataset
from featsift.models.design import coefficient_sizes
from featsift.models.linear.scatter import Scatter, side_by_side
from featsift.search.least_squares import MOST_INFLATION, ROUNDING, LeastSquares, Metric
from featsift.search.weighers import Plan, Weigher

WIDEST_INVERSE = 2500


class Downdated:
    """The minimum of a quadratic, as more and more of its variables are held at zero.

    Holding variable j turns the inverse Hessian B into B − BⱼBⱼ'/Bⱼⱼ. These terms are kept as
    factors and never subtracted, so a removal reads one column of B. ``owner`` gives the table's
    column behind each variable, or −1. ``slack`` bounds the solution's rounding error.
    """

    slack = 0.0

    def __init__(self, inverse: np.ndarray, solution: np.ndarray, owner: np.ndarray) -> None:
        self.inverse, self.solution, self.owner = inverse, solution, owner
        self.free = np.ones(len(solution), bool)
        self.factors, self.count = np.empty_like(inverse), 0

    def keep(self, columns: np.ndarray) -> None:
        """Hold at zero the variables of every other column."""
        for j in _leaving(self, columns).tolist():
            factors = self.factors[: self.count]
            direction = self.inverse[j] - factors[:, j] @ factors
            self.solution -= direction * (self.solution[j] / direction[j])
            self.factors[self.count] = direction / np.sqrt(direction[j])
            self.count += 1
            self.free[j] = False
        self.solution *= self.free

    def descend(self, gradient: np.ndarray) -> None:
        """Take a Newton step in the free variables."""
        factors = self.factors[: self.count]
        self.solution -= (self.inverse @ gradient - (factors @ gradient) @ factors) * self.free


class Dual:
    """Ridge with fewer rows than variables: b = Z(Z'Z + penalty·I)⁻¹y, for Z of variables x rows.

    A removal subtracts from Z'Z, which is small.
    """

    def __init__(self, Z: np.ndarray, y: np.ndarray, penalty: float, owner: np.ndarray) -> None:
        self.Z, self.y, self.owner = Z, y, owner
        self.free, self.count = np.ones(len(Z), bool), 0
        self.products = Z.T @ Z + penalty * np.eye(len(y))
        longest = np.sqrt(np.einsum("ji,ji->j", Z, Z).max())
        self.doubt = ROUNDING * self.products.trace() / penalty * longest
        self._solve()

    def keep(self, columns: np.ndarray) -> None:
        """Hold at zero the variables of every other column."""
        if len(leaving := _leaving(self, columns)):
            gone = self.Z[leaving]
            self.products -= gone.T @ gone
            self.free[leaving], self.count = False, self.count + len(leaving)
            self._solve()

    def _solve(self) -> None:
        dual = np.linalg.solve(self.products, self.y)
        self.solution = self.Z @ dual * self.free
        self.slack = self.doubt * float(np.linalg.norm(dual))


def _leaving(state: Downdated | Dual, columns: np.ndarray) -> np.ndarray:
    """The free variables that belong to a column other than these."""
    stays = np.zeros(state.owner.max() + 2, bool)
    stays[columns] = stays[-1] = True
    return np.flatnonzero(state.free & ~stays[state.owner])


class LeastSquaresWeigher(Weigher):
    """Ridge and least squares. A round too close to call is left to the estimator."""

    def __init__(
        self, plan: Plan, data: Dataset, held_out: Dataset | None, threads: int, model: LeastSquares
    ) -> None:
        super().__init__(plan, data, held_out, threads)
        self.model, self.any_dead = model, plan.dead.any()
        self.products: np.ndarray | None = None
        self.state: Downdated | Dual | None = None
        if held_out is not None:
            self.truth, self.weights = held_out.target.values, held_out.weights
            self.metric = Metric.of(plan.scoring, self.truth, self.weights)

    def weigh(self, columns: np.ndarray, leaving: int) -> np.ndarray:
        if state := self._solve(columns):
            sizes = np.abs(state.solution[state.free])
            if len(sizes) > len(columns):
                sizes = coefficient_sizes(sizes, state.owner[state.free])
            if not leaving:
                return sizes
            ranked = np.where(self.plan.dead[columns], -1, sizes) if self.any_dead else sizes
            ranked = np.partition(ranked, leaving)
            last_out = ranked[:leaving].max()
            if last_out < 0 or ranked[leaving] - last_out > state.slack:
                return sizes
            self.state = None  # the error may stem from columns that have since left
        return super().weigh(columns, leaving)

    def score(self, columns: np.ndarray) -> float:
        if state := self._solve(columns):
            coefficients = np.zeros(len(self.design.owner))
            coefficients[self.places] = state.solution
            intercept = self.means[-1] - self.means[:-1] @ state.solution
            squares = np.square(self.truth - self.held_out @ coefficients - intercept)
            score = self.metric(squares.sum() if self.weights is None else squares @ self.weights)
            if np.isfinite(score):
                return float(score)
        return super().score(columns)

    def _solve(self, columns: np.ndarray) -> Downdated | Dual | None:
        if self.state and 2 * self.state.count < len(self.state.free):
            self.state.keep(columns)
            return self.state
        self.state, self.places = None, self.design.places(columns)
        n, width = self.data.n_rows, len(self.places)
        if width <= WIDEST_INVERSE and (self.model.penalty or width < n):
            self.state = self._by_columns()
        elif n < WIDEST_INVERSE and self.model.penalty:
            self.state = self._by_rows()
        return self.state

    def _matrix(self) -> np.ndarray:
        X = self.trainer.matrix
        return X if len(self.places) == X.shape[1] else X[:, self.places]

    def _by_columns(self) -> Downdated | None:
        if self.products is None:
            scatter = Scatter.of(self._matrix(), self.data.target.values, self.data.weights)
            self.covered, self.center = self.places, scatter.mean * self.model.intercept
            self.products = scatter.about(self.center)
        at = np.searchsorted(self.covered, self.places)
        self.means = self.center[np.append(at, -1)]
        with np.errstate(all="ignore"):
            inverse, inflation, condition = self.model.invert(self.products[at][:, at])
            solution = inverse @ self.products[-1, at]
            norms = np.sqrt(self.products.diagonal()[at] + self.model.penalty)
            size = max(np.linalg.norm(solution * norms), np.sqrt(self.products[-1, -1]))
            state = Downdated(inverse, solution, self.design.owner[self.places])
            state.slack = self.model.error(inflation, condition) * size / norms.min()
        return state if np.isfinite(state.slack) else None

    def _by_rows(self) -> Dual | None:
        Z, weights = side_by_side(self._matrix(), self.data.target.values), self.data.weights
        shares = np.ones(Z.shape[1]) if weights is None else weights
        self.means = Z @ shares / shares.sum() * self.model.intercept
        Z -= self.means[:, np.newaxis]
        if weights is not None:
            Z *= np.sqrt(weights)
        if not np.vdot(Z[:-1], Z[:-1]) < MOST_INFLATION * self.model.penalty:
            return None
        return Dual(Z[:-1], Z[-1], self.model.penalty, self.design.owner[self.places])
