"""Tests of a column against residuals that hold under skew, weights, groups and time.

There are two: for a straight line, and for any difference between cells. Each takes the largest
of several p-values, since each of those fails where another holds. Exchanging rows or whole
units is right for any shape of the values, but needs equal variances. A sandwich or a jackknife
allows unequal ones, but fails when few rows carry the sum.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import renumber
from featsift.data.view import NO_WEIGHTS
from featsift.errors import InputError
from featsift.kernels import clusters, exchange, saddlepoint
from featsift.kernels.clusters import FEWEST_UNITS
from featsift.kernels.exchange import (
    FOURTH,
    ROWS,
    SQUARED,
    SQUARED_R,
    SQUARED_RR,
    SUM,
    WEIGHT,
    Entries,
)
from featsift.kernels.saddlepoint import SUSPECT_Z, TOLERANCE, is_lopsided, misleads
from featsift.lazy import lazy
from featsift.scores.partial import Covariates
from featsift.scores.tails import correlation_test, log_chi2_tail, log_f_tail

# Four halvings lead from here to FEWEST_UNITS.
STRETCHES = FEWEST_UNITS * 2**4


def is_plain(data: Dataset) -> bool:
    """Whether the rows are independent and count alike, as textbook tests assume."""
    return (data.weights is None or data.repeated) and not is_dependent(data)


def is_dependent(data: Dataset) -> bool:
    return data.groups is not None or data.time is not None


def partitions(data: Dataset, stretches: int) -> list[tuple[np.ndarray, bool]]:
    """Each way in which rows form independent units, and whether those are in order of time."""
    found = []
    if data.groups is not None:
        found.append((renumber(data.groups), False))
    if data.time is not None:
        found.append((data.resampler.stretches(stretches), True))
    return found


def too_few_units(data: Dataset) -> str | None:
    """Why no test is possible, if there are too few groups or times for one."""
    for role, values in (("groups", data.groups), ("time", data.time)):
        if values is not None and (count := len(np.unique(values))) < FEWEST_UNITS:
            return (
                f"too few groups to test: {role} has {count} distinct values, and p-values need "
                f"{FEWEST_UNITS}; name that column in adjust (--adjust) instead, or use rank"
            )
    return None


def require_units(data: Dataset) -> None:
    if problem := too_few_units(data):
        raise InputError(problem)


@dataclass(frozen=True)
class Residual:
    """What is left of one output of the target. ``values`` have a weighted mean of 0.

    ``robust`` says that their variance may depend on a column, though their mean does not.
    ``fixed`` holds the terms of the model that left them, which a tested column must lose too.
    """

    values: np.ndarray
    weights: np.ndarray | None
    repeated: bool
    robust: bool
    partitions: list[tuple[np.ndarray, bool]]
    fixed: Covariates | None = None

    @classmethod
    def each(cls, data: Dataset, outputs: np.ndarray, robust: bool = False) -> list["Residual"]:
        """One for each row of ``outputs`` that varies."""
        robust |= data.weights is not None and not data.repeated
        found, units = [], partitions(data, STRETCHES)
        for output in outputs:
            if (span := output.max() - output.min()) > 0:
                values = (output - np.average(output, weights=data.weights)) / span
                found.append(cls(values, data.weights, data.repeated, robust, units))
        return found

    @lazy
    def _distinct(self) -> tuple[np.ndarray, list[int]]:
        """The fields of `facts` that differ, and which of them each field is."""
        ones, r, w = np.ones(len(self.values)), self.values, self.weights
        if w is None or self.repeated:
            m = ones if w is None else w
            return np.column_stack([m, m * r, m * r * r]), [0, 0, 1, 0, 1, 2, 0]
        q = w * w
        return np.column_stack([ones, w, w * r, q, q * r, q * r * r, q * q]), list(range(7))

    @lazy
    def facts(self) -> np.ndarray:
        """What the kernels sum for each row."""
        return np.take(*self._distinct, axis=1)

    def _sums(self, kernel: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        facts, fields = self._distinct
        return kernel(*arguments, facts)[..., fields]

    @lazy
    def total(self) -> np.ndarray:
        return self._sums(np.matmul, np.ones(len(self.values)))

    @lazy
    def by_unit(self) -> list[tuple[np.ndarray, np.ndarray, bool]]:
        return [
            (unit, np.column_stack([np.bincount(unit, field) for field in self.facts.T]), in_order)
            for unit, in_order in self.partitions
        ]

    @lazy
    def _exchanged(self) -> tuple[np.ndarray, np.ndarray]:
        """The values that change places, and how many rows each stands for."""
        if self.weights is None:
            return self.values, NO_WEIGHTS
        return (
            (self.values, self.weights)
            if self.repeated
            else (self.values * self.weights, NO_WEIGHTS)
        )

    @lazy
    def lopsidedness(self) -> tuple[float, float] | None:
        """The skewness and excess kurtosis, unless they are as good as normal."""
        n, _, _, skewness, kurtosis = saddlepoint.shape(*self._exchanged)
        return (skewness, kurtosis) if is_lopsided(n, skewness, kurtosis) else None

    @lazy
    def shrinkage(self) -> float:
        """The factor by which adjusting the columns leaves the variance too small."""
        return 1.0 if self.fixed is None else self.fixed.shrinkage(self.values, self.repeated)

    @lazy
    def atoms(self) -> np.ndarray:
        return saddlepoint.atoms_of(*self._exchanged)

    @property
    def plain(self) -> bool:
        """Whether exchanging single rows is all that a test needs."""
        return not (self.robust or self.partitions)

    def tests(
        self, entries: Entries, binned: Entries | None = None, cuts: np.ndarray | None = None
    ) -> "Tests":
        """The test of a line and, with ``cuts``, of the cells that `exchange.cell_of` makes.

        The cells are those of ``binned``, if it is given.
        """
        binned, sums = binned or entries, self._centred_sums(entries)
        n, variance = sums[0, ROWS], _variance(sums[0])
        r = np.nan_to_num(sums[1, SUM] / np.sqrt(sums[2, ROWS] * variance * n), posinf=0, neginf=0)
        line = [_log_correlation_tail(r, n), self._skewed_tails(entries, sums, r * np.sqrt(n))]
        cells, skewed = [np.zeros(len(n))], line[1] > line[0] + np.log(TOLERANCE)
        if self.robust:
            line.append(_log_sandwich_tail(sums, self.shrinkage))
        if cuts is not None:
            freedom, *statistics = self._cell_statistics(binned, cuts)
            cells = [log_chi2_tail(statistic, freedom) for statistic in statistics]
            skewed = cells[1] > cells[0] + np.log(TOLERANCE)
        for unit, by_unit, in_order in self.by_unit:
            units, t, exchanged, worth, mended, t_freedom = clusters.line_tests(
                entries, self.facts, unit, by_unit, in_order
            )
            f = t * t / (self.fixed.unit_shrinkage(self.values, unit) if self.fixed else 1.0)
            line += [log_f_tail(f, 1.0, t_freedom), _log_correlation_tail(exchanged, worth)]
            line.append(mended)
            if cuts is not None:
                runs = units.clip(1) if in_order else np.full(len(n), len(by_unit))
                chi2, z = clusters.cell_tests(
                    binned, cuts, self.facts, unit, by_unit, runs.astype(np.int64)
                )
                # Of all sums of squared normal terms, a single one has the heaviest tail.
                cells += [log_chi2_tail(chi2, freedom), log_chi2_tail(1 + np.sqrt(2) * z, 1.0)]
        return Tests(r * np.sqrt(np.maximum(n - 1, 0)), _largest(line), _largest(cells), skewed)

    def skewed_tails(self, entries: Entries, z: np.ndarray) -> np.ndarray:
        """The log p-value of a line's z where skew makes the normal tail mislead; else -inf."""
        return self._skewed_tails(entries, self._centred_sums(entries), z)

    def _centred_sums(self, entries: Entries) -> np.ndarray:
        """Powers x fields x columns, of each column about its weighted mean."""
        sums = self._sums(exchange.power_sums, entries)
        sums[~np.isnan(entries.rest), 0] = self.total
        sums = sums.transpose(1, 2, 0).copy()
        mean = sums[1, WEIGHT] / sums[0, WEIGHT]
        for lowest in range(len(sums) - 1, 0, -1):  # the binomial theorem, by Pascal's triangle
            sums[-lowest:] -= mean * sums[-lowest - 1 : -1]
        return sums

    def _skewed_tails(self, entries: Entries, sums: np.ndarray, z: np.ndarray) -> np.ndarray:
        n = sums[0, ROWS]
        if self.lopsidedness:
            second, third, fourth = sums[2:, ROWS] / n
            skewness, kurtosis = third / second**1.5, fourth / second**2 - 3
            of_sum = skewness * self.lopsidedness[0] / n**0.5, kurtosis * self.lopsidedness[1] / n
            if (doubted := is_lopsided(n, skewness, kurtosis) & misleads(z, *of_sum)).any():
                # The atoms are those of all rows, among which the residuals may vary more.
                z = z * np.sqrt(np.minimum(_variance(sums[0]) / _variance(self.total), 1))
                z = np.where(doubted, z, 0)
                return exchange.line_tails(entries, self._distinct[0], n.copy(), z, self.atoms)
        return np.full(len(n), -np.inf)

    def _cell_statistics(self, entries: Entries, cuts: np.ndarray) -> tuple[np.ndarray, ...]:
        """The freedom, Pearson's χ² of the cells' sums, and that or in thin cells the deviance."""
        widths = np.where(cuts > 0, cuts + 2, exchange.MOST_CELLS)
        ends = widths.cumsum()
        sums = self._sums(exchange.cell_sums, entries, cuts, ends)
        unlisted = self.total - np.add.reduceat(sums, ends - widths)
        rest = np.nan_to_num(1 + entries.rest * cuts)  # as `cell_of` has it; no category has a rest
        sums[ends - widths + rest.astype(int)] += unlisted
        filled = sums[:, ROWS] > 1e-9 * self.total[ROWS]
        sums, column = sums[filled].T, np.repeat(np.arange(len(cuts)), widths)[filled]
        variance = np.fmax(_variance(self.total), self.robust * _variance(sums))
        n, excess = sums[ROWS], sums[SUM] / np.sqrt(variance)
        terms = np.square(excess) / n
        freedom, chi2 = np.bincount(column) - 1.0, np.bincount(column, terms)
        if self.lopsidedness:
            skewness, kurtosis = self.lopsidedness
            thin = np.bincount(column, misleads(terms**0.5, skewness / n**0.5, kurtosis / n)) > 0
            if (doubted := (thin & (chi2 > freedom + SUSPECT_Z * freedom**0.5))[column]).any():
                terms[doubted] = saddlepoint.deviances(excess[doubted], n[doubted], self.atoms)
        return np.where(freedom > 0, freedom, np.nan), chi2, np.bincount(column, terms)


@dataclass(frozen=True)
class Tests:
    """For each column, the line's z as if rows were exchangeable, and two log p-values.

    ``skewed`` marks where the target's shape would have misled the last of the tests asked for.
    """

    z: np.ndarray
    line: np.ndarray
    cells: np.ndarray
    skewed: np.ndarray


def simes(log_pvalues: Any) -> np.ndarray:
    """One log p-value for each column from several tests of it, a row each."""
    ordered = np.sort(log_pvalues, axis=0)
    allowance = np.log(len(ordered) / np.arange(1, len(ordered) + 1))
    return np.min(ordered + allowance[:, np.newaxis], axis=0, initial=0)


def _variance(sums: np.ndarray) -> np.ndarray:
    """That of the weighted residuals on some rows, from their sums of facts; NaN if it is none."""
    mean = sums[SUM] / sums[WEIGHT]
    squares = sums[SQUARED_RR] - 2 * mean * sums[SQUARED_R] + mean**2 * sums[SQUARED]
    return np.where(squares > 1e-12 * sums[SQUARED_RR], squares, np.nan) / sums[ROWS]


def _log_sandwich_tail(sums: np.ndarray, shrinkage: float) -> np.ndarray:
    """The slope's t test, with the variance Σ (a w e)² of the errors e about the fitted line."""
    level, slope = sums[0, SUM] / sums[0, WEIGHT], sums[1, SUM] / sums[2, WEIGHT]
    variance = sums[2, SQUARED_RR] - 2 * (level * sums[2, SQUARED_R] + slope * sums[3, SQUARED_R])
    variance += level**2 * sums[2, SQUARED] + slope**2 * sums[4, SQUARED]
    variance += 2 * level * slope * sums[3, SQUARED]
    # The rows that in effect carry the sum. They pull the line their way, and set the freedom.
    carriers = sums[2, SQUARED] ** 2 / sums[4, FOURTH]
    f = np.square(sums[1, SUM] * (1 - 1 / carriers)) / np.maximum(variance * shrinkage, 1e-300)
    return log_f_tail(f, 1.0, np.minimum(3 * carriers, sums[0, ROWS] - 2))


def _log_correlation_tail(r: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Capped short of a perfect fit, so that it stays finite."""
    return correlation_test(np.minimum(np.abs(r), 1 - 1e-15), n)[1]


def _largest(log_pvalues: list[np.ndarray]) -> np.ndarray:
    """A test that is undefined finds nothing."""
    largest = np.maximum.reduce(log_pvalues)
    return np.where(np.isnan(largest), 0.0, largest)
