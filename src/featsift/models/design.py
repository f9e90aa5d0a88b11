"""The design matrix: a table as plain numbers, by rules learned from the training rows alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.inputs import is_sparse
from featsift.data.kinds import Kind
from featsift.data.memory import require_memory
from featsift.data.scanning import pieces
from featsift.kernels.scaling import locate, rescale

MOST_LEVELS = 32
EVERY_LEVEL = 2**31 - 1
# Beyond these sizes, libraries that work in single precision or square their input go wrong.
ORDINARY = 2.0**-20, 2.0**50
Levels = dict[int, list[str | None]]


@dataclass(frozen=True, eq=False)
class Design:
    """How a Dataset's columns become a matrix: Fortran-ordered, or CSC for a sparse table.

    ``owner`` gives, in ascending order, the table's column behind each of the matrix's, and every
    column of the table owns at least one. ``levels`` lists each category's levels that are told
    apart, None standing for missing. ``fills``, ``centers`` and ``scales`` go by the matrix.
    """

    owner: np.ndarray
    levels: Levels
    one_hot: bool
    fills: np.ndarray
    centers: np.ndarray
    scales: np.ndarray

    @classmethod
    def learn(
        cls,
        data: Dataset,
        *,
        standardize: bool = False,
        center: bool = True,
        impute: bool = True,
        most_codes: int | None = None,
    ) -> tuple[Design, Any]:
        """The design for these training rows, and their matrix.

        Unless ``impute`` is off, a missing number becomes the mean, or in a column of ticks and
        blanks another value than the tick. A category becomes a 0/1 column for each of its
        commonest recurring levels or, given ``most_codes``, one column of at most that many codes.
        ``standardize`` gives weighted variance 1 and, with ``center``, mean 0; a sparse column is
        centred only if it has no zeros to lose. Otherwise a number keeps its units, unless they are
        extreme or it is a date.
        """
        one_hot = most_codes is None
        categories = np.flatnonzero(data.category).tolist()
        levels = {j: common_levels(data, j, most_codes) for j in categories}
        widths = np.ones(data.n_columns, np.int64)
        widths[categories] = [max(1, len(levels[j])) if one_hot else 1 for j in categories]
        owner = np.repeat(np.arange(data.n_columns), widths)
        matrix = _encode(data, owner, levels, one_hot)

        fills, centers = np.full(len(owner), np.nan), np.zeros(len(owner))
        scales = np.ones(len(owner)) if standardize and not data.is_sparse else units_of(matrix)
        # A date has no unit of the caller's, and as seconds it would swamp every other column.
        scaled = standardize | (data.kinds == Kind.DATE)[owner]
        if scaled.any() or impute:
            means, spreads = _locate(matrix, data.weights, scales)
            numbers = np.ones(len(owner), bool) if one_hot else ~data.category[owner]
            fills = np.where(numbers & impute, means, fills)
            if impute and len(
                ticks := _with_gaps(matrix, np.flatnonzero(numbers & (spreads == 0)))
            ):
                fills[ticks] = means[ticks] == 0
                filled = dense(matrix[:, ticks])
                filled = np.asfortranarray(np.where(np.isnan(filled), fills[ticks], filled))
                means[ticks], spreads[ticks] = _locate(filled, data.weights, scales[ticks])
            if scaled.any():
                full = np.diff(matrix.indptr) == data.n_rows if data.is_sparse else True
                centers = np.where(scaled & numbers & full & center, means, centers)
                scales = np.where(scaled & numbers & (spreads > 0), spreads, scales)
        design = cls(owner, levels, one_hot, fills, centers, scales)
        return design, design._finish(matrix)

    @classmethod
    def as_given(cls, data: Dataset) -> tuple[Design, Any]:
        """The design that keeps gaps, and has a code for every level, in these rows or not."""
        levels: Levels = {j: [*data.levels(j)] for j in np.flatnonzero(data.category).tolist()}
        owner, matrix = np.arange(data.n_columns), data.matrix()
        blank = np.full(len(owner), np.nan)
        design = cls(owner, levels, False, blank, np.zeros(len(owner)), units_of(matrix))
        return design, design._finish(matrix)

    def apply(self, data: Dataset) -> Any:
        """The matrix of other rows with the same columns. Levels are matched by their labels."""
        return self._finish(_encode(data, self.owner, self.levels, self.one_hot))

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Where in the matrix these columns of the table are."""
        wanted = np.zeros(self.owner[-1] + 1, bool)
        wanted[columns] = True
        return np.flatnonzero(wanted[self.owner])

    def take(self, columns: np.ndarray) -> Design:
        """The design of some columns, given in ascending order."""
        places = self.places(columns)
        owner = np.searchsorted(columns, self.owner[places])
        numbered = enumerate(columns.tolist() if self.levels else ())
        levels = {new: self.levels[old] for new, old in numbered if old in self.levels}
        rules = self.fills[places], self.centers[places], self.scales[places]
        return Design(owner, levels, self.one_hot, *rules)

    def _finish(self, matrix: Any) -> Any:
        if isinstance(matrix, np.ndarray):
            _by_columns(rescale, matrix, self.fills, self.centers, self.scales)
            return matrix
        from scipy.sparse import csc_array

        gaps = ~np.isfinite(matrix.data)
        matrix.data[gaps] = self.fills[_entry_columns(matrix)[gaps]]
        if self.centers.any():
            ones = csc_array(np.ones((matrix.shape[0], 1)))
            matrix = matrix - ones @ csc_array(self.centers[np.newaxis])
        matrix.data /= self.scales[_entry_columns(matrix)]
        if matrix.nnz < 2**31:  # many estimators refuse 64-bit indices
            matrix.indices = matrix.indices.astype(np.int32, copy=False)
            matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
        return matrix


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if is_sparse(matrix) else matrix


def _with_gaps(matrix: Any, places: np.ndarray) -> np.ndarray:
    """Those of these places that have both gaps and values."""
    if isinstance(matrix, np.ndarray):
        gaps = np.isnan(matrix[:, places]).sum(axis=0)
    else:
        gaps = np.bincount(_entry_columns(matrix), np.isnan(matrix.data), matrix.shape[1])[places]
    return places[(gaps > 0) & (gaps < matrix.shape[0])]


def units_of(matrix: Any) -> np.ndarray:
    """For each column 1, or if its values are all tiny or mostly huge, a power of 2 near them."""
    if isinstance(matrix, np.ndarray):
        largest = np.fmax(np.fmax.reduce(matrix, axis=0), -np.fmin.reduce(matrix, axis=0))
    else:
        largest = np.zeros(matrix.shape[1])
        np.fmax.at(largest, _entry_columns(matrix), np.abs(matrix.data))
    units, (low, high) = np.ones(len(largest)), ORDINARY
    for j in np.flatnonzero((largest > high) | ((largest < low) & (largest > 0))).tolist():
        sizes = np.abs(matrix[:, j] if isinstance(matrix, np.ndarray) else matrix[:, [j]].data)
        exponent = np.median(np.frexp(sizes[sizes > 0])[1])
        if not low <= (typical := 2.0 ** max(int(exponent) - 1, -1022)) <= high:
            units[j] = typical
    return units


def spreads_of(table: Any) -> np.ndarray:
    """The standard deviation of each column of any table of numbers."""
    matrix = table.tocsc() if is_sparse(table) else np.array(table, float, order="F")
    return _locate(matrix, None, np.ones(matrix.shape[1]))[1]


def varying(data: Dataset) -> np.ndarray:
    """Which columns hold more than one value. Being missing counts as a value."""
    if data.is_sparse:
        stored = data.stored().copy()
        stored.data[~np.isfinite(stored.data)] = np.finfo(float).max
        return np.ravel(stored.min(axis=0).toarray() < stored.max(axis=0).toarray())
    # A few rows settle nearly every column.
    found = _differ(data.take(np.arange(0, data.n_rows, max(1, data.n_rows // 32))).matrix())
    doubtful = np.flatnonzero(~found)
    for first in range(0, len(doubtful), 64):
        found[doubtful[first : first + 64]] = _differ(data.matrix(doubtful[first : first + 64]))
    return found


def _differ(matrix: np.ndarray) -> np.ndarray:
    matrix[np.isnan(matrix)] = np.inf
    return (matrix != matrix[0]).any(axis=0)


def _codes(data: Dataset, column: int) -> tuple[np.ndarray, list[str | None]]:
    """A column's codes and their labels, of which the last is for missing values."""
    labels = [*data.levels(column), None]
    return np.nan_to_num(data.matrix([column])[:, 0], nan=len(labels) - 1).astype(int), labels


def common_levels(data: Dataset, column: int, most_codes: int | None) -> list[str | None]:
    """The levels of a category that `Design` tells apart."""
    codes, labels = _codes(data, column)
    sizes = np.bincount(codes, data.weights, len(labels))
    common = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if most_codes is not None:
        return [labels[code] for code in common[common < len(labels) - 1][:most_codes]]
    if len(common) <= 2:
        return [labels[common[-1]]]
    # A level seen once can only memorise its row.
    recurring = common[sizes[common] >= 2 * min(1, sizes[common].min())]
    return [labels[code] for code in recurring[:MOST_LEVELS]]


def _encode_category(
    data: Dataset, column: int, levels: list[str | None], one_hot: bool
) -> np.ndarray:
    codes, labels = _codes(data, column)
    place = {label: code for code, label in enumerate(levels)}
    recoded = np.array([place.get(label, np.nan) for label in labels])[codes, np.newaxis]
    return (recoded == np.arange(max(1, len(levels)))).astype(float) if one_hot else recoded


def _encode(data: Dataset, owner: np.ndarray, levels: Levels, one_hot: bool) -> Any:
    """A fresh matrix with the categories encoded and the numbers as they are."""
    if not levels:
        return data.stored().copy() if data.is_sparse else data.matrix()
    numbers = np.setdiff1d(np.arange(data.n_columns), list(levels))
    if data.is_sparse:
        from scipy.sparse import csc_array, hstack

        parts = [data.take(columns=numbers).stored()]
        parts += [csc_array(_encode_category(data, j, levels[j], one_hot)) for j in levels]
        stacked = np.concatenate([numbers, owner[np.isin(owner, list(levels))]])
        return hstack(parts, format="csc")[:, np.argsort(stacked, kind="stable")]
    require_memory(8 * data.n_rows * len(owner), f"encoding {len(levels):,} categories")
    matrix = np.empty((data.n_rows, len(owner)), order="F")
    if len(numbers):
        matrix[:, np.searchsorted(owner, numbers)] = data.matrix(numbers)
    for j in levels:
        matrix[:, owner == j] = _encode_category(data, j, levels[j], one_hot)
    return matrix


def _by_columns(function: Callable[..., None], matrix: np.ndarray, *vectors: np.ndarray) -> None:
    """Run a kernel on pieces of the columns, with the matching pieces of the vectors."""
    parallel.run(
        lambda span: function(matrix.T[span], *(vector[span] for vector in vectors)),
        pieces(matrix.shape[1], len(matrix)),
        local=True,
    )


def _entry_columns(matrix: Any) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))


def _locate(
    matrix: Any, weights: np.ndarray | None, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means, and standard deviations with the gaps filled by those means."""
    n_rows, width = matrix.shape
    weights = np.ones(n_rows) if weights is None else np.array(weights, float)
    if isinstance(matrix, np.ndarray):
        means, spreads = np.empty(width), np.empty(width)
        _by_columns(lambda part, *out: locate(part, weights, *out), matrix, means, spreads)
        return means, spreads
    column, present = _entry_columns(matrix), np.isfinite(matrix.data)
    values, weight = np.where(present, matrix.data / units[column], 0), weights[matrix.indices]
    full = np.diff(matrix.indptr) == n_rows
    zeros = np.where(full, 0, weights.sum() - np.bincount(column, weight, width))
    weight = weight * present
    origins = np.zeros(width)
    origins[column[present]] = (values * full[column])[present]
    seen = np.maximum(zeros + np.bincount(column, weight, width), np.finfo(float).tiny)
    means = origins + np.bincount(column, weight * (values - origins[column]), width) / seen
    squares = np.bincount(column, weight * (values - means[column]) ** 2, width) + zeros * means**2
    return means * units, np.sqrt(squares / weights.sum()) * units
