"""Searches that score whole subsets: one unit at a time, or all of them."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError, unknown
from featsift.models.threads import native_threads
from featsift.search.choice import Choice
from featsift.search.judge import Judge
from featsift.search.options import count_or_share, require_number
from featsift.search.trial import score_trace
from featsift.search.units import Units

DIRECTIONS = ("forward", "backward")


class Record(NamedTuple):
    """A subset of units, best first, with its mean score and the score on each fold."""

    units: list[int]
    score: float
    fold_scores: np.ndarray


@dataclass(eq=False, repr=False)
class Comparing(ABC):
    """The options that `SequentialFeatureSelector` and `ExhaustiveSelector` share."""

    estimator: Any
    _: KW_ONLY
    scoring: Any = None
    cv: Any = None
    keep: Any = None
    families: Any = None
    feature_groups: Any = None

    @abstractmethod
    def _search(self, units: Units) -> SubsetSearch: ...

    def start(self, data: Dataset) -> SubsetSearch:
        """The search, checked and ready to `run`."""
        if self.families is not None and self.feature_groups is not None:
            raise InputError("give families or feature_groups, which mean the same, but not both")
        families = self.feature_groups if self.families is None else self.families
        if self.feature_groups is not None and not isinstance(families, Mapping):
            families = {f"feature_groups[{k}]": group for k, group in enumerate(families)}
        return self._search(Units(data, self.keep, families))

    def run(self, search: SubsetSearch, data: Dataset) -> None:
        stage = parallel.stage(search.label, search.steps)
        with native_threads(1), np.errstate(all="ignore"), stage as advance:
            search.run(Judge(self.estimator, data, self.scoring, self.cv, search.planned), advance)

    def choose(self, data: Dataset) -> Choice:
        self.run(search := self.start(data), data)
        return search.choice(self.scoring)


@dataclass(eq=False, repr=False, kw_only=True)
class Stepwise(Comparing):
    """The options of `SequentialFeatureSelector`."""

    n_features_to_select: str | float = "auto"
    tol: float | None = None
    direction: str = "forward"
    floating: bool = False

    def _search(self, units: Units) -> Sequential:
        if self.direction not in DIRECTIONS:
            raise unknown("direction", self.direction, DIRECTIONS)
        forward, tol = self.direction == "forward", None
        if self.n_features_to_select != "auto":
            size = count_or_share("n_features_to_select", self.n_features_to_select, units.count)
            units.require_room(size)
        elif self.tol is None:
            size = max(1, units.count // 2, len(units.forced))
        else:
            tol = require_number("tol", self.tol)
            if forward and tol < 0:
                raise InputError(f"tol must not be negative in a forward search, but is {tol}")
            size = units.count if forward else len(units.forced)
        return Sequential(units, size, forward, self.floating, tol)


class SubsetSearch(ABC):
    """A search whose ``records`` (by number of units) and `choice` are valid at every moment."""

    label: str
    planned: int
    steps: int

    def __init__(self, units: Units) -> None:
        self.units = units
        self.records: dict[int, Record] = {}

    @abstractmethod
    def run(self, judge: Judge, advance: Callable[[], None]) -> None: ...

    @abstractmethod
    def best(self) -> list[int]:
        """The units chosen so far, best first."""

    @abstractmethod
    def ranked(self) -> list[int]:
        """All the units that have a place in the order, best first."""

    def choice(self, scoring: Any) -> Choice:
        best = self.units.columns(self.best())
        order = self.units.columns(dict.fromkeys([*self.best(), *self.ranked()]))
        forced, records = set(self.units.forced), list(self.records.values())
        subsets, steps = {}, []
        first = set(records[0].units) if records else forced
        before = first if len(first) > len(forced) + 1 else forced
        for record in records:
            columns, now = self.units.columns(record.units), set(record.units)
            if len(columns) != len(best) and set(columns) != set(order[: len(columns)]):
                subsets[len(columns)] = columns
            changes = [f"+ {self.units.name(u)}" for u in sorted(now - before)]
            changes += [f"− {self.units.name(u)}" for u in sorted(before - now)]
            steps.append(", ".join(changes))
            before = now
        sizes = [len(self.units.columns(record.units)) for record in records]
        trace = score_trace(sizes, [record.score for record in records], scoring, steps)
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

    def run(self, judge: Judge, advance: Callable[[], None]) -> None:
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
        scores = judge.moves(self.units, self._subset(self.moved, self.waiting), candidates, adding)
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
        self.planned = 0
        for extra in self.extras:
            self.planned += math.comb(free, extra)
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

    def run(self, judge: Judge, advance: Callable[[], None]) -> None:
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
