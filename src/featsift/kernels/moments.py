"""Weighted sums of each column, in one pass, for every score that needs only moments.

Values are measured from ``shift``, one of the column's own, so that an offset cancels nothing and
a constant column sums to exactly zero. ``out`` has the rows named below and a column for each
column. With more than two classes, each class's sum and then each class's weight follow.
EXPONENT is for the caller, to note a power of two by which it has divided the column.
"""

import numpy as np
from numpy import uint32, uint64

from featsift.kernels.compile import REGROUP, kernel

SHIFT, COUNT, WEIGHT, SUM, SQUARES, CROSS, Y_SUM, Y_SQUARES, EXPONENT, CLASSES = range(10)
STORED = COUNT, SUM, SQUARES, CROSS
TILE_WIDTH = 1024
# Not a multiple of the page size, at which the sums would evict each other.
STRIDE = TILE_WIDTH + 136


@kernel(fastmath=REGROUP)
def sum_columns(
    values: np.ndarray, y: np.ndarray, weights: np.ndarray, codes: np.ndarray, out: np.ndarray
) -> None:
    """Sum the finite entries of ``values`` (columns x rows)."""
    n_classes = (len(out) - CLASSES) // 2
    by_class = np.empty((n_classes, 2))
    for j in range(len(values)):
        x = values[j]
        shift = 0.0
        for value in x:
            if abs(value) < np.inf:
                shift = value
                break
        count = weight = total = squares = cross = y_sum = y_squares = 0.0
        for i in range(len(x)):
            present = abs(x[i]) < np.inf
            w = (weights[i] if len(weights) else 1.0) if present else 0.0
            d = x[i] - shift if present else 0.0
            count += 1.0 if present else 0.0
            weight += w
            total += w * d
            squares += w * d * d
            cross += w * y[i] * d
            y_sum += w * y[i]
            y_squares += w * y[i] * y[i]
        out[SHIFT, j], out[COUNT, j], out[WEIGHT, j], out[SUM, j] = shift, count, weight, total
        out[SQUARES, j], out[CROSS, j] = squares, cross
        out[Y_SUM, j], out[Y_SQUARES, j] = y_sum, y_squares
        if n_classes:
            by_class[:] = 0.0
            for i in range(len(x)):
                present = abs(x[i]) < np.inf
                w = (weights[i] if len(weights) else 1.0) if present else 0.0
                by_class[uint32(codes[i]), 0] += w * (x[i] - shift if present else 0.0)
                by_class[uint32(codes[i]), 1] += w
            for k in range(n_classes):
                out[CLASSES + k, j] = by_class[k, 0]
                out[CLASSES + n_classes + k, j] = by_class[k, 1]


@kernel(fastmath={"contract"})
def sum_rows(
    array: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    tile: tuple[int, int, int, int],
    out: np.ndarray,
) -> None:
    """The sums that depend on the values, over a tile of a C-ordered array taken to be complete."""
    top, bottom, left, right = tile
    width, last = right - left, bottom - 1
    # One array with fixed offsets lets the compiler see that the running sums do not overlap.
    work = np.zeros(4 * STRIDE)
    for j in range(width):
        work[j] = array[0, left + j]
    # Four rows a step, since loading and storing the sums costs more than adding to them. They
    # come from the tile's four quarters, each of which is then one stream for the prefetcher.
    quarter = (bottom - top + 3) // 4
    for i in range(top, top + quarter):
        i1, i2, i3 = i + quarter, i + 2 * quarter, i + 3 * quarter
        w0, w1, w2, w3 = 1.0, 1.0 * (i1 <= last), 1.0 * (i2 <= last), 1.0 * (i3 <= last)
        i1, i2, i3 = min(i1, last), min(i2, last), min(i3, last)
        if len(weights):
            w0, w1, w2, w3 = weights[i], w1 * weights[i1], w2 * weights[i2], w3 * weights[i3]
        y0, y1, y2, y3 = y[i], y[i1], y[i2], y[i3]
        for j in range(min(width, TILE_WIDTH)):
            column, shift = uint64(left + j), work[j]
            d0, d1 = array[uint64(i), column] - shift, array[uint64(i1), column] - shift
            d2, d3 = array[uint64(i2), column] - shift, array[uint64(i3), column] - shift
            e0, e1, e2, e3 = w0 * d0, w1 * d1, w2 * d2, w3 * d3
            work[STRIDE + j] += (e0 + e1) + (e2 + e3)
            work[2 * STRIDE + j] += (e0 * d0 + e1 * d1) + (e2 * d2 + e3 * d3)
            work[3 * STRIDE + j] += (e0 * y0 + e1 * y1) + (e2 * y2 + e3 * y3)
        for row in range(i, bottom if len(out) > CLASSES else i, quarter):
            into, w = uint64(CLASSES + codes[row]), weights[row] if len(weights) else 1.0
            for j in range(width):
                out[into, j] += w * (array[uint64(row), uint64(left + j)] - work[j])
    for j in range(width):
        out[SUM, j], out[SQUARES, j] = work[STRIDE + j], work[2 * STRIDE + j]
        out[CROSS, j] = work[3 * STRIDE + j]


@kernel
def sum_stored(
    stored: np.ndarray,
    indices: np.ndarray,
    bounds: np.ndarray,
    first: int,
    by_row: bool,
    y: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    out: np.ndarray,
) -> None:
    """The sums that depend on the values, from a shift of 0, over lines of a CSC or CSR matrix.

    ``out`` has a row for each column, which holds the STORED sums and then the classes'. COUNT
    gets the number of stored values.
    """
    for line in range(len(bounds) - 1):
        for entry in range(bounds[line], bounds[line + 1]):
            value, index = stored[uint64(entry)], uint32(indices[uint64(entry)])
            row, j = (uint32(first + line), index) if by_row else (index, uint32(first + line))
            weighted = value * weights[row] if len(weights) else value
            out[j, 0] += 1
            out[j, 1] += weighted
            out[j, 2] += weighted * value
            out[j, 3] += weighted * y[row]
            if len(codes):
                out[j, 4 + codes[row]] += weighted


@kernel(fastmath={"contract"})
def sum_powers(array: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For some columns of a C-ordered array, the first four powers' sums about the first row."""
    out, d = np.zeros((4, len(columns))), np.empty(len(columns))
    first, second, third, fourth = out[0], out[1], out[2], out[3]
    for row in array:
        for j in range(len(columns)):
            d[j] = float(row[uint64(columns[j])]) - float(array[0, uint64(columns[j])])
        for j in range(len(columns)):
            square = d[j] * d[j]
            first[j] += d[j]
            second[j] += square
            third[j] += square * d[j]
            fourth[j] += square * square
    return out
