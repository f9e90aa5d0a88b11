"""Stepwise least squares on a small Gram matrix, by the sweep operator (Goodnight 1979).

The matrix holds some terms and then the responses. Once a set of terms is swept, every other
entry is what that set leaves unexplained, and sweeping a term again takes it back out.
"""

import numpy as np

from featsift.kernels.compile import REGROUP, helper, kernel

ALIASED = 1e-7
"""A term with less than this share of its length² left is spanned by the others."""
TIED = 1e-6
"""Of terms whose χ² differ by less, the first is taken, so that rounding does not choose."""


@helper(fastmath=REGROUP)
def _sweep(gram: np.ndarray, inside: np.ndarray, k: int) -> None:
    pivot, row = gram[k, k], gram[k]
    for j in range(len(row)):
        row[j] /= pivot
    for i in range(len(gram)):
        if i != k:
            other, factor = gram[i], gram[i, k]
            for j in range(len(row)):
                other[j] -= factor * row[j]
            other[k] = -factor / pivot
    row[k], inside[k] = 1 / pivot, not inside[k]


@kernel
def stepwise(
    gram: np.ndarray, start: int, bars: np.ndarray, most: int, rows: float, inside: np.ndarray
) -> None:
    """Mark in ``inside``, all false, the terms whose χ² passes their bar. ``gram`` is used up.

    The search begins with the first ``start`` terms, and admits no more than ``most`` in all.
    If ``rows`` is 0 the responses are white with a variance of 1, and their χ² add up. Otherwise
    each has its own residual variance on so many rows, and the largest χ² counts.
    """
    m, count = len(bars), 0
    least = np.empty(len(gram))
    for k in range(len(gram)):
        least[k] = ALIASED * gram[k, k]
    for k in range(start):
        if gram[k, k] > least[k]:
            _sweep(gram, inside, k)
            count += 1
    for _ in range(2 * m):
        best, best_lead = -1, TIED
        for k in range(m):
            if not inside[k] and (count >= most or gram[k, k] <= least[k]):
                continue
            gain = 0.0
            for r in range(m, len(gram)):
                square = gram[k, r] ** 2 / gram[k, k]
                if rows:
                    left = max(gram[r, r] - (0.0 if inside[k] else square), least[r])
                    gain = max(gain, square / left * (rows - count))
                else:
                    gain += square
            lead = bars[k] - gain if inside[k] else gain - bars[k]
            if lead > best_lead:
                best, best_lead = k, lead + TIED
        if best < 0:
            break
        _sweep(gram, inside, best)
        count += 1 if inside[best] else -1
