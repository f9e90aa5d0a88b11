"""The histogram forest: growing trees on uint8 bins.

A split maximises Σ s²/w over the two sides and the outputs, where s sums the weighted target and
w the weights: variance for numbers, Gini for classes. A row's s and w are packed into one
integer, so a histogram costs one addition a row.

A feature is a column seen through a view. View 0 is the table, and view v takes each row's value
from ``donors[v]``, which makes a shadow without copying anything.
"""

from typing import NamedTuple

import numpy as np
from numpy import int32, int64, uint8, uint32, uint64

from featsift.kernels.compile import helper, kernel
from featsift.kernels.ties import draw

WEIGHT_BITS = 28
WEIGHT_MASK = (1 << WEIGHT_BITS) - 1
TRAIN, HELD_OUT = 1, 2


class Table(NamedTuple):
    """Binned columns, and for each row its packed sums, output, target, weight and unit."""

    codes: np.ndarray
    n_bins: np.ndarray
    category: np.ndarray
    packed: np.ndarray
    output: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    units: np.ndarray


class Features(NamedTuple):
    column: np.ndarray
    seen_in: np.ndarray
    donors: np.ndarray


class Trees(NamedTuple):
    """Trees x nodes. The bins in the bit set ``right`` go to ``child + 1``, the rest to ``child``.

    A leaf is its own child. ``roles`` is trees x units, and ``value`` has a last axis of outputs.
    """

    roles: np.ndarray
    feature: np.ndarray
    child: np.ndarray
    right: np.ndarray
    value: np.ndarray
    gain: np.ndarray


@kernel
def grow(
    table: Table,
    features: Features,
    trees: Trees,
    seeds: np.ndarray,
    depth: int,
    least_weight: int,
    tries: int,
    unit: float,
) -> None:
    """Fill in zeroed ``trees``, with ``tries`` features a node. A target of 1 packs to ``unit``."""
    n, (n_trees, most_nodes, outputs) = len(table.y), trees.value.shape
    rows = np.empty(n + 1, int32)
    spare = np.empty(n, int32)
    seen = np.empty(features.donors.shape, int32)
    packed, output = np.empty(n, int64), np.empty(n, int32)
    histogram, total = np.empty(256 * outputs, int64), np.empty(outputs, int64)
    sequence, best_sequence = np.empty(256, int32), np.empty(256, int32)
    keys, left = np.empty(256), np.empty(outputs, int64)
    spans, pool = np.empty((most_nodes, 3), int64), np.empty(len(features.column), int64)
    for t in range(n_trees):
        state, n_nodes = seeds[t], 1
        for f in range(len(pool)):
            pool[f] = f
        spans[0, 0], spans[0, 1], spans[0, 2] = 0, with_role(table, trees.roles[t], TRAIN, rows), 0
        for node in range(most_nodes):
            trees.child[t, node] = node
            if node >= n_nodes:
                continue
            first, end, level = spans[node, 0], spans[node, 1], spans[node, 2]
            members = rows[first:end]
            weight, variance = _summarise(
                table, members, packed, output, total, unit, trees.value[t, node]
            )
            if (
                level == depth
                or weight < 2 * least_weight
                or variance <= 0
                or n_nodes + 2 > most_nodes
            ):
                continue
            for view in range(len(seen)):
                for i in range(len(members)):
                    seen[view, i] = features.donors[view, uint32(members[i])]
            best, best_gain, best_cut, best_length = -1, 0.0, 0, 0
            for attempt in range(tries):
                state, ahead = draw(state, len(pool) - attempt)
                pool[attempt], pool[attempt + ahead] = pool[attempt + ahead], pool[attempt]
                f = pool[attempt]
                j = features.column[f]
                n_bins = table.n_bins[j]
                _count(
                    table.codes,
                    j,
                    seen,
                    features.seen_in[f],
                    end - first,
                    packed,
                    output,
                    outputs,
                    n_bins,
                    histogram,
                )
                for variant in range(
                    2 if not table.category[j] and _weight(histogram, 0, outputs) else 1
                ):
                    if table.category[j]:
                        focus = int64(state >> uint64(40)) % outputs
                        length = _order_levels(histogram, n_bins, outputs, focus, keys, sequence)
                    else:  # the missing values, in bin 0, go first and then last
                        length = n_bins
                        for k in range(n_bins):
                            sequence[k] = k + variant
                        sequence[n_bins - 1] *= 1 - variant
                    gain, cut = _best_cut(
                        histogram, sequence, length, total, weight, least_weight, left
                    )
                    if table.category[j]:  # what ordering the levels by their means gains on noise
                        gain -= 0.64 * max(length - 3, 0) * variance
                    if gain > best_gain:
                        best, best_gain, best_cut, best_length = f, gain, cut, length
                        for k in range(length):
                            best_sequence[k] = sequence[k]
            if best < 0:
                continue
            right = trees.right[t, node]
            for k in range(best_cut + 1, best_length):
                right[best_sequence[k] >> 6] |= uint64(1) << uint64(best_sequence[k] & 63)
            codes = table.codes[features.column[best]]
            middle = first + _partition(members, seen[features.seen_in[best]], codes, right, spare)
            trees.feature[t, node], trees.child[t, node] = best, n_nodes
            trees.gain[t, node] = best_gain / unit**2
            for side in range(2):
                spans[n_nodes, 0], spans[n_nodes, 1] = (middle, end) if side else (first, middle)
                spans[n_nodes, 2] = level + 1
                n_nodes += 1


@helper
def with_role(table: Table, roles: np.ndarray, role: int, rows: np.ndarray) -> int:
    count = 0
    for i in range(len(table.units)):
        rows[uint32(count)] = i
        count += roles[uint32(table.units[i])] == role
    return count


@helper
def _summarise(
    table: Table,
    members: np.ndarray,
    packed: np.ndarray,
    output: np.ndarray,
    total: np.ndarray,
    unit: float,
    value: np.ndarray,
) -> tuple[int, float]:
    """Gather a node's rows and set its value. Returns its weight and its packed variance."""
    single, squares, low, high = 0, 0.0, np.inf, -np.inf
    for k in range(len(total)):
        total[k] = 0
    for i in range(len(members)):
        row = uint32(members[i])
        packed[i], y = table.packed[row], table.y[row]
        single += packed[i]
        squares += (packed[i] & WEIGHT_MASK) * y * y
        if len(total) > 1:
            output[i] = y = table.output[row]
            total[uint32(output[i])] += packed[i]
        low, high = min(low, y), max(high, y)
    if len(total) == 1:
        total[0] = single
    weight = single & WEIGHT_MASK
    variance = squares / max(weight, 1)
    for k in range(len(total)):
        value[k] = (total[k] >> WEIGHT_BITS) / (unit * max(weight, 1))
        variance -= value[k] ** 2
    variance *= unit**2 * weight / max(len(members), 1) / len(total)
    return weight, variance if low < high else 0.0


@helper
def _count(
    codes: np.ndarray,
    j: int,
    seen: np.ndarray,
    view: int,
    size: int,
    packed: np.ndarray,
    output: np.ndarray,
    outputs: int,
    n_bins: int,
    histogram: np.ndarray,
) -> None:
    for k in range(n_bins * outputs):
        histogram[k] = 0
    if outputs == 1:
        for i in range(size):
            histogram[codes[uint64(j), uint32(seen[uint64(view), i])]] += packed[i]
    else:
        for i in range(size):
            code = codes[uint64(j), uint32(seen[uint64(view), i])]
            histogram[uint32(code * outputs + output[i])] += packed[i]


@helper
def _weight(histogram: np.ndarray, code: int, outputs: int) -> int:
    weight = 0
    for k in range(outputs):
        weight += histogram[uint32(code * outputs + k)] & WEIGHT_MASK
    return weight


@helper
def _order_levels(
    histogram: np.ndarray,
    n_bins: int,
    outputs: int,
    focus: int,
    keys: np.ndarray,
    sequence: np.ndarray,
) -> int:
    """Sort the levels that are present by their mean of one output; return how many there are."""
    length = 0
    for code in range(n_bins):
        weight = _weight(histogram, code, outputs)
        if weight:
            key, place = (histogram[code * outputs + focus] >> WEIGHT_BITS) / weight, length
            while place and keys[place - 1] > key:
                keys[place], sequence[place] = keys[place - 1], sequence[place - 1]
                place -= 1
            keys[place], sequence[place] = key, code
            length += 1
    return length


@helper
def _best_cut(
    histogram: np.ndarray,
    sequence: np.ndarray,
    length: int,
    total: np.ndarray,
    weight: int,
    least_weight: int,
    left: np.ndarray,
) -> tuple[float, int]:
    """The largest gain from cutting ``sequence`` after some place, and the place."""
    outputs, best, cut, running, share = len(total), 0.0, 0, 0, 1 / weight
    for k in range(outputs):
        left[k] = 0
    mean = (total[0] >> WEIGHT_BITS) * share
    for place in range(length - 1):
        if outputs == 1:
            running += histogram[uint32(sequence[place])]
            squares = ((running >> WEIGHT_BITS) - mean * (running & WEIGHT_MASK)) ** 2
        else:
            squares, cells = 0.0, sequence[place] * outputs
            for k in range(outputs):
                left[k] += histogram[uint32(cells + k)]
                running += histogram[uint32(cells + k)]
            expected = (running & WEIGHT_MASK) * share
            for k in range(outputs):
                squares += ((left[k] >> WEIGHT_BITS) - expected * (total[k] >> WEIGHT_BITS)) ** 2
        below = running & WEIGHT_MASK
        gain = (
            squares / (below * (weight - below))
            if min(below, weight - below) >= least_weight
            else 0.0
        )
        cut = place if gain > best else cut
        best = max(best, gain)
    return best * weight, cut


@helper
def _goes_right(right: np.ndarray, code: int) -> int:
    return int64((right[code >> uint8(6)] >> uint64(code & uint8(63))) & uint64(1))


@helper
def _partition(
    members: np.ndarray, seen: np.ndarray, codes: np.ndarray, right: np.ndarray, spare: np.ndarray
) -> int:
    n_left = n_right = 0
    for i in range(len(members)):
        side = _goes_right(right, codes[uint32(seen[i])])
        members[uint32(n_left)] = spare[uint32(n_right)] = members[i]
        n_left, n_right = n_left + 1 - side, n_right + side
    for i in range(n_right):
        members[uint32(n_left + i)] = spare[i]
    return n_left
