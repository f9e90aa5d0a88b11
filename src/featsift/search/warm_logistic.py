"""Elimination for logistic regression, each round started from the last."""

from __future__ import annotations

from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.models.design import coefficient_sizes
from featsift.models.linear.lasso_path import probabilities
from featsift.models.linear.scatter import side_by_side
from featsift.search.downdates import WIDEST_INVERSE, Downdated
from featsift.search.weighers import Plan, Weigher

FEWEST_CELLS_TO_WARM = 50_000
# The last columns to leave are settled by the estimator's own fits.
COLD_FINISH = 5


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
