"""ReliefF's neighbours and differences. Two values differ by min(|a - b|, 1): numbers are scaled
to a range of 1, and the codes of two levels are at least 1 apart.
"""

import numpy as np
from numpy import float32, uint32

from featsift.kernels.compile import kernel

TILE = 512


@kernel(fastmath=True)
def distances(columns: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Queries x rows. ``columns`` is float32, columns x rows, padded to a multiple of four."""
    n, one = columns.shape[1], float32(1)
    out = np.zeros((len(queries), n), float32)
    for first in range(0, n, TILE):
        end = min(first + TILE, n)
        for j in range(0, len(columns), 4):
            a, b = columns[j, first:end], columns[j + 1, first:end]
            c, d = columns[j + 2, first:end], columns[j + 3, first:end]
            for q in range(len(queries)):
                row, total = queries[q], out[q, first:end]
                qa, qb, qc, qd = (
                    columns[j, row],
                    columns[j + 1, row],
                    columns[j + 2, row],
                    columns[j + 3, row],
                )
                for i in range(len(total)):
                    pair = min(abs(a[i] - qa), one) + min(abs(b[i] - qb), one)
                    total[i] += pair + (min(abs(c[i] - qc), one) + min(abs(d[i] - qd), one))
    return out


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
        least[:] = np.inf
        for i in range(distance.shape[1]):
            c, d = uint32(classes[i]), distance[q, i]
            if d < least[c, uint32(k - 1)] and units[i] != units[queries[q]]:
                place = k - 1
                while place and least[c, place - 1] > d:
                    least[c, place], found[q, c, place] = (
                        least[c, place - 1],
                        found[q, c, place - 1],
                    )
                    place -= 1
                least[c, place], found[q, c, place] = d, i
    return found


@kernel(fastmath=True)
def weighted_differences(
    rows: np.ndarray, queries: np.ndarray, neighbours: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For each set of ``weights`` (sets x queries x neighbours), each column's Σ weight · difference."""
    out = np.zeros((len(weights), rows.shape[1]))
    for s in range(len(weights)):
        total = out[s]
        for q in range(len(queries)):
            for m in range(neighbours.shape[1]):
                a, b, weight = rows[queries[q]], rows[neighbours[q, m]], weights[s, q, m]
                for j in range(len(total)):
                    total[j] += weight * min(abs(a[j] - b[j]), 1.0)
    return out
