"""Tests of columns against residuals, by what exchanging rows would give.

``facts`` has a row for each row of the table. With weight w, residual r, and m rows that it
stands for, its fields are m, w, wr, and w²/m times 1, r and r². ``total`` is their sum.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.saddlepoint import (
    SUSPECT_Z,
    atoms_of,
    is_lopsided,
    log_tails,
    misleads,
    saddle,
    shape,
)
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import centre_ranks, column, column_sizes

ROWS, WEIGHT, SUM, SQUARED, SQUARED_R, SQUARED_RR, FIELDS = range(7)
MOST_CELLS = 256


class Entries(NamedTuple):
    """Columns as values with their rows, so that a sparse one costs what it stores.

    Column j has ``count[j]`` values from ``start[j]``, whose rows are listed from ``first[j]``.
    Every other row holds ``rest[j]``. NaN is a missing value.
    """

    values: np.ndarray
    rows: np.ndarray
    start: np.ndarray
    first: np.ndarray
    count: np.ndarray
    rest: np.ndarray


@helper
def entries_of(entries: Entries, j: int) -> tuple[np.ndarray, np.ndarray]:
    start, first, count = entries.start[j], entries.first[j], entries.count[j]
    return entries.values[start : start + count], entries.rows[first : first + count]


@kernel
def quantiles_of_ranks(
    ranks: Ranks, category: np.ndarray, weights: np.ndarray, total: float, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each sorted value's mid-rank from 0 to 1, or a category's level; and the same of zero."""
    values, rest = np.empty(len(ranks.order)), np.empty(len(category))
    scratch = np.empty(n + 1)
    for j in range(len(category)):
        level, place = column(ranks, j)[1], column_sizes(ranks, j, weights, total, scratch)
        weight = centre_ranks(place)[0]
        for k in range(len(place)):
            place[k] = k if category[j] else 0.5 + place[k] / weight
        for i in range(len(level)):
            values[ranks.start[j] + i] = place[uint32(level[i])]
        rest[j] = place[ranks.zero[j]] if ranks.zero[j] >= 0 else np.nan
    return values, rest


@kernel
def quantiles_of_bins(codes: np.ndarray, category: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same from bins, of which the first is for missing values."""
    values, place = np.empty(codes.shape), np.empty(MOST_CELLS)
    for j in range(len(codes)):
        place[:] = 0.0
        for i in range(codes.shape[1]):
            place[codes[j, i]] += weights[i] if len(weights) else 1.0
        place[0] = 0.0
        weight = centre_ranks(place)[0]
        for k in range(MOST_CELLS):
            place[k] = k - 1 if category[j] else 0.5 + place[k] / weight
        place[0] = np.nan
        for i in range(codes.shape[1]):
            values[j, i] = place[codes[j, i]]
    return values


@helper
def cell_of(value: float, cuts: int) -> int:
    """0 for a missing value, and after it one of ``cuts`` quantiles or, if that is 0, a level."""
    return min(1 + int(value * max(cuts, 1)), MOST_CELLS - 1) if value == value else 0


@kernel
def line_tests(
    entries: Entries,
    facts: np.ndarray,
    total: np.ndarray,
    atoms: np.ndarray,
    robust: bool,
) -> np.ndarray:
    """Rows of each column's count, correlation with wr/m, log p-value, sandwich t and its freedom.

    The p-value is -inf unless skew makes the correlation's own test mislead, which needs the
    ``atoms`` of wr/m.
    """
    out, n_rows = np.zeros((5, len(entries.count))), len(facts)
    a, counts, others = np.empty(n_rows + 1), np.empty(n_rows + 1), np.empty(FIELDS)
    _, _, _, b_skewness, b_kurtosis = shape(atoms[0], atoms[1])
    for j in range(len(entries.count)):
        values, rows = entries_of(entries, j)
        rest, used = entries.rest[j], 0
        n = weight = total_r = q = q_r = q_rr = total_a = low = high = 0.0
        shift = rest
        for i in range(len(values)):
            if values[i] == values[i]:
                shift = shift if shift == shift else values[i]
                fact, d = facts[uint32(rows[i])], values[i] - shift
                n, weight, total_r = n + fact[ROWS], weight + fact[WEIGHT], total_r + fact[SUM]
                q, q_r, q_rr = q + fact[SQUARED], q_r + fact[SQUARED_R], q_rr + fact[SQUARED_RR]
                total_a, low, high = total_a + fact[WEIGHT] * d, min(low, d), max(high, d)
        if rest == rest:
            for field, stored in enumerate((n, weight, total_r, q, q_r, q_rr)):
                others[field] = total[field] - stored
            n, weight, total_r = total[ROWS], total[WEIGHT], total[SUM]
            q, q_r, q_rr = total[SQUARED], total[SQUARED_R], total[SQUARED_RR]
        out[0, j], out[2, j] = n, -np.inf
        mean_a, mean_r, unit = total_a / weight, total_r / weight, 1 / (high - low)
        rr = q_rr - 2 * mean_r * q_r + mean_r**2 * q
        if not (high > low and rr > 1e-12 * q_rr):
            continue
        terms = len(values) + (rest == rest and len(values) < n_rows)
        cross = aa = weighted_aa = 0.0
        for i in range(terms):
            value = values[i] if i < len(values) else rest
            if value == value:
                fact = facts[uint32(rows[i])] if i < len(values) else others
                d = (value - shift - mean_a) * unit
                a[used], counts[used] = d, fact[ROWS]
                cross += d * fact[SUM]
                aa += d * d * fact[ROWS]
                weighted_aa += d * d * fact[WEIGHT]
                used += 1
        out[1, j] = cross / math.sqrt(aa * rr)
        z = out[1, j] * math.sqrt(n)
        if atoms.shape[1] and abs(z) > SUSPECT_Z:
            _, _, _, skewness, kurtosis = shape(a[:used], counts[:used])
            of_sum = skewness * b_skewness / math.sqrt(n), kurtosis * b_kurtosis / n
            if is_lopsided(n, skewness, kurtosis) and misleads(z, *of_sum):
                # The atoms are those of all rows, among which the residuals may vary more.
                z *= min(1.0, math.sqrt(rr / n * total[ROWS] / total[SQUARED_RR]))
                out[2, j] = log_tails(z, atoms_of(a[:used], counts[:used]), atoms, n)
        variance = say = say_squared = 0.0
        for i in range(terms * robust):
            value = values[i] if i < len(values) else rest
            if value == value:
                fact = facts[uint32(rows[i])] if i < len(values) else others
                d = (value - shift - mean_a) * unit
                fitted = mean_r + d * cross / weighted_aa
                left = fact[SQUARED_RR] - 2 * fitted * fact[SQUARED_R] + fitted**2 * fact[SQUARED]
                leverage = d * d * fact[WEIGHT] / fact[ROWS] / weighted_aa
                variance += left * (d / max(1 - leverage, 1e-4)) ** 2
                say += d * d * fact[SQUARED]
                say_squared += (d * d * fact[SQUARED]) ** 2 / fact[ROWS]
        out[3, j] = cross / math.sqrt(max(variance, 0.0))
        out[4, j] = min(n - 2, 3 * say**2 / say_squared)  # Satterthwaite's; n for a normal column
    return out


@kernel
def cell_tests(
    entries: Entries,
    cuts: np.ndarray,
    facts: np.ndarray,
    total: np.ndarray,
    atoms: np.ndarray,
    robust: bool,
) -> np.ndarray:
    """Rows of the freedom, Pearson's χ² and the deviance of the residuals' sums by `cell_of`.

    Without ``atoms`` the two are the same. If ``robust``, no cell's variance is below its own.
    """
    out, cells = np.zeros((3, len(cuts))), np.empty((MOST_CELLS, FIELDS))
    variance, equal = total[SQUARED_RR] / total[ROWS], np.ones((2, 1))
    for j in range(len(cuts)):
        values, rows = entries_of(entries, j)
        table = cells[: cuts[j] + 2 if cuts[j] else MOST_CELLS]
        table[:] = 0.0
        for i in range(len(values)):
            cell, row = uint32(cell_of(values[i], cuts[j])), uint32(rows[i])
            for field in range(FIELDS):
                table[cell, field] += facts[row, field]
        for field in range(FIELDS if len(values) < len(facts) else 0):
            unlisted = total[field]
            for cell in range(len(table)):
                unlisted -= table[cell, field]
            table[cell_of(entries.rest[j], cuts[j]), field] += unlisted
        for sums in table:
            if sums[ROWS] > 1e-9 * total[ROWS]:
                mean = sums[SUM] / sums[WEIGHT]
                own = sums[SQUARED_RR] - 2 * mean * sums[SQUARED_R] + mean**2 * sums[SQUARED]
                sums[SUM] /= math.sqrt(max(variance, robust * own / sums[ROWS]))
                out[0, j] += 1
                out[1, j] += sums[SUM] ** 2 / sums[ROWS]
        out[0, j] -= 1
        if atoms.shape[1] and out[1, j] > out[0, j] + SUSPECT_Z * math.sqrt(out[0, j]):
            for sums in table:
                if sums[ROWS] > 1e-9 * total[ROWS] and abs(sums[SUM]) > 1e-9:
                    out[2, j] += saddle(sums[SUM], equal, atoms, sums[ROWS])[0]
        else:
            out[2, j] = out[1, j]
    return out
