"""Recursive feature elimination (Guyon et al., 2002): weigh, drop the weakest, repeat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.models.threads import native_threads
from featsift.search.downdates import LeastSquaresWeigher
from featsift.search.least_squares import LeastSquares
from featsift.search.pace import worth_processes
from featsift.search.warm_logistic import LogisticWeigher
from featsift.search.weighers import PermutationWeigher, Plan, Weigher


@dataclass(frozen=True)
class Elimination:
    """Every column, best first, and any held-out score at each of the plan's sizes."""

    order: np.ndarray
    sizes: list[int]
    scores: list[float]
    cause: str | None = None

    def ranking(self, size: int) -> np.ndarray:
        """1 for the best ``size`` columns, 2 for those that left just before, and so on."""
        cuts = [size, *(larger for larger in reversed(self.sizes) if larger > size)]
        return 1 + np.searchsorted(cuts, np.argsort(self.order), side="right")


def ladder(start: int, end: int, step: int) -> list[int]:
    """The sizes from ``start`` down to ``end``."""
    return [*range(start, end, -step), end]


def eliminate(plan: Plan, data: Dataset) -> Elimination:
    """Eliminate on all the rows."""
    with native_threads(parallel.workers()):
        return _follow(plan, _weigher(plan, data, None, parallel.workers(), warm=True), False)


def eliminate_by_fold(
    plan: Plan, data: Dataset, folds: list[Fold]
) -> tuple[Elimination, list[Elimination]]:
    """Eliminate on all the rows, and on each fold's training rows while scoring the others."""
    processes = not _shortcut(plan, data) and worth_processes(
        plan.estimator, data.take(folds[0][0]), len(plan.sizes) * len(folds) / 2, plan.standardize
    )
    whole, *parts = parallel.run(
        _eliminate_fold, [None, *folds], plan, data, label="Eliminating", processes=processes
    )
    return whole, parts


def _eliminate_fold(fold: Fold | None, plan: Plan, data: Dataset) -> Elimination:
    train, test = (data, None) if fold is None else (data.take(fold[0]), data.take(fold[1]))
    with native_threads(1):
        return _follow(plan, _weigher(plan, train, test, 1, warm=False), fold is not None)


def _shortcut(plan: Plan, data: Dataset) -> LeastSquares | None:
    readable = plan.getter in ("auto", "coef_")
    return LeastSquares.of(plan.estimator, data, plan.scoring) if readable else None


def _weigher(
    plan: Plan, data: Dataset, held_out: Dataset | None, threads: int, warm: bool
) -> Weigher:
    arguments = plan, data, held_out, threads
    if plan.getter == "permutation":
        return PermutationWeigher(*arguments)
    if model := _shortcut(plan, data):
        return LeastSquaresWeigher(*arguments, model)
    if warm and plan.getter in ("auto", "coef_") and LogisticWeigher.suits(plan.estimator, data):
        return LogisticWeigher(*arguments)
    return Weigher(*arguments)


def _follow(plan: Plan, weigher: Weigher, scored: bool) -> Elimination:
    columns = np.arange(plan.sizes[0])
    gone: list[int] = []
    scores: list[float] = []
    causes: list[str] = []

    def score() -> None:
        try:
            scores.append(weigher.score(columns))
        except ValueError as error:  # a metric may be undefined on one fold
            scores.append(np.nan)
            causes.append(f"{type(error).__name__}: {error}")

    targets = plan.sizes[1:] or plan.sizes
    with parallel.stage("Eliminating", len(targets)) as advance:
        for size in targets:
            leaving = len(columns) - size
            if scored and leaving:
                score()
            importances = weigher.weigh(columns, leaving)
            if not (gone or scored or plan.getter == "permutation" or importances.any()):
                raise InputError(
                    f"{type(plan.estimator).__name__} used none of the columns, so it cannot rank "
                    "them; weaken its penalty, or lower its leaf size for so few rows"
                )
            importances[plan.dead[columns]] = -np.inf
            if leaving == 1:
                weakest = importances.argmin(axis=0, keepdims=True)
            else:
                weakest = np.argsort(importances, kind="stable")[:leaving]
            gone.extend(columns[weakest].tolist())
            stays = np.ones(len(columns), bool)
            stays[weakest] = False
            columns, importances = columns[stays], importances[stays]
            advance()
    if scored:
        score()
    order = np.array([*columns[np.argsort(-importances, kind="stable")], *gone[::-1]], np.int64)
    return Elimination(order, plan.sizes, scores, causes[0] if causes else None)
