"""Rank statistics of sorted columns against the sorted target, each on the rows that it has."""

import numpy as np
from numpy import int32, uint32

from featsift.kernels.compile import REGROUP, helper, kernel
from featsift.kernels.prefix import earlier_below
from featsift.kernels.sorting import Ranks, sort_together
from featsift.kernels.ties import (
    break_ties,
    centre_ranks,
    column,
    column_sizes,
    gather,
    restrict,
    shuffle_ties,
    spread,
    tie_sizes,
)


@kernel
def centred_ranks(
    order: np.ndarray, level: np.ndarray, weights: np.ndarray, n: int
) -> tuple[np.ndarray, float]:
    """Each row's mid-rank less the mean, times its weight; and the ranks' sum of squares."""
    rank = tie_sizes(order, level, weights, np.empty(len(order)))
    squares = centre_ranks(rank)[1]
    by_row = np.zeros(n)
    for i in range(len(order)):
        row = uint32(order[i])
        by_row[row] = rank[uint32(level[i])] * (weights[row] if len(weights) else 1.0)
    return by_row, squares


@kernel(fastmath=REGROUP)
def spearman_sums(
    ranks: Ranks,
    target: Ranks,
    y_ranks: np.ndarray,
    y_squares: float,
    weights: np.ndarray,
    total: float,
) -> np.ndarray:
    """Rows of Σxy, Σx², Σy² and Σw over centred mid-ranks. ``y_ranks`` is `centred_ranks`'s."""
    n = len(y_ranks)
    out, scratch = np.empty((4, len(ranks.count))), np.empty(n + 1)
    for j in range(len(ranks.count)):
        order, level = column(ranks, j)
        y, yy, xy = y_ranks, y_squares, 0.0
        if len(order) < n and ranks.zero[j] < 0:
            y, yy = centred_ranks(*restrict(target.order, target.level, order, n), weights, n)
        if ranks.levels[j] == len(order) and ranks.zero[j] < 0 and not len(weights):
            weight = float(len(order))
            xx = (weight**3 - weight) / 12
            for i in range(len(order)):
                xy += (i - (weight - 1) / 2) * y[uint32(order[i])]
        else:
            rank = column_sizes(ranks, j, weights, total, scratch)
            weight, xx = centre_ranks(rank)
            # The target's ranks sum to zero, so measuring from the zeros' rank leaves them out.
            base = rank[ranks.zero[j]] if ranks.zero[j] >= 0 else 0.0
            for i in range(len(order)):
                xy += (rank[uint32(level[i])] - base) * y[uint32(order[i])]
        out[0, j], out[1, j], out[2, j], out[3, j] = xy, xx, yy, weight
    return out


@kernel
def class_rank_sums(
    ranks: Ranks, codes: np.ndarray, class_totals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Columns x classes x (sum of centred mid-ranks, weight), and each column's Σ rank²."""
    out = np.zeros((len(ranks.count), len(class_totals), 2))
    squares, scratch = np.empty(len(out)), np.empty(len(codes) + 1)
    total = class_totals.sum()
    for j in range(len(out)):
        order, level = column(ranks, j)
        rank, sums = column_sizes(ranks, j, weights, total, scratch), out[j]
        squares[j] = centre_ranks(rank)[1]
        for i in range(len(order)):
            row = uint32(order[i])
            w = weights[row] if len(weights) else 1.0
            sums[uint32(codes[row]), 0] += w * rank[uint32(level[i])]
            sums[uint32(codes[row]), 1] += w
        if ranks.zero[j] >= 0:
            for k in range(len(class_totals)):
                sums[k, 0] += (class_totals[k] - sums[k, 1]) * rank[ranks.zero[j]]
                sums[k, 1] = class_totals[k]
    return out, squares


@helper
def _tie_sums(sizes: np.ndarray) -> tuple[float, float, float]:
    pairs = triples = spread_term = 0.0
    for t in sizes:
        pairs += t * (t - 1)
        triples += t * (t - 1) * (t - 2)
        spread_term += t * (t - 1) * (2 * t + 5)
    return pairs, triples, spread_term


@helper
def _surplus(level: np.ndarray, keys: np.ndarray, n_keys: int, y_pairs: float) -> float:
    """Concordant less discordant pairs, for y levels in x order that fall within each x tie."""
    below = earlier_below(keys, np.ones(len(keys), int32), n_keys)
    concordant = 0
    for i in range(len(below)):
        concordant += below[i]
    tied_in_x = tied_in_both = x_run = both_run = 0
    for i in range(1, len(level)):
        same_x = level[uint32(i)] == level[uint32(i - 1)]
        x_run = (x_run + 1) * same_x
        both_run = (both_run + 1) * (same_x & (keys[uint32(i)] == keys[uint32(i - 1)]))
        tied_in_x += x_run
        tied_in_both += both_run
    untied = len(keys) * (len(keys) - 1) // 2 - tied_in_x - y_pairs / 2 + tied_in_both
    return 2 * concordant - untied


@kernel
def kendall_sums(
    ranks: Ranks, target: Ranks, y_level: np.ndarray, y_ranks: np.ndarray
) -> np.ndarray:
    """Rows of S, then Σt(t-1), Σt(t-1)(t-2) and Σt(t-1)(2t+5) over x's ties, and over y's."""
    n = len(y_level)
    out, scratch, ones = np.empty((7, len(ranks.count))), np.empty(n + 1), np.empty(0)
    all_y_ties = _tie_sums(tie_sizes(target.order, target.level, ones, scratch))
    for j in range(len(ranks.count)):
        order, level = column(ranks, j)
        out[1, j], out[2, j], out[3, j] = _tie_sums(column_sizes(ranks, j, ones, float(n), scratch))
        y_ties, y_order, y_levels = all_y_ties, target.order, target.level
        if ranks.zero[j] >= 0:
            out[0, j] = _sparse_surplus(order, level, ranks.zero[j], y_level, y_ranks)
        else:
            if len(order) < n:
                y_order, y_levels = restrict(y_order, y_levels, order, n)
                y_ties = _tie_sums(tie_sizes(y_order, y_levels, ones, scratch))
            keys = gather(y_level, break_ties(order, level, y_order[::-1], n))
            out[0, j] = _surplus(level, keys, target.levels[0], y_ties[0])
        out[4, j], out[5, j], out[6, j] = y_ties
    return out


@helper
def _sparse_surplus(
    order: np.ndarray, level: np.ndarray, zero: int, y_level: np.ndarray, y_ranks: np.ndarray
) -> float:
    """S among the stored values, plus their pairs with the zeros, from the target's ranks alone."""
    m, ones = len(order), np.empty(0)
    if m == 0:
        return 0.0
    y, places = gather(y_level, order), np.arange(m).astype(int32)
    y_order = places.copy()
    sort_together(y, y_order)
    y_levels, keys = np.zeros(m, int32), np.empty(m, int32)
    for i in range(1, m):
        y_levels[i] = y_levels[i - 1] + (y[i] != y[i - 1])
    spread(y_order, y_levels, keys)
    keys = gather(keys, break_ties(places, level, y_order[::-1], m))
    y_pairs = _tie_sums(tie_sizes(y_order, y_levels, ones, np.empty(m)))[0]
    surplus = _surplus(level, keys, y_levels[-1] + 1, y_pairs)
    # Twice a centred rank is the rows below less the rows above.
    among_stored = centred_ranks(y_order, y_levels, ones, m)[0]
    for i in range(m):
        surplus += 2 * (y_ranks[order[i]] - among_stored[i]) * (1 if level[i] > zero else -1)
    return surplus


@kernel
def xi_sums(ranks: Ranks, target: Ranks, seed: int) -> np.ndarray:
    """Rows of Chatterjee's ξ and of τ², the variance of √n ξ. ``seed`` breaks x's ties."""
    n = len(target.order)
    out, at_most = np.empty((2, len(ranks.count))), np.empty(n, int32)
    prepared, spread_of_y, variance = False, 0.0, 0.0
    for j in range(len(ranks.count)):
        order, level = column(ranks, j)
        if len(order) < n or not prepared:
            y_order, y_level = restrict(target.order, target.level, order, n)
            spread_of_y, variance = _xi_null(y_order, y_level, at_most)
            prepared = len(order) == n
        r = gather(at_most, shuffle_ties(order, level, seed))
        jumps, later = 0, r[1:]
        for i in range(len(later)):
            jumps += abs(later[i] - r[i])
        out[0, j], out[1, j] = 1 - len(order) * (jumps / (2 * spread_of_y)), variance
    return out


@helper
def _xi_null(order: np.ndarray, level: np.ndarray, at_most: np.ndarray) -> tuple[float, float]:
    """Fill in how many y are at most each row's. Returns Σl(n - l), and τ²."""
    n = float(len(order))
    sizes = tie_sizes(order, level, np.empty(0), np.empty(len(order)))
    a = b = c = d = running = below = u = 0.0
    for i in range(len(order)):
        if i == u:
            below, u = u, u + sizes[level[i]]
        at_most[uint32(order[i])] = int32(u)
        running += u
        w = 2 * (n - i) - 1
        a += w * u * u
        b += (running + (n - i - 1) * u) ** 2
        c += w * u
        d += (n - below) * below
    return d, (a / n**4 - 2 * b / n**5 + (c / n**3) ** 2) / (d / n**3) ** 2
