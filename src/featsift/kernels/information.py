"""Mutual information of binned columns with one discrete variable."""

import numpy as np
from numpy import uint32

from featsift.kernels.compile import kernel


@kernel
def information_with(
    codes: np.ndarray,
    n_bins: np.ndarray,
    partner: np.ndarray,
    weights: np.ndarray,
    xlogx: np.ndarray,
) -> np.ndarray:
    """Each column's information with ``partner``, whose levels are all used, less its bias.

    The bias is half the degrees of freedom over n, with Williams's factor for thin cells.
    ``xlogx`` tabulates m log m for counts, and is not used with weights.
    """
    across = np.zeros(partner.max() + 1)
    for i in range(len(partner)):
        across[partner[i]] += weights[i] if len(weights) else 1.0
    n, width = across.sum(), uint32(len(across))
    fixed, thin_across = n * np.log(n), -1.0
    for size in across:
        fixed -= size * np.log(size)
        thin_across += n / size
    out = np.empty(len(codes))
    counted, weighed = np.zeros(256 * width, np.int32), np.zeros(256 * width if len(weights) else 0)
    for j in range(len(codes)):
        code = codes[j]
        if len(weights):
            for i in range(len(code)):
                weighed[uint32(code[i] * width + partner[i])] += weights[i]
        else:
            for i in range(len(code)):
                counted[uint32(code[i] * width + partner[i])] += 1
        total, used, thin_down = fixed, 0, -1.0
        for first in range(0, n_bins[j] * width, width):
            size = 0.0
            for cell in range(first, first + width):
                if len(weights):
                    m, weighed[cell] = weighed[cell], 0.0
                    total += m * np.log(m) if m else 0.0
                else:
                    m, counted[uint32(cell)] = counted[uint32(cell)], 0
                    total += xlogx[uint32(m)]
                size += m
            if size:
                total -= size * np.log(size) if len(weights) else xlogx[uint32(size)]
                used, thin_down = used + 1, thin_down + n / size
        freedom = (used - 1) * (len(across) - 1)
        out[j] = (total - (freedom + min(thin_down * thin_across / (6 * n), freedom / 4)) / 2) / n
    return out
