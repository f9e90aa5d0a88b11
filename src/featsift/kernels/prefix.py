"""Running sums over keys: the O(n log n) step of Kendall's tau and of distance covariance."""

import numpy as np
from numpy import uint64

from featsift.kernels.compile import helper

RADIX_BITS = 4
RADIX = 1 << RADIX_BITS


@helper
def earlier_below(keys: np.ndarray, amounts: np.ndarray, n_keys: int) -> np.ndarray:
    """For each item, the total amount of the earlier items that have a smaller key.

    This is a Fenwick tree with 16 children a node, taken one digit of the key at a time. A node
    holds its children's running totals, so a query is one read and an update one vector sum.
    """
    totals = np.zeros(len(keys), amounts.dtype)
    above = np.zeros(RADIX * RADIX, amounts.dtype)
    for digit in range(RADIX):
        above[digit * RADIX + digit + 1 : (digit + 1) * RADIX] = 1
    shift = uint64(0)
    while (n_keys - 1) >> shift > 0:
        nodes = np.zeros(((n_keys - 1) >> shift) + RADIX, amounts.dtype)
        _add_digit(keys, amounts, shift, above, nodes, totals)
        shift += uint64(RADIX_BITS)
    return totals


@helper
def _add_digit(
    keys: np.ndarray,
    amounts: np.ndarray,
    shift: int,
    above: np.ndarray,
    nodes: np.ndarray,
    totals: np.ndarray,
) -> None:
    for i in range(len(keys)):
        child = uint64(keys[i]) >> shift
        digit = child & uint64(RADIX - 1)
        totals[i] += nodes[child]
        amount = amounts[i]
        for k in range(RADIX):
            nodes[child - digit + uint64(k)] += amount * above[digit * uint64(RADIX) + uint64(k)]
