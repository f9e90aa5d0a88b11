"""Each column's moments, by whichever pass suits the way that the table is stored."""

from dataclasses import dataclass

import numpy as np

from featsift import parallel
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.kernels import moments
from featsift.kernels.moments import (
    CLASSES,
    COUNT,
    CROSS,
    EXPONENT,
    SHIFT,
    SQUARES,
    SUM,
    TILE_WIDTH,
    WEIGHT,
    Y_SQUARES,
    Y_SUM,
)
from featsift.lazy import lazy

TILE_CELLS = 1_000_000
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

    def complete(self, raw: np.ndarray) -> np.ndarray:
        """Fill in the sums that are the same for every column without missing values."""
        shared = self._totals
        raw[[COUNT, WEIGHT, Y_SUM, Y_SQUARES]] = shared[[COUNT, WEIGHT, Y_SUM, Y_SQUARES]]
        raw[CLASSES + self.n_classes :] = shared[CLASSES + self.n_classes :]
        return raw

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
        raw, doubtful = _by_rows(array, rows), False
    elif (matrix := data.compressed) is not None:
        raw = np.zeros((matrix.shape[1], CLASSES + 2 * rows.n_classes)).T
        arrays = matrix.data, matrix.indices, matrix.indptr, matrix.format == "csr"
        moments.sum_stored(*arrays, rows.y, rows.weights, rows.codes, raw)
        doubtful = raw[COUNT] == data.n_rows  # without a zero, 0 is no safe shift
    else:
        return Sums(_by_blocks(data, rows))
    doubtful = doubtful | _out_of_range(raw)
    if array is None:
        doubtful &= raw[COUNT] > 0
    if array is not None:
        raw, doubtful = raw[:, data.columns], doubtful[data.columns]
    raw = rows.complete(np.ascontiguousarray(raw))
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
            moments.sum_columns(block.values, rows.y, rows.weights, rows.codes, raw)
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
