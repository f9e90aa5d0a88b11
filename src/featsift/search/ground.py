"""What a search may know, and what `select` asks of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.units import Units
from featsift.lazy import lazy
from featsift.models.folds import FoldFits
from featsift.models.learner import Model
from featsift.models.scoring import Metric

MOST_CHARGE = 600  # Its exponential is still a number.


@dataclass(frozen=True)
class Goal:
    """The sizes to be scored, ascending, and the limits that a list must keep to."""

    units: Units
    sizes: list[int]
    k: int | None = None
    budget: float | None = None

    def affords(self, units: Any) -> bool:
        # Sums such as 0.1 + 0.2 must fit a budget of 0.3.
        return self.budget is None or self.units.cost(units) <= self.budget * (1 + 1e-12)

    def spent(self, units: Any) -> float:
        """The cost of an affordable list, which rounding never takes past the budget."""
        return min(self.units.cost(units), np.inf if self.budget is None else float(self.budget))

    def allows(self, units: Any) -> bool:
        return (self.k is None or len(units) <= self.k) and self.affords(units)

    def front(self, order: np.ndarray, size: int | None) -> list[int]:
        """The first ``size`` units, passing over any that the budget cannot pay."""
        taken: list[int] = []
        for unit in order.tolist():
            if len(taken) == size:
                break
            if self.affords([*taken, unit]):
                taken.append(unit)
        return taken


@dataclass(frozen=True, eq=False)
class Ground:
    """Some training rows, and the fits that may be made on them.

    A fold's search has that fold alone, and never learns of its held-out rows. The search on all
    rows is ``pooled``: it hears every fold, and may use their held-out rows. ``rows`` has the
    covariates as its last columns. A fit's own rows favour the longer list, so lists that differ
    in length are judged on rows set ``aside``.
    """

    rows: Dataset
    units: Units
    folds: list[FoldFits]
    metric: Metric
    pooled: bool
    aside: bool = False

    @property
    def model(self) -> Model:
        return self.folds[0].model

    @lazy
    def columns(self) -> np.ndarray:
        """The candidate columns, ascending."""
        return np.setdiff1d(self.folds[0].pool, self.units.covariates)

    @lazy
    def candidates(self) -> np.ndarray:
        return self.units.holding(self.columns)

    @lazy
    def data(self) -> Dataset:
        """The candidate columns, adjusted for the covariates, as scores and selectors take them."""
        return self.units.candidates(self.rows)

    def sampled(self, most: int) -> "Ground":
        """The same folds, each fitted on about ``most`` of its training rows."""
        folds = [
            fold
            if (train := fold.train.sample(most)) is fold.train
            else FoldFits(fold.model, train, fold.test, fold.pool)
            for fold in self.folds
        ]
        return replace(self, folds=folds)

    def shares(self, units: np.ndarray) -> np.ndarray:
        """For every unit, its share of the importance in a model of these."""
        columns = self.units.columns(units)
        found = parallel.run(lambda fold: fold.importances(columns), self.folds, local=True)
        own = slice(len(columns) - len(self.units.covariates))
        totals = np.bincount(
            self.units.owner[columns[own]], np.sum(found, axis=0)[own], len(self.units)
        )
        return totals / (totals.sum() or 1.0)

    def losses(self, lists: list[Any]) -> np.ndarray:
        """The loss to expect from a model of each list of units."""
        return np.mean(parallel.run(self._losses, self.folds, lists, local=True), axis=0)

    def _losses(self, fold: FoldFits, lists: list[Any]) -> list[float]:
        sets = map(self.units.columns, lists)
        if self.aside or not fold.trusts_training:
            return list(map(fold.held_out_loss if self.pooled else fold.halves_loss, sets))
        # Without a charge, noise of many values would beat a cause of few.
        charges = [sum(fold.optimism(self.units.members([u])) for u in units) for units in lists]
        factors = np.exp(np.minimum(charges, MOST_CHARGE))
        return list(factors * list(map(fold.training_loss, sets)))
