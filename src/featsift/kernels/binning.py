"""Sorted columns as small whole numbers."""

import numpy as np
from numpy import int32, uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import bin_levels, column, column_sizes


@kernel
def bin_columns(
    ranks: Ranks,
    category: np.ndarray,
    weights: np.ndarray,
    total: float,
    wanted: int,
    fine_tails: bool,
    codes: np.ndarray,
) -> np.ndarray:
    """Fill ``codes`` (columns x rows) with bins from 1, and 0 for missing; return the bin counts.

    Numbers get ``wanted`` bins of even weight, or with ``fine_tails`` lighter ones towards either
    end, where values lie further apart. A category keeps its 255 first levels apart.
    """
    counts = np.empty(len(codes), np.int64)
    scratch, bin_of = np.empty(codes.shape[1] + 1), np.empty(codes.shape[1] + 1, int32)
    for j in range(len(codes)):
        order, level = column(ranks, j)
        if category[j]:
            for k in range(ranks.levels[j]):
                bin_of[k] = min(k, 254)
            counts[j] = min(ranks.levels[j], 255) + 1
        else:
            sizes = column_sizes(ranks, j, weights, total, scratch)
            if fine_tails and len(sizes) > wanted:
                _stress_tails(sizes)
            counts[j] = bin_levels(sizes, wanted, bin_of) + 1
        code = codes[j]
        code[:] = bin_of[ranks.zero[j]] + 1 if ranks.zero[j] >= 0 else 0
        for i in range(len(order)):
            code[uint32(order[i])] = bin_of[uint32(level[i])] + 1
    return counts


@kernel
def bin_extremes(values: np.ndarray, codes: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Columns x bins, less the bin of missing values: the least value in each, and the greatest."""
    least, greatest = np.full((len(codes), bins), np.inf), np.full((len(codes), bins), -np.inf)
    for j in range(len(codes)):
        for i in range(codes.shape[1]):
            k = codes[j, i]
            least[j, k] = min(least[j, k], values[j, i])
            greatest[j, k] = max(greatest[j, k], values[j, i])
    return least[:, 1:], greatest[:, 1:]


@helper
def _stress_tails(sizes: np.ndarray) -> None:
    """Divide the weight at quantile u by √(u(1−u)), which spaces the bins like an arcsine."""
    total, below = 0.0, 0.0
    for k in range(len(sizes)):
        total += sizes[k]
    for k in range(len(sizes)):
        size, middle = sizes[k], below + sizes[k] / 2
        sizes[k] = size / np.sqrt(np.float32(middle * (total - middle) / total**2 + 1e-12))
        below += size
