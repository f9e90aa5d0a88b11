"""Searches that score whole subsets: one unit at a time, or all of them."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.threads import native_threads
from featsift.search.choice import Choice
from featsift.search.judge import Judge
from featsift.search.units import Record, Units, search_trace


class SubsetSearch(ABC):
    """A search whose ``records`` (by number of units) and `choice` are valid at every moment."""

    label: str
    planned: int
    steps: int

    def __init__(self, units: Units) -> None:
        self.units = units
        self.records: dict[int, Record] = {}
        self.scoring: Any = None

    def run(self, estimator: Any, data: Dataset, scoring: Any, cv: Any) -> None:
        self.scoring = scoring
        with native_threads(1), parallel.stage(self.label, self.steps) as advance:
            self._search(Judge(estimator, data, scoring, cv, self.planned), advance)

    @abstractmethod
    def _search(self, judge: Judge, advance: Callable[[], None]) -> None: ...

    @abstractmethod
    def best(self) -> list[int]:
        """The units chosen so far, best first."""

    @abstractmethod
    def ranked(self) -> list[int]:
        """All the units that have a place in the order, best first."""

    def choice(self) -> Choice:
        best = self.units.columns(self.best())
        order = self.units.columns(dict.fromkeys([*self.best(), *self.ranked()]))
        subsets = {}
        for record in self.records.values():
            columns = self.units.columns(record.units)
            if len(columns) != len(best) and set(columns) != set(order[: len(columns)]):
                subsets[len(columns)] = columns
        trace = search_trace(self.units, list(self.records.values()), self.scoring)
        return Choice(order, len(best), subsets, trace)

    def _record(self, units: list[int], score: float, fold_scores: np.ndarray) -> bool:
        """Keep this subset if it beats the best of its size, and say whether it did."""
        old = self.records.get(len(units))
        if old is not None and (score <= old.score or set(units) == set(old.units)):
            return False
        self.records[len(units)] = Record(units, float(score), fold_scores.copy())
        return True


class Sequential(SubsetSearch):
    """Add, or remove, the unit that leaves the best score, until there are ``size`` of them.

    With ``tol``, stop sooner at a step that gains less. With ``floating``, undo earlier steps
    for as long as that beats the best subset of that size (Pudil et al., 1994).
    """

    def __init__(
        self, units: Units, size: int, forward: bool, floating: bool, tol: float | None
    ) -> None:
        super().__init__(units)
        self.forward, self.floating, self.tol = forward, floating, tol
        wanted = min(size - len(units.forced), len(units.free))
        self.steps = wanted if forward else len(units.free) - wanted
        self.planned = self.steps * (2 * len(units.free) - self.steps) // 2
        self.label = "Adding columns" if forward else "Removing columns"
        # The units added or removed, in that order, and the others with the next in line first.
        self.moved: list[int] = []
        self.waiting = list(units.free)

    def best(self) -> list[int]:
        current = self._subset(self.moved, self.waiting)
        return self.records[len(current)].units if len(current) in self.records else current

    def ranked(self) -> list[int]:
        sequence = self.moved + self.waiting
        return self.units.forced + (sequence if self.forward else sequence[::-1])

    def _subset(self, moved: list[int], waiting: list[int]) -> list[int]:
        return self.units.forced + (moved if self.forward else waiting[::-1])

    def _search(self, judge: Judge, advance: Callable[[], None]) -> None:
        score, furthest = self._baseline(judge), 0
        while len(self.moved) < self.steps:
            queue, new_score, fold_scores = self._try(judge, self.waiting, self.forward)
            if self.tol is not None and new_score - score < self.tol:
                self.waiting = queue
                return
            self.moved, self.waiting = [*self.moved, queue[0]], queue[1:]
            self._record(self._subset(self.moved, self.waiting), new_score, fold_scores)
            score = self._float(judge, new_score) if self.floating else new_score
            if len(self.moved) > furthest:
                furthest += 1
                advance()

    def _baseline(self, judge: Judge) -> float:
        """The score at the start, which for no columns is that of the target's mean or shares."""
        start = self._subset([], self.waiting)
        if self.tol is None and not start:
            return -np.inf
        scores = judge.subsets([np.sort(self.units.columns(start))])
        if self.steps and not np.isfinite(scores).any():
            return -np.inf
        score = judge.means(scores)[0]
        self._record(start, score, scores[0])
        return score

    def _float(self, judge: Judge, score: float) -> float:
        while len(self.moved) > 2:
            queue, new_score, fold_scores = self._try(judge, self.moved[:-1], not self.forward)
            moved, waiting = [u for u in self.moved if u != queue[0]], [queue[0], *self.waiting]
            subset = self._subset(moved, waiting)
            if new_score <= score or not self._record(subset, new_score, fold_scores):
                break
            self.moved, self.waiting, score = moved, waiting, new_score
        return score

    def _try(
        self, judge: Judge, candidates: list[int], adding: bool
    ) -> tuple[list[int], float, np.ndarray]:
        """The candidates with the best move first, and that move's mean and fold scores."""
        # Of equal moves scikit-learn makes the first, and mlxtend removes the last.
        candidates = sorted(candidates, reverse=self.floating and not adding)
        current = np.sort(self.units.columns(self._subset(self.moved, self.waiting)))
        scores = judge.moves(current, [self.units.members[u] for u in candidates], adding)
        means = judge.means(scores)
        ranks = np.argsort(-means, kind="stable")
        return np.array(candidates)[ranks].tolist(), means[ranks[0]], scores[ranks[0]]


class Exhaustive(SubsetSearch):
    """Score every subset of ``fewest`` to ``most`` units. Of equals, the smaller is chosen."""

    label = "Scoring subsets"

    def __init__(self, units: Units, fewest: int, most: int, limit: int) -> None:
        super().__init__(units)
        forced, free = len(units.forced), len(units.free)
        self.extras = range(min(max(fewest - forced, 0), free), min(most - forced, free) + 1)
        counts = (math.comb(free, extra) for extra in self.extras)
        self.planned = 0
        for count in counts:
            self.planned += count
            if self.planned > 1e100:
                break
        if self.planned > limit:
            exact = f"{self.planned:,}" if self.planned <= 1e100 else "over 1e100"
            raise InputError(
                f"there are {exact} subsets to score, and max_subsets is {limit:,}; lower "
                "max_features, raise max_subsets, or use SequentialFeatureSelector"
            )
        self.steps = self.planned

    def best(self) -> list[int]:
        if not self.records:
            return self.units.forced
        return max(self.records.values(), key=lambda record: record.score).units

    def ranked(self) -> list[int]:
        return [u for record in self.records.values() for u in record.units]

    def _search(self, judge: Judge, advance: Callable[[], None]) -> None:
        batch_size, failure = 2048 if judge.grams else 32 * parallel.workers(), None
        for extra in self.extras:
            combinations = itertools.combinations(self.units.free, extra)
            while batch := list(itertools.islice(combinations, batch_size)):
                known = {u: place for place, u in enumerate(dict.fromkeys(self.ranked()))}
                subsets = [[*self.units.forced, *units] for units in batch]
                scores = judge.subsets([np.sort(self.units.columns(units)) for units in subsets])
                try:
                    means = judge.means(scores)
                except InputError as error:  # other batches may yet succeed
                    failure = error
                else:
                    top = int(means.argmax())
                    units = sorted(subsets[top], key=lambda u: known.get(u, len(known)))
                    self._record(units, means[top], scores[top])
                for _ in batch:
                    advance()
        if failure and not self.records:
            raise failure
