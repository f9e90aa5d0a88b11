"""The passes over rows and columns that the linear models cannot leave to BLAS."""

import numpy as np
from numpy import float32, uint64

from featsift.kernels.compile import kernel


@kernel
def pair_sums(
    bounds: np.ndarray, places: np.ndarray, values: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add a matrix whose sum with its transpose is X'WX, for X stored by compressed rows."""
    for i in range(len(weights)):
        where, stored = places[bounds[i] : bounds[i + 1]], values[bounds[i] : bounds[i + 1]]
        for a in range(len(where) if weights[i] else 0):
            line, weighted = out[uint64(where[a])], weights[i] * stored[a]
            line[uint64(where[a])] += weighted * stored[a] / 2
            for b in range(a):
                line[uint64(where[b])] += weighted * stored[b]


@kernel(fastmath={"contract"})
def standardize_rows(
    table: np.ndarray, rows: np.ndarray, share: np.ndarray, emphasis: np.ndarray, out: np.ndarray
) -> None:
    """Some rows of a C-ordered table, with means of 0 and standard deviations of ``emphasis``,
    each times the root of its share."""
    origin = table[rows[0]]  # sums from a value of its own leave a constant at exactly 0
    shifts, squares = np.zeros(len(origin)), np.zeros(len(origin))
    for i in range(len(rows)):
        row, weight = table[rows[i]], share[i]
        for j in range(len(row)):
            step = row[j] - origin[j]
            shifts[j] += weight * step
            squares[j] += weight * step * step
    means, factors = np.empty_like(origin), np.empty_like(origin)
    for j in range(len(origin)):
        variance = squares[j] - shifts[j] ** 2
        factors[j] = emphasis[j] / np.sqrt(variance) if variance > 0 else 0.0
        means[j] = origin[j] + shifts[j]
    for i in range(len(rows)):
        row, root, into = table[rows[i]], float32(np.sqrt(share[i])), out[i]
        for j in range(len(row)):
            into[j] = (row[j] - means[j]) * factors[j] * root


@kernel
def tame_ranges(ordered: np.ndarray, bounds: np.ndarray, reach: float, ranges: np.ndarray) -> None:
    """Each column's least and greatest value that is not wild. ``ordered`` is overwritten.

    A range starts as the middle four fifths of the distinct values, and takes in the next ones
    for as long as they lie within ``reach`` times its length.
    """
    for j in range(len(bounds) - 1):
        column, count = ordered[bounds[j] : bounds[j + 1]], 0
        for value in column:
            if value == value and (count == 0 or value != column[count - 1]):
                column[count] = value
                count += 1
        low = count // 10 + 1 if count >= 5 else 0
        high, grew = count - 1 - low, count > 0
        while grew:
            room = reach * (column[high] - column[low])
            down = low > 0 and column[low] - column[low - 1] <= room
            up = high < count - 1 and column[high + 1] - column[high] <= room
            low, high, grew = low - down, high + up, down or up
        ranges[0, j], ranges[1, j] = (column[low], column[high]) if count else (0.0, 0.0)
