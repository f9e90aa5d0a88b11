"""Sorting columns. Each value is packed with its row number, for NumPy's SIMD integer sort."""

from typing import NamedTuple

import numpy as np
from numpy import int32, int64, uint64

from featsift.kernels.compile import helper, kernel

SIGN = uint64(1 << 63)
EXPONENT = uint64(0x7FF << 52)
LAST = uint64(2**64 - 1)


class Ranks(NamedTuple):
    """The present values of some columns, in ascending order.

    Column j takes ``count[j]`` places from ``start[j]``. At each place ``order`` is the row and
    ``level`` numbers its distinct value from 0, of ``levels[j]``. A sparse column's unstored
    zeros take no place; their level is ``zero[j]``, which is -1 where there are none.
    """

    order: np.ndarray
    level: np.ndarray
    start: np.ndarray
    count: np.ndarray
    levels: np.ndarray
    zero: np.ndarray


def rank_dense(values: np.ndarray) -> Ranks:
    """Sort each row of ``values`` (columns x rows), leaving out NaN and infinity."""
    width, n = values.shape
    bits = values.view(uint64)
    bits.flags.writeable = False
    row_bits = max(1, n.bit_length())
    keys = np.empty((width, n), uint64)
    count, levels, dropped = np.empty((3, width), int64)
    _pack(bits, row_bits, keys, count, dropped)
    keys.sort(axis=1)
    order, level = np.empty((2, width, n), int32)
    _unpack(bits, row_bits, keys, count, dropped, order, level, levels)
    start = np.arange(width, dtype=int64) * n
    return Ranks(order.ravel(), level.ravel(), start, count, levels, np.full(width, -1, int64))


def rank_sparse(stored: np.ndarray, rows: np.ndarray, bounds: np.ndarray, n: int) -> Ranks:
    """Sort compressed sparse columns whose stored values are finite and not zero."""
    overall = rank_dense(stored[np.newaxis])
    count = np.diff(bounds)
    order, level = np.empty((2, len(stored)), int32)
    levels, zero = np.empty((2, len(count)), int64)
    _deal(stored, rows, bounds, n, overall.order, order, level, levels, zero)
    return Ranks(order, level, bounds[:-1].copy(), count, levels, zero)


@helper
def _ordinal(bits: int) -> int:
    """An unsigned integer that sorts as the float with these bits does, with -0 equal to 0."""
    return SIGN - (bits & ~SIGN) if bits & SIGN else SIGN + bits


@kernel
def _pack(
    bits: np.ndarray, row_bits: int, keys: np.ndarray, count: np.ndarray, dropped: np.ndarray
) -> None:
    for j in range(len(bits)):
        column, key = bits[j], keys[j]
        low, high, used, present = LAST, uint64(0), uint64(0), 0
        for i in range(len(column)):
            finite = column[i] & EXPONENT != EXPONENT
            value = _ordinal(column[i])
            low = min(low, value if finite else LAST)
            high = max(high, value if finite else uint64(0))
            used |= value if finite else uint64(0)
            present += finite
        # Drop as few low bits as leaves room for the row. Often they are all zero anyway.
        shift = uint64(0)
        while present and ((high - low) >> shift) >> uint64(64 - row_bits):
            shift += uint64(1)
        for i in range(len(column)):
            packed = (_ordinal(column[i]) - low) >> shift << uint64(row_bits) | uint64(i)
            key[i] = packed if column[i] & EXPONENT != EXPONENT else LAST
        count[j] = present
        dropped[j] = shift if used & ((uint64(1) << shift) - uint64(1)) else 0


@kernel
def _unpack(
    bits: np.ndarray,
    row_bits: int,
    keys: np.ndarray,
    count: np.ndarray,
    dropped: np.ndarray,
    orders: np.ndarray,
    level_of: np.ndarray,
    levels: np.ndarray,
) -> None:
    width = uint64(row_bits)
    mask = (uint64(1) << width) - uint64(1)
    for j in range(len(bits)):
        column, key, order, level = bits[j], keys[j, : count[j]], orders[j], level_of[j]
        shared = int64(0)
        later = key[1:]
        for i in range(len(later)):
            shared += (key[i] ^ later[i]) <= mask
        for i in range(len(key)):
            order[i] = key[i] & mask
            level[i] = i
        levels[j] = len(key)
        if shared:
            levels[j] = _number_levels(column, key, order, level, mask, dropped[j], shared)


@helper
def _number_levels(
    column: np.ndarray,
    key: np.ndarray,
    order: np.ndarray,
    level: np.ndarray,
    mask: int,
    dropped: int,
    shared: int,
) -> int:
    """Number the distinct values. Where keys agree only for their dropped bits, sort by those."""
    low_bits = (uint64(1) << uint64(dropped)) - uint64(1)
    false_ties = 0
    if dropped:
        rare = shared * 64 < len(key)
        for i in range(1, len(key)):
            same_key = (key[uint64(i)] ^ key[uint64(i - 1)]) <= mask
            if same_key or not rare:
                differ = column[uint64(order[uint64(i)])] != column[uint64(order[uint64(i - 1)])]
                false_ties += same_key & differ
    current = 0
    if not false_ties:
        for i in range(1, len(key)):
            current += (key[uint64(i)] ^ key[uint64(i - 1)]) > mask
            level[uint64(i)] = current
        return current + 1
    first = 0
    while first < len(key):
        end = first + 1
        while end < len(key) and (key[uint64(end)] ^ key[uint64(first)]) <= mask:
            end += 1
        level[uint64(first)] = current
        if end - first > 1:
            run = key[first:end]
            base = _ordinal(column[order[first]]) - low_bits
            for i in range(len(run)):
                run[i] = _ordinal(column[order[first + i]]) - base
            sort_together(run, order[first:end])
            for i in range(1, len(run)):
                current += run[i] != run[i - 1]
                level[first + i] = current
        current += 1
        first = end
    return current


@helper
def sort_together(keys: np.ndarray, rows: np.ndarray) -> None:
    """Shell sort, with gaps that shrink by 2.25: quick on the short or even runs that it gets."""
    gap = len(keys)
    while gap > 1:
        gap = max(1, gap * 4 // 9)
        for i in range(gap, len(keys)):
            key, row, place = keys[i], rows[i], i
            while place >= gap and keys[place - gap] > key:
                keys[place], rows[place] = keys[place - gap], rows[place - gap]
                place -= gap
            keys[place], rows[place] = key, row


@kernel
def _deal(
    stored: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    n: int,
    ascending: np.ndarray,
    order: np.ndarray,
    level: np.ndarray,
    levels: np.ndarray,
    zero: np.ndarray,
) -> None:
    """Hand the stored values, in ascending order, back to their columns."""
    owner = np.empty(len(stored), int32)
    for j in range(len(levels)):
        owner[bounds[j] : bounds[j + 1]] = j
    place = bounds.copy()
    value = np.empty(len(stored))
    for entry in ascending:
        at = place[owner[entry]]
        order[at], value[at] = rows[entry], stored[entry]
        place[owner[entry]] += 1
    for j in range(len(levels)):
        seen, zero[j] = 0, -1
        zeros_to_come = bounds[j + 1] - bounds[j] < n
        for at in range(bounds[j], bounds[j + 1]):
            if zeros_to_come and value[at] > 0:
                zero[j], zeros_to_come, seen = seen, False, seen + 1
            seen += at == bounds[j] or value[at] != value[at - 1]
            level[at] = seen - 1
        if zeros_to_come:
            zero[j], seen = seen, seen + 1
        levels[j] = seen
