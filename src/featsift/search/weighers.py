"""How elimination weighs the columns that remain: by a fit, or by shuffling held-out rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.estimator import Fitted, Getter, Scorer, Trainer, labels_of
from featsift.models.linear.lasso_path import probabilities
from featsift.models.permutation import shuffled_scores

INNER_FOLDS = SHUFFLES = 3


@dataclass(frozen=True)
class Plan:
    """An elimination through these falling ``sizes``. ``dead`` columns are the first to go."""

    estimator: Any
    sizes: list[int]
    dead: np.ndarray
    standardize: bool = True
    getter: Getter = "auto"
    scoring: Any = None


class Weigher:
    """Fits the estimator in every round, and reads its coefficients or importances."""

    def __init__(self, plan: Plan, data: Dataset, held_out: Dataset | None, threads: int) -> None:
        self.plan, self.data = plan, data
        self.trainer = Trainer(plan.estimator, data, standardize=plan.standardize, threads=threads)
        self.design = self.trainer.design
        self.latest: tuple[int, Fitted] | None = None
        if held_out is not None:
            self.held_out = self.design.apply(held_out)
            self.scorer = Scorer(plan.scoring, labels_of(held_out), held_out.weights)

    def weigh(self, columns: np.ndarray, leaving: int) -> np.ndarray:
        """The importance of each of these columns, of which the ``leaving`` weakest will go."""
        importances = self.fit(columns).importances(self.plan.getter)
        if np.isnan(importances).all():
            raise InputError(f"{type(self.plan.estimator).__name__}'s importances are all NaN")
        return np.where(np.isnan(importances), -np.inf, importances)

    def score(self, columns: np.ndarray) -> float:
        """The held-out score of the fit on these columns."""
        held_out = self.held_out[:, self.design.places(columns)]
        return self.scorer(self.fit(columns).estimator, held_out)

    def fit(self, columns: np.ndarray) -> Fitted:
        """The estimator fitted on these columns. They only ever shrink, so a size names them."""
        if self.latest is None or self.latest[0] != len(columns):
            self.latest = len(columns), self.trainer.fit(columns)
        return self.latest[1]


class PermutationWeigher(Weigher):
    """Weighs a column by the score lost on inner held-out rows when it is shuffled."""

    def __init__(self, plan: Plan, data: Dataset, held_out: Dataset | None, threads: int) -> None:
        super().__init__(plan, data, held_out, threads)
        self.folds = data.resampler.folds(INNER_FOLDS)

    def weigh(self, columns: np.ndarray, leaving: int) -> np.ndarray:
        tasks = [(k, *fold) for k, fold in enumerate(self.folds)]
        losses = np.array(parallel.run(_losses, tasks, self.plan, self.data.take(columns=columns)))
        usable = np.isfinite(losses).all(axis=1)
        if not usable.any():
            raise InputError("permutation importance failed: the metric is NaN on every inner fold")
        return losses[usable].mean(axis=0)


def _losses(task: tuple[int, np.ndarray, np.ndarray], plan: Plan, data: Dataset) -> np.ndarray:
    number, train, test = task[0], data.take(task[1]), data.take(task[2])
    fitted = Trainer(plan.estimator, train, standardize=plan.standardize).fit()
    model, matrix = fitted.estimator, fitted.inputs(test)
    graded = hasattr(model, "predict_proba") or hasattr(model, "decision_function")
    scoring = plan.scoring or (_brier_score if graded and hasattr(model, "classes_") else None)
    scorer, rng = Scorer(scoring, labels_of(test), test.weights), data.rng("shuffle", number)
    donors = [test.resampler.donors(rng) for _ in range(SHUFFLES)]
    sets = [np.flatnonzero(fitted.design.owner == j) for j in range(data.n_columns)]
    return scorer(model, matrix) - shuffled_scores(sets, model, matrix, scorer, donors).mean(axis=1)


def _brier_score(model: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    """Minus the Brier score. Accuracy would not move for a column that flips no prediction."""
    if hasattr(model, "predict_proba"):
        chances = model.predict_proba(X)
    else:
        chances = probabilities(model.decision_function(X).reshape(len(y), -1))
    truth = y[:, np.newaxis] == model.classes_[-chances.shape[1] :]
    return -float(np.average(np.square(chances - truth).sum(axis=1), weights=sample_weight))
