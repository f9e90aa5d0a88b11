"""Telling from a bound which columns may be closely correlated."""

import numpy as np

from featsift.kernels.compile import REGROUP, kernel


@kernel(fastmath=REGROUP)
def may_exceed(
    products: np.ndarray, down: np.ndarray, across: np.ndarray, limit: float, found: np.ndarray
) -> None:
    """Mark each row i in which some |products[i, j]| + down[i]·across[j] is over the limit."""
    for i in range(len(down)):
        over, row, tail = False, products[i], down[i]
        for j in range(len(across)):
            over |= abs(row[j]) + tail * across[j] > limit
        found[i] = over
