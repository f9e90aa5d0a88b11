"""The sums behind tests of columns against residuals.

``facts`` has a row for each row of the table. With weight w, residual r, m rows that it stands
for and q = w²/m, its fields are m, w, wr, q, qr, qr² and q²/m.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.saddlepoint import atoms_of, log_tails
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import centre_ranks, column, column_sizes

ROWS, WEIGHT, SUM, SQUARED, SQUARED_R, SQUARED_RR, FOURTH = range(7)
POWERS = 5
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
    ranks: Ranks, category: np.ndarray, weights: np.ndarray, total: float, n: int, by_row: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each value's mid-rank from 0 to 1, or a category's level; and the same of zero.

    The values are in sorted order, or ``by_row`` n for each column.
    """
    values = np.empty(n * len(category) if by_row else len(ranks.order))
    rest, scratch = np.empty(len(category)), np.empty(n + 1)
    for j in range(len(category)):
        order, level = column(ranks, j)
        place = column_sizes(ranks, j, weights, total, scratch)
        weight = centre_ranks(place)[0]
        for k in range(len(place)):
            place[k] = k if category[j] else 0.5 + place[k] / weight
        rest[j] = place[ranks.zero[j]] if ranks.zero[j] >= 0 else np.nan
        own = values[j * n if by_row else ranks.start[j] :]
        for i in range(n if by_row and len(level) < n else 0):
            own[i] = rest[j]
        for i in range(len(level)):
            own[uint32(order[i] if by_row else i)] = place[uint32(level[i])]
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


@helper
def origin_and_unit(values: np.ndarray, rest: float) -> tuple[float, float]:
    """A column's value in unlisted rows, or else its first; and a factor that frees it of units."""
    origin, size = rest, 0.0
    for value in values:
        if value == value:
            origin = origin if origin == origin else value
            size = max(size, abs(value - origin))
    return origin, 1 / size if size else 0.0


@kernel(fastmath={"contract"})
def power_sums(entries: Entries, facts: np.ndarray) -> np.ndarray:
    """Columns x powers 0 to 4 x fields: Σ aᵏ fact over listed values a, by `origin_and_unit`."""
    out = np.zeros((len(entries.count), POWERS, facts.shape[1]))
    for j in range(len(out)):
        values, rows = entries_of(entries, j)
        origin, unit = origin_and_unit(values, entries.rest[j])
        for field in range(facts.shape[1]):
            zeroth = first = second = third = fourth = 0.0
            for i in range(len(values)):
                if values[i] == values[i]:
                    a, fact = (values[i] - origin) * unit, facts[uint32(rows[i]), field]
                    square = a * a
                    zeroth, first, second = zeroth + fact, first + a * fact, second + square * fact
                    third, fourth = third + square * a * fact, fourth + square * square * fact
            out[j, 0, field], out[j, 1, field], out[j, 2, field] = zeroth, first, second
            out[j, 3, field], out[j, 4, field] = third, fourth
    return out


@kernel
def cell_sums(
    entries: Entries, cuts: np.ndarray, ends: np.ndarray, facts: np.ndarray
) -> np.ndarray:
    """The sums of ``facts`` by `cell_of` over listed values. Column j's cells end at ends[j]."""
    out = np.zeros((ends[-1], facts.shape[1]))
    for j in range(len(cuts)):
        values, rows = entries_of(entries, j)
        first = ends[j - 1] if j else 0
        for i in range(len(values)):
            cell, row = uint32(first + cell_of(values[i], cuts[j])), uint32(rows[i])
            for field in range(facts.shape[1]):
                out[cell, field] += facts[row, field]
    return out


@kernel
def line_tails(
    entries: Entries, facts: np.ndarray, n: np.ndarray, z: np.ndarray, atoms: np.ndarray
) -> np.ndarray:
    """`log_tails` of each column, of n rows, at its z. It is -inf where z is 0."""
    out, a, counts = np.empty(len(z)), np.empty(len(facts) + 1), np.empty(len(facts) + 1)
    for j in range(len(z)):
        out[j] = -np.inf
        if z[j]:
            values, rows = entries_of(entries, j)
            origin, unit = origin_and_unit(values, entries.rest[j])
            used, a[0], counts[0] = 1, 0.0, n[j]
            for i in range(len(values)):
                if values[i] == values[i]:
                    a[used], counts[used] = (values[i] - origin) * unit, facts[rows[i], ROWS]
                    counts[0] -= counts[used]
                    used += 1
            skipped = int(counts[0] < 1e-9 * n[j])
            out[j] = log_tails(z[j], atoms_of(a[skipped:used], counts[skipped:used]), atoms, n[j])
    return out
