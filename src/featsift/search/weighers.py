"""How elimination weighs the columns that remain: by a fit, or by updating the last one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.models.linear.gram import Rows
from featsift.models.linear.inverse import Dual, Primal
from featsift.models.linear.newton import Newton
from featsift.models.linear.problem import Problem
from featsift.models.own.fitted import Getter
from featsift.models.permutation import shuffled_scores
from featsift.models.shap import mean_absolute_shap
from featsift.search.least_squares import GramFold
from featsift.search.trial import Trial, is_model

INNER_FOLDS = SHUFFLES = 3
SHAP_ROWS = 1000
WIDEST_INVERSE = 2500
FEWEST_CELLS_TO_WARM = 50_000


class Weigher:
    """Fits the estimator in every round. The columns only ever shrink, so a size names them."""

    def __init__(self, trial: Trial, getter: Getter) -> None:
        self.trial, self.getter = trial, getter
        self.latest: tuple[int, Any] = -1, None

    def estimate(self, columns: np.ndarray) -> tuple[np.ndarray, float] | None:
        """What `weigh` would give and a bound on the error, if there is a quicker way to tell."""
        return None

    def weigh(self, columns: np.ndarray) -> np.ndarray:
        """The importance of each of these columns."""
        data, estimator = self.trial.train, self.trial.estimator
        if self.getter == "permutation":
            tasks = enumerate(data.resampler.folds(INNER_FOLDS))
            narrow = replace(self.trial, train=data.take(columns=columns), test=None, threads=1)
            losses = np.array(parallel.run(_shuffling_losses, tasks, narrow))
            if not (usable := np.isfinite(losses).all(axis=1)).any():
                raise InputError("permutation importance failed: the metric is NaN on every fold")
            return losses[usable].mean(axis=0)
        if self.getter == "shap":
            trial = self.trial if self.trial.test else self.inner
            fitted = self.fit(columns) if self.trial.test else trial.fit(columns)
            assert trial.test
            rows = np.sort(data.rng("shap").permutation(trial.test.n_rows)[:SHAP_ROWS])
            matrix = trial.held_out[rows][:, fitted.places]
            importances = mean_absolute_shap(fitted, matrix, trial.test.unit_weights[rows])
        elif is_model(estimator):
            importances = self.fit(columns).importances()
        else:
            importances = self.fit(columns).read_importances(self.getter)
        if importances is None or np.isnan(importances).all():
            raise InputError(f"{type(estimator).__name__} gives no importances, or all are NaN")
        return np.nan_to_num(importances[: len(columns)], nan=-np.inf)

    @lazy
    def inner(self) -> Trial:
        """The trial with some of its training rows held out."""
        train, test = map(self.trial.train.take, self.trial.train.resampler.folds()[-1])
        return replace(self.trial, train=train, test=test)

    def score(self, columns: np.ndarray) -> float:
        return self.trial.score(self.fit(columns))

    def fit(self, columns: np.ndarray) -> Any:
        if self.latest[0] != len(columns):
            self.latest = len(columns), self.trial.fit(columns)
        return self.latest[1]


class _Updater(Weigher):
    """Follows a linear model as places leave it, and starts it afresh when half of them have.

    ``owner`` gives the column behind each place, and any that are adjusted for come last.
    """

    owner: np.ndarray
    owners: np.ndarray
    state: Any = None

    def _start(self, places: np.ndarray) -> Any:
        raise NotImplementedError

    def _follow(self, columns: np.ndarray) -> Any:
        wanted = np.zeros(self.trial.train.n_columns + len(self.trial.train.adjust), bool)
        wanted[columns] = wanted[self.trial.train.n_columns :] = True
        if self.state and 2 * np.count_nonzero(stay := wanted[self.owners]) > len(stay):
            if len(leaving := np.flatnonzero(self.state.free > stay)):
                self.state.drop(leaving)
        else:
            places = np.flatnonzero(wanted[self.owner])
            self.state = self._start(places)
            self.places, self.owners = places, self.owner[places]
        return self.state

    def _sizes(self, coefficients: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.sqrt(np.bincount(self.owners, np.square(coefficients).sum(axis=0))[columns])


class LeastSquaresWeigher(_Updater):
    """Ridge and least squares, where each removal downdates an inverse."""

    def __init__(self, trial: Trial, fold: GramFold) -> None:
        super().__init__(trial, "auto")
        self.fold, self.owner, self.test = fold, fold.owner, fold.test
        self.units = (fold.spreads / fold.spreads.max())[:, np.newaxis]

    def _start(self, places: np.ndarray) -> Primal | Dual | None:
        fold, n = self.fold, self.trial.train.n_rows
        gram = fold.train.take(places)
        if gram.width < min(8 * n if fold.penalty else n, WIDEST_INVERSE):
            state: Primal | Dual = Primal(gram, fold.penalty)
        elif isinstance(gram, Rows) and fold.penalty and n < WIDEST_INVERSE:
            state = Dual(gram, fold.penalty)
        else:
            return None
        norms = np.sqrt(fold.magnitude[places])
        self.test = fold.test.take(places) if self.trial.test else fold.test
        size = max(
            np.linalg.norm(state.solution * norms), np.sqrt(gram.magnitude[gram.width :].sum())
        )
        condition = np.abs(state.diagonal).sum() * (norms @ norms) if fold.model.cutoff else 0
        self.slack = fold.model.error(state.inflation, condition) * size / norms.min()
        self.slack /= state.inflation
        return state if np.isfinite(self.slack) else None

    def estimate(self, columns: np.ndarray) -> tuple[np.ndarray, float] | None:
        if not (state := self._follow(columns)):
            return None
        return self._sizes(state.solution * self.units, columns), self.slack * state.inflation

    def weigh(self, columns: np.ndarray) -> np.ndarray:
        self.state = None  # the doubt may stem from columns that have since left
        return super().weigh(columns)

    def score(self, columns: np.ndarray) -> float:
        state = self._follow(columns)
        score = self.fold.score(self.test.errors(state.solution * state.free)) if state else np.nan
        return float(score) if np.isfinite(score) else super().score(columns)


class NewtonWeigher(_Updater):
    """The Task's own linear model with a ridge penalty, each round started from the last.

    It stands in for a logistic regression if the two agree in the first round: an estimator that
    stops far from its optimum would rank the columns differently.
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

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial, "auto")
        data, problem = trial.train, Problem(trial.train, held=True)
        X = Rows.of(problem.parts, np.empty((data.n_rows, 0)), data.unit_weights).standardized()
        self.X = X if trial.standardize else X.framed(X.centre, problem.unit[: X.width])
        self.owner, self.agrees = problem.owner, True if trial.estimator is None else None
        self.penalty = 1 / (getattr(trial.estimator, "C", 1) * data.total_weight)
        self.tolerance = getattr(trial.estimator, "tol", 1e-4) ** 2

    def _start(self, places: np.ndarray) -> Newton:
        state = Newton(self.X.take(places), self.trial.train.target, self.penalty)
        if self.state:
            state.intercept, state.bends = self.state.intercept, self.state.bends
            state.coefficients = self.state.coefficients[:, np.searchsorted(self.places, places)]
        return state

    def estimate(self, columns: np.ndarray) -> tuple[np.ndarray, float] | None:
        if self.agrees is False:
            return None
        model = self._follow(columns)
        model.converge(self.tolerance * len(columns) * len(model.coefficients))
        sizes = self._sizes(model.coefficients, columns)
        if self.agrees is None:
            self.agrees = bool(np.abs(self.weigh(columns) - sizes).max() < 0.05 * sizes.max())
        return (sizes, -1.0) if self.agrees else None


def _shuffling_losses(task: tuple[int, Fold], whole: Trial) -> np.ndarray:
    """The score that is lost on one fold's held-out rows when each column is shuffled."""
    data, estimator = whole.train, whole.estimator
    number, (train, test) = task[0], map(data.take, task[1])
    trial = replace(whole, train=train, test=test)
    fitted, rng = trial.fit(np.arange(data.n_columns)), data.rng("shuffle", number)
    graded = hasattr(fitted.estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if trial.scoring is None and graded and data.known_target and data.target.n_classes:
        # Minus the Brier score. Accuracy would not move for a column that flips no prediction.
        def brier(_: Any, X: Any, *given: Any, sample_weight: Any = None) -> float:
            errors = np.square(fitted.predict(X).values - test.target.indicators()).sum(axis=1)
            return -float(np.average(errors, weights=sample_weight))

        trial.scoring = brier
    donors = [test.resampler.donors(rng) for _ in range(SHUFFLES)]
    sets = [np.flatnonzero(fitted.design.owner == j) for j in range(data.n_columns)]
    shuffled = shuffled_scores(sets, fitted.estimator, trial.held_out, trial.scorer, donors)
    return trial.score(fitted) - shuffled.mean(axis=1)
