"""Statistics of the table of counts of a column's bins against the target's."""

import math

import numpy as np
from numpy import int32, uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.saddlepoint import misleads
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import bin_levels, column, column_sizes

# A cell that expects fewer rows than this can have a skewed count.
THIN = 20


@kernel
def level_bins(ranks: Ranks, weights: np.ndarray, total: float, wanted: int) -> np.ndarray:
    """The bin of each level of a single column."""
    bin_of = np.empty(ranks.levels[0], int32)
    bin_levels(
        column_sizes(ranks, np.int64(0), weights, total, np.empty(len(bin_of))), wanted, bin_of
    )
    return bin_of


@kernel
def largest_ties(ranks: Ranks, n: int) -> np.ndarray:
    """The number of rows that hold each column's commonest value."""
    largest, scratch, ones = np.ones(len(ranks.count)), np.empty(n + 1), np.empty(0)
    for j in range(len(largest)):
        if ranks.levels[j] != ranks.count[j] or ranks.zero[j] >= 0:
            largest[j] = _largest_and_total(column_sizes(ranks, j, ones, float(n), scratch))[0]
    return largest


@helper
def _largest_and_total(sizes: np.ndarray) -> tuple[float, float]:
    largest = total = 0.0
    for size in sizes:
        largest, total = max(largest, size), total + size
    return largest, total


@kernel
def table_statistics(
    ranks: Ranks,
    wanted: np.ndarray,
    codes: np.ndarray,
    totals: np.ndarray,
    weights: np.ndarray,
    information: bool,
) -> np.ndarray:
    """`_chi_square`, or `_information`, of each column in ``wanted`` bins; 0 bins skips it."""
    out = np.empty((4, len(wanted)))
    out[:] = np.nan
    scratch, bin_of = np.empty(len(codes) + 1), np.empty(len(codes) + 1, int32)
    total, across = totals.sum(), np.empty(len(totals))
    for j in range(len(wanted)):
        if not wanted[j] or ranks.levels[j] < 2:
            continue
        order, level = column(ranks, j)
        sizes, n_bins = column_sizes(ranks, j, weights, total, scratch), wanted[j]
        if len(sizes) > n_bins and not information:
            # The rows off a dominant value get only their share of bins, or cells would be thin.
            largest, whole = _largest_and_total(sizes)
            n_bins = min(n_bins, max(3, 2 + int(n_bins * (1 - largest / whole))))
        n_bins = bin_levels(sizes, n_bins, bin_of)
        table = np.zeros((n_bins, len(totals)))
        for i in range(len(order)):
            row = uint32(order[i])
            cell = uint32(bin_of[uint32(level[i])]), uint32(codes[row])
            table[cell] += weights[row] if len(weights) else 1.0
        down = scratch[:n_bins]
        _margins(table, down, across)
        if ranks.zero[j] >= 0:
            for k in range(len(totals)):
                table[bin_of[ranks.zero[j]], k] += max(totals[k] - across[k], 0.0)
            _margins(table, down, across)
        if information:
            out[0, j] = _information(table, down, across)
        else:
            out[0, j], out[1, j], out[2, j], out[3, j] = _chi_square(table, down, across)
    return out


@helper
def _margins(table: np.ndarray, down: np.ndarray, across: np.ndarray) -> None:
    down[:] = 0.0
    across[:] = 0.0
    for r in range(len(down)):
        for k in range(len(across)):
            down[r] += table[r, k]
            across[k] += table[r, k]


@helper
def _skewness(share: float) -> float:
    return abs(1 - 2 * share) / math.sqrt(share * (1 - share))


@helper
def _chi_square(
    table: np.ndarray, down: np.ndarray, across: np.ndarray
) -> tuple[float, float, float, float]:
    """Pearson's χ² and its freedom. Where cells are too thin for its tail, also the
    likelihood-ratio G and the log of the table's own probability; otherwise inf and -inf.
    """
    n, chi, classes, least, skewness = across.sum(), 0.0, 0, np.inf, 0.0
    for k in range(len(across)):
        if across[k] > 0:
            classes += 1
            for r in range(len(down)):
                expected = down[r] * across[k] / n
                chi += (table[r, k] - expected) ** 2 / expected
                least = min(least, expected)
                if expected < THIN:
                    skewness = max(skewness, _skewness(down[r] / n) * _skewness(across[k] / n))
    freedom = (len(down) - 1.0) * (classes - 1.0)
    z = (chi - freedom) / math.sqrt(2 * freedom) if freedom > 1 else math.sqrt(chi)
    if least >= 1 and not (z > 0 and misleads(z, skewness / math.sqrt(n), 0.0)):
        return chi, freedom, np.inf, -np.inf
    g, log_chance = 0.0, -math.lgamma(n + 1)
    for k in range(len(across)):
        log_chance += math.lgamma(across[k] + 1)
    for r in range(len(down)):
        log_chance += math.lgamma(down[r] + 1)
        for k in range(len(across)):
            if table[r, k] > 0:
                g += 2 * table[r, k] * np.log(table[r, k] * n / (down[r] * across[k]))
                log_chance -= math.lgamma(table[r, k] + 1)
    return chi, freedom, g, log_chance


@helper
def _information(table: np.ndarray, down: np.ndarray, across: np.ndarray) -> float:
    """Mutual information less its mean over all tables with these margins (Vinh et al. 2010)."""
    n, total, chance = across.sum(), 0.0, 0.0
    for k in range(len(across)):
        for r in range(len(down) if across[k] > 0 else 0):
            if table[r, k] > 0:
                total += table[r, k] * np.log(table[r, k] * n / (down[r] * across[k]))
            if r == 0 or down[r] != down[r - 1]:
                chance = _expected_term(down[r], across[k], n)
            total -= chance
    return total / n


@helper
def _expected_term(a: float, b: float, n: float) -> float:
    """The mean of k log(k/μ) for a hypergeometric cell count k with margins a and b, mean μ."""
    mean = a * b / n
    if mean > 500:  # the series about the mean is then exact to far below 1e-9 of the result
        variance = mean * (n - a) * (n - b) / (n * (n - 1))
        third = variance * (n - 2 * a) * (n - 2 * b) / (n * (n - 2))
        return variance / (2 * mean) - third / (6 * mean**2) + variance**2 / (4 * mean**3)
    mode = np.floor((a + 1) * (b + 1) / (n + 2))
    mass = total = 0.0
    k, chance = mode, 1.0
    while chance > 1e-14:
        mass += chance
        total += chance * k * np.log(k / mean) if k else 0.0
        chance *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
        k += 1
    k, chance = mode, 1.0
    while chance > 1e-14 and k > 0:
        chance *= k * (n - a - b + k) / ((a - k + 1) * (b - k + 1))
        k -= 1
        mass += chance
        total += chance * k * np.log(k / mean) if k else 0.0
    return total / mass
