"""Nearest-neighbour estimates of mutual information, on ranks.

Ranks are evenly spaced, so the neighbours on either side would tie. The one above is taken to be
the nearer: rank r + d is ``2d - 1`` steps from r, and r - d is ``2d`` steps. A count of the
points within some steps along one axis then needs no search.
"""

import numpy as np
from numpy import int32, uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import column, gather, restrict, shuffle_ties, spread

BOTH_CONTINUOUS, DISCRETE_COLUMN, DISCRETE_TARGET = range(3)
FAR = 2**31 - 1


@kernel
def neighbour_information(
    ranks: Ranks,
    pairing: np.ndarray,
    target: Ranks,
    y_level: np.ndarray,
    seeds: tuple[int, int],
    digamma: np.ndarray,
    k: int,
) -> np.ndarray:
    """Each column's information about the target, in nats. ``seeds`` break x's and y's ties."""
    n = len(y_level)
    out, by_row = np.full(len(pairing), np.nan), np.empty(n, int32)
    untied_y = shuffle_ties(target.order, target.level, seeds[1])
    for j in range(len(pairing)):
        order, level = column(ranks, j)
        if len(order) <= k:
            continue
        if pairing[j] == DISCRETE_TARGET:
            classes = gather(y_level, shuffle_ties(order, level, seeds[0]))
            out[j] = _ross(classes, target.levels[0], digamma, k)
            continue
        y_order, _ = restrict(untied_y, target.level, order, n)
        if pairing[j] == DISCRETE_COLUMN:
            spread(order, level, by_row)
            out[j] = _ross(gather(by_row, y_order), ranks.levels[j], digamma, k)
        else:
            untied_x = shuffle_ties(order, level, seeds[0])
            for i in range(len(order)):
                by_row[uint32(untied_x[i])] = i
            out[j] = _kraskov(gather(by_row, y_order), digamma, k)
    return out


@helper(inline="always")
def _steps(offset: int) -> int:
    return max(2 * offset - 1, -2 * offset)


@helper(inline="always")
def _within(rank: int, steps: int, n: int) -> int:
    """How many ranks are fewer than ``steps`` from this one, itself included."""
    return 1 + min(steps >> 1, n - 1 - rank) + min((steps - 1) >> 1, rank)


@helper
def _ross(classes: np.ndarray, n_classes: int, digamma: np.ndarray, k: int) -> float:
    """Ross (2014), for the classes in the order of the continuous variable.

    Rows alone in their class carry no evidence, and count as no information.
    """
    start = np.zeros(n_classes + 1, np.int64)
    for c in classes:
        start[uint32(c) + 1] += 1
    alone = np.empty(n_classes, np.bool_)
    for c in range(n_classes):
        alone[c] = start[c + 1] == 1
        start[c + 1] += start[c]
    place, ranks, n = start.copy(), np.empty(len(classes), int32), 0
    for c in classes:
        ranks[place[uint32(c)]] = n
        place[uint32(c)] += 1
        n += not alone[uint32(c)]
    total = 0.0
    for c in range(n_classes):
        own = ranks[start[c] : start[c + 1]]
        near = min(k, len(own) - 1)
        if near < 1:
            continue
        total += len(own) * (digamma[n] + digamma[near] - digamma[len(own)])
        for i in range(len(own)):
            # The nearest few are a run of the class's members: take the tightest that holds i.
            reach, rank = FAR, own[i]
            for first in range(max(i - near, 0), min(i, len(own) - 1 - near) + 1):
                low, high = own[uint32(first)], own[uint32(first + near)]
                reach = min(reach, max(2 * (rank - low), 2 * (high - rank) - 1))
            total -= digamma[uint32(_within(rank, reach, n))]
    return total / len(classes)


@helper
def _kraskov(x: np.ndarray, digamma: np.ndarray, k: int) -> float:
    """Kraskov, Stögbauer and Grassberger (2004), for the points (x[i], i).

    The points are dealt into upright strips, each of which is then in y order.
    """
    n = len(x)
    width_bits = max(2, int(0.5 * np.log2(k * n) + 0.5))
    strips = ((n - 1) >> width_bits) + 1
    strip_x, strip_y = np.empty(n, int32), np.empty(n, int32)
    place = np.arange(strips) << width_bits
    for y in range(n):
        at = place[x[y] >> width_bits]
        strip_x[at], strip_y[at] = x[y], y
        place[x[y] >> width_bits] += 1
    place = np.arange(strips) << width_bits
    nearest, total = np.empty(k, np.int64), 0.0
    for y in range(n):
        nearest[:] = FAR
        here = x[y]
        left = right = strip = here >> width_bits
        own = 1
        while True:
            first, end = strip << width_bits, min((strip + 1) << width_bits, n)
            at, reach = place[strip] + own, nearest[k - 1]
            while at < end and 2 * (strip_y[uint32(at)] - y) - 1 < reach:
                steps = max(_steps(strip_x[uint32(at)] - here), 2 * (strip_y[uint32(at)] - y) - 1)
                reach = _admit(nearest, steps)
                at += 1
            at = place[strip] - 1
            while at >= first and 2 * (y - strip_y[uint32(at)]) < reach:
                steps = max(_steps(strip_x[uint32(at)] - here), 2 * (y - strip_y[uint32(at)]))
                reach = _admit(nearest, steps)
                at -= 1
            to_left = _steps((left << width_bits) - 1 - here) if left else FAR
            to_right = _steps(((right + 1) << width_bits) - here) if right + 1 < strips else FAR
            if min(to_left, to_right) >= reach:
                break
            left, right = left - (to_left < to_right), right + (to_left >= to_right)
            strip, own = left if to_left < to_right else right, 0
        place[here >> width_bits] += 1
        total += digamma[uint32(_within(here, reach, n))] + digamma[uint32(_within(y, reach, n))]
    return digamma[n] + digamma[k] - total / n


@helper(inline="always")
def _admit(nearest: np.ndarray, steps: int) -> int:
    """Merge one distance into the sorted smallest few, without a branch; return the largest."""
    kept = steps
    for i in range(len(nearest)):
        kept, steps = min(nearest[i], steps), max(nearest[i], steps)
        nearest[i] = kept
    return kept
