"""The sums behind distance covariance, in O(n log n) time and O(n) memory."""

import numpy as np
from numpy import int32, uint32

from featsift.kernels.compile import REGROUP, helper, kernel
from featsift.kernels.prefix import earlier_below
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import column, gather, restrict, spread


@kernel
def sorted_distances(values: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted values, free of offset and units, and each one's total distance to the others."""
    x, n = gather(values, order), len(order)
    middle, span = x[n // 2], x[-1] - x[0]
    total = 0.0
    for i in range(n):
        x[i] = (x[i] - middle) * (1 / span)
        total += x[i]
    row_sums, before = np.empty(n), 0.0
    for i in range(n):
        row_sums[i] = (2 * i - n) * x[i] + total - 2 * before
        before += x[i]
    return x, row_sums


@helper(fastmath=REGROUP)
def _own_sums(x: np.ndarray, row_sums: np.ndarray) -> tuple[float, float, float]:
    """Σa_ij², Σa_i² and Σa_ij."""
    total = squares = row_squares = grand = 0.0
    for i in range(len(x)):
        total += x[i]
        squares += x[i] * x[i]
        row_squares += row_sums[i] * row_sums[i]
        grand += row_sums[i]
    return 2 * (len(x) * squares - total * total), row_squares, grand


@kernel
def distance_sums(
    values: np.ndarray, ranks: Ranks, y_values: np.ndarray, target: Ranks, y_level: np.ndarray
) -> np.ndarray:
    """For a_ij = |x_i - x_j| and b_ij likewise, with row sums a_i and b_i, the rows:

    Σa_ij b_ij, Σa_i b_i; Σa_ij², Σa_i², Σa_ij; Σb_ij², Σb_i², Σb_ij.

    In x order, Σa_ij b_ij = 2 Σ x_j (D_j - (b_j - D_j)), where D_j is the distance in y from j to
    the rows before it. That needs only the count and the sum of the earlier, smaller y.
    """
    n = len(y_values)
    out = np.full((8, len(values)), np.nan)
    y_at, b_at = np.empty(n), np.empty(n)
    prepared, y_sums = False, (0.0, 0.0, 0.0)
    for j in range(len(values)):
        order, _ = column(ranks, j)
        if ranks.levels[j] < 2:
            continue
        if len(order) < n or not prepared:
            y_order, _ = restrict(target.order, target.level, order, n)
            y, b = sorted_distances(y_values, y_order)
            spread(y_order, y, y_at)
            spread(y_order, b, b_at)
            prepared, y_sums = len(order) == n, _own_sums(y, b)
        x, a = sorted_distances(values[j], order)
        y, keys = gather(y_at, order), gather(y_level, order)
        count_below = earlier_below(keys, np.ones(len(keys), int32), target.levels[0])
        sum_below = earlier_below(keys, y, target.levels[0])
        products = row_products = before = 0.0
        for i in range(len(order)):
            to_earlier = y[i] * (2 * count_below[i] - i) + before - 2 * sum_below[i]
            b_i = b_at[uint32(order[i])]
            products += x[i] * (2 * to_earlier - b_i)
            row_products += a[i] * b_i
            before += y[i]
        out[0, j], out[1, j] = 2 * products, row_products
        out[2, j], out[3, j], out[4, j] = _own_sums(x, a)
        out[5, j], out[6, j], out[7, j] = y_sums
    return out
