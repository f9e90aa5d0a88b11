"""ReliefF's neighbours and differences. Two values differ by min(|a - b|, 1): numbers are scaled
to a range of 1, and the codes of two levels are at least 1 apart.
"""

import numpy as np
from numpy import float32, uint32, uint64

from featsift.kernels.compile import helper, kernel

TILE, STEP = 512, 8


@kernel(fastmath=True)
def distances(columns: np.ndarray, queries: np.ndarray, levels: bool) -> np.ndarray:
    """Queries x rows. ``columns`` is float32, columns x rows, with a multiple of STEP columns and
    of 32 rows, so that no loop has a remainder. ``levels`` says whether any is a category.
    """
    n = columns.shape[1]
    out = np.zeros((len(queries), n), float32)
    for first in range(0, n, TILE):
        for j in range(0, len(columns), STEP):
            for q in range(len(queries)):
                own = _eight(columns, j, uint64(queries[q]))
                for step in range(min(TILE, n - first)):
                    i = uint64(first + step)
                    other, total = _eight(columns, j, i), out[q, i]
                    for k in range(STEP):
                        gap = abs(other[k] - own[k])
                        total += min(gap, float32(1)) if levels else gap
                    out[q, i] = total
    return out


@helper(fastmath=True)
def _eight(columns: np.ndarray, first: int, row: int) -> tuple:
    """A row's values in STEP columns, as a tuple, which stays in registers."""
    c, j = columns, uint64(first)
    return (
        c[j, row],
        c[j + uint64(1), row],
        c[j + uint64(2), row],
        c[j + uint64(3), row],
        c[j + uint64(4), row],
        c[j + uint64(5), row],
        c[j + uint64(6), row],
        c[j + uint64(7), row],
    )


@kernel
def nearest(
    distance: np.ndarray,
    queries: np.ndarray,
    classes: np.ndarray,
    n_classes: int,
    units: np.ndarray,
    k: int,
) -> np.ndarray:
    """Queries x classes x k: the nearest rows of each class outside the query's unit, or -1."""
    found = np.full((len(queries), n_classes, k), -1, np.int64)
    least = np.empty((n_classes, k), float32)
    for q in range(len(queries)):
        least[:] = worst = float32(np.inf)
        # From the query on and round, or a sorted table would bring ever nearer rows.
        for start, stop in ((queries[q], len(classes)), (0, queries[q])):
            for i in range(uint64(start), uint64(stop)):
                c, d = uint32(classes[i]), distance[q, i]
                if d < worst and d < least[c, uint32(k - 1)] and units[i] != units[queries[q]]:
                    place = k - 1
                    while place and least[c, place - 1] > d:
                        least[c, place] = least[c, place - 1]
                        found[q, c, place] = found[q, c, place - 1]
                        place -= 1
                    least[c, place], found[q, c, place] = d, i
                    worst = least[0, k - 1]
                    for other in range(1, n_classes):
                        worst = max(worst, least[other, k - 1])
    return found


@kernel(fastmath=True)
def weighted_differences(
    rows: np.ndarray, queries: np.ndarray, neighbours: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Sets x columns: Σ weight · difference, for ``weights`` of sets x queries x neighbours."""
    out = np.zeros((len(weights), rows.shape[1]))
    for s in range(len(weights)):
        total = out[s]
        for q in range(len(queries)):
            for m in range(neighbours.shape[1]):
                a, b, weight = rows[queries[q]], rows[neighbours[q, m]], weights[s, q, m]
                for j in range(len(total)):
                    total[j] += weight * min(abs(a[j] - b[j]), 1.0)
    return out
