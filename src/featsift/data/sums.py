"""Each column's moments, by whichever pass suits the way that the table is stored."""

import functools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.scanning import spans_of
from featsift.kernels import moments
from featsift.kernels.moments import (
    CLASSES,
    COUNT,
    CROSS,
    EXPONENT,
    SHIFT,
    SQUARES,
    STORED,
    SUM,
    TILE_WIDTH,
    WEIGHT,
    Y_SQUARES,
    Y_SUM,
)
from featsift.lazy import lazy

TILE_CELLS, MOST_TASKS = 1_000_000, 16
NO_CODES = np.empty(0, np.int32)
# What is left of a sum of squares below this share of it is rounding error.
ROUNDING = 1e-13
# Beyond these, sums of squares or their products may have overflowed or underflowed.
SMALLEST, LARGEST = 1e-120, 1e120


@dataclass(frozen=True)
class Sums:
    """Weighted sums about each column's own mean, over the rows that it has, in its `unit`."""

    raw: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.raw[COUNT].astype(np.int64)

    @property
    def constant(self) -> np.ndarray:
        return self.raw[SQUARES] == 0

    @property
    def unit(self) -> np.ndarray:
        """1, except for a column of huge or tiny numbers."""
        return np.ldexp(1.0, self.raw[EXPONENT].astype(np.int32))

    @property
    def weight(self) -> np.ndarray:
        return self.raw[WEIGHT]

    @property
    def mean(self) -> np.ndarray:
        return self.raw[SHIFT] + self._offset

    @lazy
    def _offset(self) -> np.ndarray:
        return self.raw[SUM] / self.weight

    @property
    def xx(self) -> np.ndarray:
        return self.raw[SQUARES] - self.raw[SUM] * self._offset

    @property
    def xy(self) -> np.ndarray:
        return self.raw[CROSS] - self.raw[Y_SUM] * self._offset

    @property
    def yy(self) -> np.ndarray:
        """NaN where the target is constant on the column's rows."""
        yy = self.raw[Y_SQUARES] - self.raw[Y_SUM] ** 2 / self.weight
        return np.where(yy > ROUNDING * self.raw[Y_SQUARES], yy, np.nan)

    def by_class(self) -> tuple[np.ndarray, np.ndarray]:
        """Classes x columns: each class's sum about the column's mean, and its weight."""
        if len(self.raw) == CLASSES:
            ones, excess = self.raw[Y_SUM], self.xy
            return np.array([-excess, excess]), np.array([self.weight - ones, ones])
        sums, weights = np.split(self.raw[CLASSES:], 2)
        return sums - weights * self._offset, weights


@dataclass(frozen=True)
class _Rows:
    """What every column is summed against."""

    y: np.ndarray
    weights: np.ndarray
    codes: np.ndarray
    n_classes: int

    def blank(self, width: int) -> np.ndarray:
        return np.zeros((CLASSES + 2 * self.n_classes, width))

    def complete(self, raw: np.ndarray) -> None:
        """Fill in the sums that are the same for every column without missing values."""
        shared = self._totals
        raw[[COUNT, WEIGHT, Y_SUM, Y_SQUARES]] = shared[[COUNT, WEIGHT, Y_SUM, Y_SQUARES]]
        raw[CLASSES + self.n_classes :] = shared[CLASSES + self.n_classes :]

    @lazy
    def _totals(self) -> np.ndarray:
        column = self.y[np.newaxis]
        column.flags.writeable = False
        moments.sum_columns(column, self.y, self.weights, self.codes, totals := self.blank(1))
        return totals


def column_sums(data: Dataset, y: np.ndarray | None = None, by_class: bool = False) -> Sums:
    """The moments of each column: alone, against the numbers ``y``, or by the target's classes."""
    n_classes = data.target.n_classes if by_class else 0
    if n_classes == 2:
        rows = _Rows(data.target.response.astype(float), data.kernel_weights, NO_CODES, 0)
    else:
        centred = np.zeros(data.n_rows) if y is None else on_unit_scale(y - y.mean())
        codes = data.target.response if n_classes else NO_CODES
        rows = _Rows(centred, data.kernel_weights, codes, n_classes)
    if (array := data.row_major) is not None:
        raw = _by_rows(array, rows).take(data.columns, axis=1)
        doubtful = _out_of_range(raw)
    elif (matrix := data.compressed) is not None:
        raw = _by_entries(matrix, rows)
        # Without a zero, 0 is no safe shift.
        doubtful = (raw[COUNT] == data.n_rows) | (_out_of_range(raw) & (raw[COUNT] > 0))
    else:
        return Sums(_by_blocks(data, rows))
    rows.complete(raw)
    if len(again := np.flatnonzero(doubtful)):
        raw[:, again] = _by_blocks(data.take(columns=again), rows)
    return Sums(raw)


def on_unit_scale(values: np.ndarray) -> np.ndarray:
    """The values, or if they are huge or tiny the same in another unit."""
    size = max(values.max(), -values.min())
    return values if SMALLEST**0.5 < size < LARGEST**0.5 or not size else values / size


def _by_blocks(data: Dataset, rows: _Rows) -> np.ndarray:
    return np.hstack(data.scan(_sum_block, rows))


def _sum_block(block: Block, rows: _Rows) -> np.ndarray:
    data, raw = block.data, rows.blank(block.data.n_columns)
    # The sums count the finite cells, which spares most blocks a pass in search of infinities.
    cells = data.source.read_as_is(data.columns, data.rows).view()
    cells.flags.writeable = False
    moments.sum_columns(cells, rows.y, rows.weights, rows.codes, raw)
    if (raw[COUNT] < data.n_rows).any():
        mended = data.source.mended(cells, data.columns, data.rows)
        if mended is not cells:
            mended.flags.writeable = False
            moments.sum_columns(mended, rows.y, rows.weights, rows.codes, raw)
    if len(again := np.flatnonzero(_out_of_range(raw))):
        values, part = block.values[again], rows.blank(len(again))
        part[EXPONENT] = exponents = np.frexp(np.fmax.reduce(np.abs(values), axis=1))[1] - 1
        values = np.ldexp(values, -exponents[:, np.newaxis])
        values.flags.writeable = False
        moments.sum_columns(values, rows.y, rows.weights, rows.codes, part)
        raw[:, again] = part
    return raw


def _out_of_range(raw: np.ndarray) -> np.ndarray:
    return ~((raw[SQUARES] > SMALLEST) & (raw[SQUARES] < LARGEST))


def _by_entries(matrix: Any, rows: _Rows) -> np.ndarray:
    """Each task has sums of its own, so it takes several entries for each column."""
    (p, lines), by_row = (matrix.shape[1], len(matrix.indptr) - 1), matrix.format == "csr"
    fields = [*STORED, *range(CLASSES, CLASSES + rows.n_classes)]

    def sum_lines(span: slice) -> np.ndarray:
        entries = matrix.data, matrix.indices, matrix.indptr[span.start : span.stop + 1]
        part = np.zeros((p, len(fields)))
        moments.sum_stored(*entries, span.start, by_row, rows.y, rows.weights, rows.codes, part)
        return part

    tasks = np.clip(matrix.nnz // max(2 * p * len(fields), TILE_CELLS), 1, MOST_TASKS)
    parts = parallel.run(sum_lines, spans_of(lines, -(-lines // tasks)), local=True)
    raw = rows.blank(p)
    raw[fields] = functools.reduce(operator.iadd, parts).T
    return raw


def _by_rows(array: np.ndarray, rows: _Rows) -> np.ndarray:
    n, p = array.shape
    height = TILE_CELLS // min(p, TILE_WIDTH)
    tiles = [
        (top, min(top + height, n), left, min(left + TILE_WIDTH, p))
        for left in range(0, p, TILE_WIDTH)
        for top in range(0, n, height)
    ]

    def sum_tile(tile: tuple[int, int, int, int]) -> np.ndarray:
        part = rows.blank(tile[3] - tile[2])
        moments.sum_rows(array, rows.y, rows.weights, rows.codes, tile, part)
        return part

    raw = rows.blank(p)
    for (_, _, left, right), part in zip(
        tiles, parallel.run(sum_tile, tiles, local=True), strict=True
    ):
        raw[:, left:right] += part
    raw[SHIFT] = array[0]
    return raw
