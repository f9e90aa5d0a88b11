"""Tests of a column against residuals that hold under skew, weights, groups and time.

There are two: for a straight line, and for any difference between cells. Each takes the largest
of several p-values, since each of those fails where another holds. Exchanging rows or whole
units is right for any shape of the values, but needs equal variances. A sandwich or a jackknife
allows unequal ones, but fails when few rows carry the sum.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from featsift.data.blocks import Bins, Block
from featsift.data.dataset import NO_WEIGHTS, Dataset
from featsift.data.resampling import renumber
from featsift.errors import InputError
from featsift.kernels import clusters, exchange, saddlepoint
from featsift.kernels.clusters import FEWEST_UNITS
from featsift.kernels.exchange import Entries
from featsift.lazy import lazy
from featsift.scores.tails import correlation_test, log_chi2_tail, log_f_tail

# Four halvings lead from here to FEWEST_UNITS.
STRETCHES = FEWEST_UNITS * 2**4
NO_ATOMS = np.empty((2, 0))


def is_plain(data: Dataset) -> bool:
    """Whether the rows are independent and count alike, as textbook tests assume."""
    return (data.weights is None or data.repeated) and not is_dependent(data)


def is_dependent(data: Dataset) -> bool:
    return data.groups is not None or data.time is not None


def partitions(data: Dataset) -> list[tuple[np.ndarray, bool]]:
    """Each way in which rows form independent units, and whether those are in order of time."""
    found = []
    if data.groups is not None:
        found.append((renumber(data.groups), False))
    if data.time is not None:
        found.append((data.resampler.stretches(STRETCHES), True))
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
    """

    values: np.ndarray
    weights: np.ndarray | None
    repeated: bool
    robust: bool
    partitions: list[tuple[np.ndarray, bool]]

    @classmethod
    def each(cls, data: Dataset, outputs: np.ndarray, robust: bool = False) -> list["Residual"]:
        """One for each row of ``outputs`` that varies."""
        robust |= data.weights is not None and not data.repeated
        found, units = [], partitions(data)
        for output in outputs:
            if (span := output.max() - output.min()) > 0:
                values = (output - np.average(output, weights=data.weights)) / span
                found.append(cls(values, data.weights, data.repeated, robust, units))
        return found

    @lazy
    def facts(self) -> np.ndarray:
        ones, r = np.ones(len(self.values)), self.values
        weights = ones if self.weights is None else self.weights
        rows = weights if self.repeated else ones
        squared = weights * weights / rows
        return np.column_stack([rows, weights, weights * r, squared, squared * r, squared * r * r])

    @lazy
    def total(self) -> np.ndarray:
        return np.ones(len(self.values)) @ self.facts

    @lazy
    def by_unit(self) -> list[tuple[np.ndarray, np.ndarray, bool]]:
        return [
            (unit, np.column_stack([np.bincount(unit, field) for field in self.facts.T]), in_order)
            for unit, in_order in self.partitions
        ]

    @lazy
    def atoms(self) -> np.ndarray:
        """The distribution of what is exchanged, or nothing if it is as good as normal."""
        values, counts = self.values, NO_WEIGHTS
        if self.weights is not None:
            values, counts = (
                (values, self.weights) if self.repeated else (values * self.weights, counts)
            )
        n, _, _, skewness, kurtosis = saddlepoint.shape(values, counts)
        lopsided = saddlepoint.is_lopsided(n, skewness, kurtosis)
        return saddlepoint.atoms_of(values, counts) if lopsided else NO_ATOMS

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
        common, binned = (self.facts, self.total, self.atoms, self.robust), binned or entries
        n, r, mended, t, t_freedom = exchange.line_tests(entries, *common)
        line, cells = [_log_correlation_tail(r, n), mended], [np.zeros(len(n))]
        skewed = mended > line[0] + np.log(saddlepoint.TOLERANCE)
        if self.robust:
            line.append(log_f_tail(t * t, 1.0, t_freedom))
        if cuts is not None:
            freedom, *statistics = exchange.cell_tests(binned, cuts, *common)
            freedom[freedom < 1] = np.nan
            cells = [log_chi2_tail(statistic, freedom) for statistic in statistics]
            skewed = cells[1] > cells[0] + np.log(saddlepoint.TOLERANCE)
        for unit, by_unit, in_order in self.by_unit:
            units, t, exchanged, worth, mended = clusters.line_tests(
                entries, self.facts, unit, by_unit, in_order
            )
            line += [log_f_tail(t * t, 1.0, units - 1), _log_correlation_tail(exchanged, worth)]
            line.append(mended)
            if cuts is not None:
                runs = units.clip(1) if in_order else np.full(len(n), len(by_unit))
                chi2, z = clusters.cell_tests(
                    binned, cuts, self.facts, unit, by_unit, runs.astype(np.int64)
                )
                # Of all sums of squared normal terms, a single one has the heaviest tail.
                cells += [log_chi2_tail(chi2, freedom), log_chi2_tail(1 + np.sqrt(2) * z, 1.0)]
        return Tests(r * np.sqrt(np.maximum(n - 1, 0)), _largest(line), _largest(cells), skewed)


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


def dense_entries(values: np.ndarray) -> Entries:
    """Entries of an array of columns x rows."""
    width, n = values.shape
    flat, start = np.require(values, float, "CW").ravel(), np.arange(width) * n
    rows, rest = np.arange(n, dtype=np.int32), np.full(width, np.nan)
    return Entries(flat, rows, start, 0 * start, np.full(width, n), rest)


def value_entries(block: Block) -> Entries:
    stored: scipy.sparse.csc_array | None = block.stored
    if stored is None:
        return dense_entries(block.values)
    bounds, values = stored.indptr.astype(np.int64), stored.data.astype(float)
    rows, start = stored.indices.astype(np.int32), bounds[:-1]
    return Entries(values, rows, start, start, np.diff(bounds), np.zeros(len(start)))


def quantile_entries(block: Block) -> Entries:
    """Each value's mid-rank, from 0 to 1, or a category's level."""
    data, ranks = block.data, block.ranks
    values, rest = exchange.quantiles_of_ranks(
        ranks, block.category, data.kernel_weights, data.total_weight, data.n_rows
    )
    return Entries(values, ranks.order, ranks.start, ranks.start, ranks.count, rest)


def spread_out(entries: Entries, n: int) -> np.ndarray:
    """Entries as an array of columns x rows."""
    values = np.repeat(entries.rest[:, np.newaxis], n, axis=1)
    for j, (start, first, count) in enumerate(zip(*entries[2:5], strict=True)):
        values[j, entries.rows[first : first + count]] = entries.values[start : start + count]
    return values


def quantiles(block: Block) -> np.ndarray:
    return spread_out(quantile_entries(block), block.data.n_rows)


def target_quantiles(data: Dataset) -> np.ndarray:
    """The target's mid-ranks from 0 to 1, as an array of one row."""
    levels = data.target.levels
    sizes = np.bincount(levels, data.weights)
    return ((sizes.cumsum() - sizes / 2) / sizes.sum())[levels][np.newaxis]


def binned_entries(bins: Bins, weights: np.ndarray) -> Entries:
    """`quantile_entries` as nearly as bins give them."""
    codes = np.ascontiguousarray(bins.codes)
    return dense_entries(exchange.quantiles_of_bins(codes, bins.category, weights))


def _log_correlation_tail(r: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Capped short of a perfect fit, so that it stays finite."""
    return correlation_test(np.minimum(np.abs(r), 1 - 1e-15), n)[1]


def _largest(log_pvalues: list[np.ndarray]) -> np.ndarray:
    """A test that is undefined finds nothing."""
    largest = np.maximum.reduce(log_pvalues)
    return np.where(np.isnan(largest), 0.0, largest)
