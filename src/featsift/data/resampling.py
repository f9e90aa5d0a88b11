"""The one resampler: every fold, subsample, bag and shadow, honouring groups and time."""

from __future__ import annotations

import math
import numbers
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.errors import InputError
from featsift.lazy import lazy

Fold = tuple[np.ndarray, np.ndarray]
UNUSED, TRAIN, HELD_OUT = 0, 1, 2
TIME_BLOCKS = 24


def generator(seed: int, *key: int | str) -> np.random.Generator:
    """The random stream that belongs to a task, whichever worker runs it."""
    words = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in key]
    return np.random.default_rng([seed, *words])


def is_count(cv: Any) -> bool:
    """Whether ``cv`` leaves the folds to a `Resampler`, as opposed to giving the caller's own."""
    return cv is None or isinstance(cv, numbers.Integral)


def renumber(labels: np.ndarray) -> np.ndarray:
    """Labels as 0, 1, ... in their sorted order."""
    return np.unique(labels, return_inverse=True)[1]


@dataclass(frozen=True)
class Resampler:
    """Draws rows. Rows of a group stay together, time runs forward, classes keep their shares.

    ``groups`` and ``time`` are numbered from 0 without gaps. ``origin`` maps rows to the
    caller's ``n_given``, where some were left out. ``copies`` says that the groups are copied rows.
    """

    n: int
    seed: int
    classes: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    origin: np.ndarray | None = None
    copies: bool = False
    n_given: int = 0

    @property
    def independent(self) -> bool:
        """Whether every row is a unit of its own."""
        return self.groups is None and self.time is None

    @lazy
    def units(self) -> np.ndarray:
        """For each row, the independent piece it belongs to: a stretch of time, a group, itself."""
        if self.time is not None:
            return self.stretches(TIME_BLOCKS)
        return np.arange(self.n) if self.groups is None else self.groups

    @lazy
    def n_units(self) -> int:
        return self.n if self.independent else int(self.units.max()) + 1

    def folds(self, cv: Any = None, repeats: int = 1) -> list[Fold]:
        """Training and held-out rows. ``cv`` is a count, a splitter, or index pairs.

        Each repeat is a fresh shuffle, with its folds side by side. Folds that no shuffle would
        change are given once: forward ones, a caller's, and those of one unit each.
        """
        if not is_count(cv):
            return self._given_folds(cv)
        count = 5 if cv is None else int(cv)
        if count < 2:
            raise InputError(f"cv must be at least 2, not {count}")
        if self.time is not None:
            return self._forward_folds(count)
        if cv is None:
            count = min(count, self.n_units)
        if self.n_units < max(count, 2):
            what = "rows (n_samples)" if self.groups is None else "groups"
            raise InputError(f"{max(count, 2)} folds need as many {what}; there are {self.n_units}")
        rng = generator(self.seed, "folds")
        deals = [self.deal(count, rng) for _ in range(repeats if self.n_units > count else 1)]
        held_out = [fold == k for fold in deals for k in range(count)]
        return parallel.run(_sides, held_out, local=True)

    def describe(self, folds: list[Fold], cv: Any = None) -> str:
        """How these folds were made, in a few words."""
        if not is_count(cv):
            return f"{len(folds)} folds as given"
        if self.time is not None:
            return f"{len(folds)} forward folds in time order"
        manner = "shuffled" if self.classes is None else "stratified"
        whole = ", copied rows together" if self.copies else ", groups kept whole"
        repeats = max(1, sum(len(test) for _, test in folds) // self.n)
        return (
            f"{len(folds) // repeats} {manner} folds"
            + (f", {repeats} times" if repeats > 1 else "")
            + (whole if self.groups is not None else "")
        )

    def sample(self, most: int) -> tuple[np.ndarray, np.ndarray | None]:
        """About ``most`` rows in order, and how many rows each stands for if that differs.

        Half of the sample is shared evenly among the strata, so a rare one keeps every row. A
        stratum's rows are drawn by whole groups, unless that would leave under a hundred of them.
        """
        strata = np.zeros(self.n, np.int16) if self.classes is None else self.classes
        sizes = np.bincount(strata)
        floor = np.minimum(sizes, -(-most // (2 * np.count_nonzero(sizes))))
        rare = floor > np.ceil(sizes * (most / self.n))
        rate = min(1.0, (most - floor[rare].sum()) / max(sizes[~rare].sum(), 1))
        quotas = np.where(rare, floor, np.ceil(sizes * rate)).astype(np.int64)
        rng = generator(self.seed, "sample")
        if self.groups is not None and np.bincount(self.groups).max() * 100 <= most:
            ticket = rng.random(self.n)[self.groups]
        else:
            ticket = rng.random(self.n)
        by_stratum = np.split(ticket[np.argsort(strata, kind="stable")], np.cumsum(sizes)[:-1])
        last = [
            np.partition(tickets, quota - 1)[quota - 1] if quota else 0
            for tickets, quota in zip(by_stratum, quotas, strict=True)
        ]
        rows = np.flatnonzero(ticket <= np.array(last)[strata])
        if not rare.any():
            return rows, None
        return rows, sizes[strata[rows]] / np.bincount(strata[rows])[strata[rows]]

    def deal(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """For each row, one of ``count`` even parts, with its unit whole."""
        turns = np.arange(count, dtype=np.min_scalar_type(count))
        part = np.empty(self.n_units, turns.dtype)
        part[self._shuffled_units(rng)] = np.tile(turns, -(-len(part) // count))[: len(part)]
        return part if self.independent else part[self.units]

    def halves(self, rng: np.random.Generator) -> Fold:
        """Two disjoint halves of the rows."""
        half = self.deal(2, rng)
        return np.flatnonzero(half == 0), np.flatnonzero(half == 1)

    def subsample(self, rng: np.random.Generator, fraction: float) -> np.ndarray:
        """About this share of the rows, in order, without replacement."""
        step = (np.arange(self.n_units + 1) + rng.random()) * fraction
        chosen = np.zeros(self.n_units, bool)
        chosen[self._shuffled_units(rng)] = np.diff(np.floor(step)) > 0
        return np.flatnonzero(chosen[self.units])

    def bootstrap(self, rng: np.random.Generator, fraction: float = 1.0) -> np.ndarray:
        """About this share of the rows, with replacement."""
        drawn = rng.integers(self.n_units, size=max(1, round(fraction * self.n_units)))
        return np.repeat(np.arange(self.n), np.bincount(drawn, minlength=self.n_units)[self.units])

    def bags(
        self, rng: np.random.Generator, trees: int, train: float, held_out: float
    ) -> np.ndarray:
        """Trees x units: whether each unit is TRAIN, HELD_OUT or UNUSED, in about these shares."""
        words = rng.bit_generator.random_raw(-(-trees * self.n_units // 8))
        drawn = words.view(np.uint8)[: trees * self.n_units].reshape(trees, self.n_units)
        trains = drawn < math.ceil(255 * train)
        if self.time is None:
            held = (drawn > 255 - math.ceil(255 * held_out)) & ~trains
            return trains.view(np.uint8) + held.view(np.uint8) * np.uint8(HELD_OUT)
        cut = rng.integers(self.n_units // 2, max(self.n_units * 9 // 10, 1) + 1, size=(trees, 1))
        return np.where(np.arange(self.n_units) < cut, trains * TRAIN, HELD_OUT).astype(np.uint8)

    def donors(self, rng: np.random.Generator) -> np.ndarray:
        """For each row, the row whose value it takes in a shadow or permuted column.

        Time is rotated and groups change places, so the column keeps its own structure.
        """
        if self.time is not None:
            sequence = np.argsort(self.time, kind="stable")
            donors = np.empty(self.n, np.int64)
            donors[sequence] = np.roll(sequence, int(self.n * rng.uniform(0.1, 0.9)) or 1)
            return donors
        if self.groups is None:
            return rng.permutation(self.n)
        sizes = np.bincount(self.groups)
        starts = np.cumsum(sizes) - sizes
        members = np.lexsort((rng.random(self.n), self.groups))
        place = np.empty(self.n, np.int64)
        place[np.argsort(self.groups, kind="stable")] = np.arange(self.n)
        other = rng.permutation(len(sizes))[self.groups]
        return members[starts[other] + (place - starts[self.groups]) % sizes[other]]

    def _shuffled_units(self, rng: np.random.Generator) -> np.ndarray:
        """The units at random, then sorted so that dealing them out balances classes and sizes."""
        units = rng.permutation(self.n_units)
        if self.time is not None:
            return units
        if self.groups is not None:
            magnitude = np.log2(np.bincount(self.groups)).astype(np.int8)
            units = units[np.argsort(-magnitude[units], kind="stable")]
        if self.classes is None:
            return units
        rarity = np.argsort(np.argsort(np.bincount(self.classes), kind="stable"))
        rarest = np.full(self.n_units, len(rarity), np.int16)
        np.minimum.at(rarest, self.units, rarity[self.classes].astype(np.int16))
        return units[np.argsort(rarest[units], kind="stable")]

    def stretches(self, count: int) -> np.ndarray:
        """Cut time into at most ``count`` even stretches, never between equal times."""
        assert self.time is not None
        sizes = np.bincount(self.time)
        if len(sizes) <= count:
            return self.time
        return renumber((np.cumsum(sizes) - sizes) * count // self.n)[self.time]

    def _forward_folds(self, count: int) -> list[Fold]:
        stretch = self.stretches(count + 1)
        folds = []
        if self.groups is not None and not self.copies:
            side = Resampler(self.n, self.seed, None, self.groups).deal(count, generator(self.seed))
        for k in range(1, int(stretch.max()) + 1):
            train, test = stretch < k, stretch == k
            if self.groups is not None:
                unseen = ~np.isin(self.groups, self.groups[train])
                if not self.copies and (test & unseen).sum() < test.sum() / count:
                    # The groups run all through time, so each fold sets some of them aside.
                    unseen = (unseen | (side == k - 1)) & np.isin(self.groups, self.groups[test])
                    train &= ~unseen
                test &= unseen
            if train.any() and test.any():
                folds.append((np.flatnonzero(train), np.flatnonzero(test)))
        if len(folds) < 2:
            raise InputError(
                "time (--time) needs at least 3 distinct values to make forward folds, and no one "
                "value or group may hold nearly all the rows"
            )
        return folds

    def _given_folds(self, cv: Any) -> list[Fold]:
        """A caller's folds, which count the caller's rows, less the rows that were left out."""
        origin = np.arange(self.n) if self.origin is None else self.origin
        position = np.full(max(self.n_given, int(origin.max()) + 1), -1)
        position[origin] = np.arange(self.n)
        if hasattr(cv, "split") and not isinstance(cv, str):
            cv = self._split(cv, position)
        elif isinstance(cv, str) or not isinstance(cv, Iterable):
            raise InputError(f"cv must be a number of folds, a splitter or index pairs, not {cv!r}")
        cv = list(cv)
        if any(np.isscalar(fold) or len(fold) != 2 for fold in cv):
            raise InputError(
                "cv must list pairs of training and held-out rows; for each row's fold, pass "
                "scikit-learn's PredefinedSplit"
            )
        given = [(_positions(train, position), _positions(test, position)) for train, test in cv]
        if not given:
            raise InputError("cv gave no folds; pass a list, since a generator is soon used up")
        pairs = [(train, test) for train, test in given if len(train) and len(test)]
        if not pairs:
            raise InputError("no fold of cv has rows with a target both to train on and to score")
        for train, test in pairs:
            if self.time is not None and self.time[train].max() > self.time[test].min():
                raise InputError("cv trains on rows later than those it scores; give cv a number")
            grouped = self.groups is not None and not self.copies
            if grouped and np.isin(self.groups[test], self.groups[train]).any():  # type: ignore[index]
                raise InputError("cv splits a group across folds; give cv a number, or GroupKFold")
        return pairs

    def _split(self, splitter: Any, position: np.ndarray) -> list[Fold]:
        """Ask a splitter. A row that was left out borrows the class and group of one in use."""
        like = np.where(position < 0, np.arange(len(position)) % self.n, position)
        kind = type(splitter)
        uses_groups = "Group" in kind.__name__ or not kind.__module__.startswith("skl")
        y = np.zeros(len(like)) if self.classes is None else self.classes[like]
        groups = self.groups[like] if self.groups is not None and not self.copies else None
        try:
            return list(splitter.split(np.zeros((len(y), 1)), y, groups if uses_groups else None))
        except ValueError as error:
            raise InputError(f"cv cannot split these rows: {error}") from error


def _sides(held_out: np.ndarray) -> Fold:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _positions(rows: Any, position: np.ndarray) -> np.ndarray:
    """The positions of those of the caller's rows that are in use."""
    rows = np.asarray(rows)
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
    if not len(rows) or rows.max() >= len(position) or rows.min() < -len(position):
        raise InputError("cv has a fold that is empty, or names rows that the table lacks")
    return position[rows][position[rows] >= 0]
