"""Elimination for linear models without refitting: each removal downdates an inverse matrix."""

from __future__ import annotations

from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.scores.design import coefficient_sizes
from featsift.scores.lasso_path import probabilities
from featsift.scores.scatter import Scatter, side_by_side
from featsift.search.least_squares import LeastSquares, Metric
from featsift.search.weighers import Plan, Weigher

WIDEST_INVERSE = 2500
FEWEST_CELLS_TO_WARM = 50_000
# The last columns to leave are settled by the estimator's own fits.
COLD_FINISH = 5


class Downdated:
    """The minimum of a quadratic, as more and more of its variables are held at zero.

    Holding variable j turns the inverse Hessian B into B − BⱼBⱼ'/Bⱼⱼ. These terms are kept as
    factors and never subtracted, so a removal reads one column of B. ``owner`` gives the table's
    column behind each variable, or −1.
    """

    def __init__(self, inverse: np.ndarray, solution: np.ndarray, owner: np.ndarray) -> None:
        self.inverse, self.solution, self.owner = inverse, solution, owner
        self.free = np.ones(len(solution), bool)
        self.factors, self.count = np.empty_like(inverse), 0

    def keep(self, columns: np.ndarray) -> None:
        """Hold at zero the variables of every other column."""
        stays = np.zeros(self.owner.max() + 2, bool)
        stays[columns] = stays[-1] = True
        for j in np.flatnonzero(self.free & ~stays[self.owner]).tolist():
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


class LeastSquaresWeigher(Weigher):
    """Ridge and least squares. A round too close to call is left to the estimator."""

    def __init__(
        self, plan: Plan, data: Dataset, held_out: Dataset | None, threads: int, model: LeastSquares
    ) -> None:
        super().__init__(plan, data, held_out, threads)
        self.model, self.any_dead = model, plan.dead.any()
        self.products: np.ndarray | None = None
        self.state: Downdated | None = None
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
            if last_out < 0 or ranked[leaving] - last_out > self.slack:
                return sizes
            self.state = None  # the error may stem from columns that have since left
        return super().weigh(columns, leaving)

    def score(self, columns: np.ndarray) -> float:
        if state := self._solve(columns):
            coefficients = np.zeros(len(self.design.owner))
            coefficients[self.places] = state.solution
            intercept = self.center[-1] - self.center[self.at] @ state.solution
            squares = np.square(self.truth - self.held_out @ coefficients - intercept)
            score = self.metric(squares.sum() if self.weights is None else squares @ self.weights)
            if np.isfinite(score):
                return float(score)
        return super().score(columns)

    def _solve(self, columns: np.ndarray) -> Downdated | None:
        if self.state and 2 * self.state.count < len(self.state.free):
            self.state.keep(columns)
            return self.state
        self.state, self.places = None, self.design.places(columns)
        underdetermined = not self.model.penalty and len(self.places) >= self.data.n_rows
        if len(self.places) > WIDEST_INVERSE or underdetermined:
            return None
        if self.products is None:
            X, self.covered = self.trainer.matrix, self.places
            X = X if len(self.places) == X.shape[1] else X[:, self.places]
            scatter = Scatter.of(X, self.data.target.values, self.data.weights)
            self.center = scatter.mean * self.model.intercept
            self.products = scatter.about(self.center)
        self.at = at = np.searchsorted(self.covered, self.places)
        with np.errstate(all="ignore"):
            inverse, inflation, condition = self.model.invert(self.products[at][:, at])
            solution = inverse @ self.products[-1, at]
            norms = np.sqrt(self.products.diagonal()[at] + self.model.penalty)
            size = max(np.linalg.norm(solution * norms), np.sqrt(self.products[-1, -1]))
            self.slack = self.model.error(inflation, condition) * size / norms.min()
        if np.isfinite(self.slack):
            self.state = Downdated(inverse, solution, self.design.owner[self.places])
        return self.state


class LogisticWeigher(Weigher):
    """Logistic regression, each round started from the last and run to the estimator's tolerance.

    The steps are Newton's, with a downdated inverse Hessian that is renewed when they slow down.
    """

    @staticmethod
    def suits(estimator: Any, data: Dataset) -> bool:
        from sklearn.linear_model import LogisticRegression

        if type(estimator) is not LogisticRegression or data.is_sparse:
            return False
        ridge = getattr(estimator, "penalty", "l2") in ("l2", "deprecated")
        ridge &= not estimator.l1_ratio and np.isfinite(estimator.C)
        plain = estimator.fit_intercept and estimator.class_weight is None
        converges = estimator.solver in ("lbfgs", "newton-cg", "newton-cholesky")
        large = data.n_rows * data.n_columns >= FEWEST_CELLS_TO_WARM
        return bool(ridge and plain and converges and large and data.target.n_classes)

    def __init__(self, plan: Plan, data: Dataset, held_out: Dataset | None, threads: int) -> None:
        super().__init__(plan, data, held_out, threads)
        classes, codes = np.unique(data.target.response, return_inverse=True)
        self.targets = np.eye(len(classes))[codes, int(len(classes) == 2) :]
        weights = np.ones(data.n_rows) if data.weights is None else data.weights
        self.share = (weights / data.total_weight)[:, np.newaxis]
        self.penalty = 1 / (plan.estimator.C * data.total_weight)
        self.state: Downdated | None = None
        self.credit = 3.0

    def weigh(self, columns: np.ndarray, leaving: int) -> np.ndarray:
        finishing = len(columns) - leaving < self.plan.sizes[-1] + COLD_FINISH
        if self.state and not finishing:
            self.state.keep(columns)
            if steps := self._converge(self.state):
                self.credit += 0.25
                free = self.state.free[: len(self.Z)]
                coefficients = self.state.solution.reshape(-1, len(self.Z))[:, free]
                owner = self.state.owner[: len(self.Z)][free]
                if steps > 5 or free.mean() < 0.7:
                    self._restart(columns, coefficients)
                return coefficient_sizes(coefficients[:, :-1], owner[:-1])
            self.state, self.credit = None, self.credit - 1
        variables = len(self.design.places(columns)) * self.targets.shape[1]
        small = variables <= WIDEST_INVERSE / 2 and variables * self.data.n_rows <= 5e7
        if self.credit > 0 and small and not finishing:
            self._start_from_fit(columns)
        return super().weigh(columns, leaving)

    def _start_from_fit(self, columns: np.ndarray) -> None:
        model = self.fit(columns).estimator
        start = np.column_stack([model.coef_, model.intercept_])
        state = self._restart(columns, start)
        converged = state and self._converge(state)
        drift = np.abs(state.solution.reshape(start.shape) - start)[:, :-1] if state else np.inf
        # An estimator that stops far from the optimum would rank the columns differently.
        if not (converged and np.max(drift) < 0.05 * np.abs(model.coef_).max()):
            self.state, self.credit = None, self.credit - 1

    def _restart(self, columns: np.ndarray, coefficients: np.ndarray) -> Downdated | None:
        places = self.design.places(columns)
        self.Z = Z = side_by_side(self.trainer.matrix[:, places], np.ones(self.data.n_rows))
        chances, outputs = probabilities((coefficients @ Z).T), len(coefficients)
        hessian = self.penalty * np.eye(coefficients.size)
        variances = self.share * (chances * (1 - chances) if outputs == 1 else chances)
        for k in range(outputs):
            block, rooted = slice(k * len(Z), (k + 1) * len(Z)), Z * np.sqrt(variances[:, k])
            hessian[block, block] += rooted @ rooted.T
        if outputs > 1:
            rooted = np.concatenate([Z * chance for chance in (np.sqrt(self.share) * chances).T])
            hessian -= rooted @ rooted.T
        owner = np.tile(np.append(self.design.owner[places], -1), outputs)
        try:
            self.state = Downdated(np.linalg.inv(hessian), coefficients.flatten(), owner)
        except np.linalg.LinAlgError:
            self.state = None
        return self.state

    def _converge(self, state: Downdated) -> int:
        """The number of steps that it took, or 0 if it failed."""
        with np.errstate(all="ignore"):
            for step in range(1, 16):
                coefficients = state.solution.reshape(-1, len(self.Z))
                residuals = probabilities((coefficients @ self.Z).T) - self.targets
                gradient = (self.Z @ (self.share * residuals)).T.flatten()
                gradient += self.penalty * state.solution * (state.owner >= 0)
                gradient *= state.free
                state.descend(gradient)
                if np.abs(gradient).max() <= self.plan.estimator.tol:
                    return step
        return 0
