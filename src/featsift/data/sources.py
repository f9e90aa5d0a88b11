"""Where columns come from: an array, a sparse matrix, a table in memory or a table on disk."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from featsift import parallel
from featsift.data.base import Source
from featsift.data.columns import Column, column_of, from_polars, from_series
from featsift.data.kinds import Kind, as_floats, infinite_stand_ins, kind_of, origins_of
from featsift.data.text import parse_text
from featsift.forks import with_polars
from featsift.kernels.layout import gather_columns
from featsift.lazy import lazy

if TYPE_CHECKING:
    import polars as pl

TALL = 20_000


def as_slice(columns: np.ndarray) -> slice | np.ndarray:
    """A run of consecutive positions as a slice, which indexes without copying."""
    if len(columns) and (columns[1:] - columns[:-1] == 1).all():
        return slice(int(columns[0]), int(columns[-1]) + 1)
    return columns


def _cells(table: np.ndarray, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    """Some of a table's columns x rows. A few rows never cost a copy of the whole columns."""
    run = as_slice(columns)
    if rows is None:
        return table[run]
    if 4 * len(rows) > table.shape[1] or (isinstance(run, slice) and table.flags.c_contiguous):
        return table[run].take(rows, axis=1)
    return table[np.ix_(columns, rows)]


class ArraySource(Source):
    """A numeric array in either memory order. It is never copied whole."""

    def __init__(self, array: np.ndarray, names: list[str] | None = None) -> None:
        self.array, self.given_names, self.n_rows = array, names, len(array)
        kind = Kind.BOOLEAN if array.dtype == bool else Kind.NUMBER
        self.kinds = np.full(array.shape[1], kind, np.uint8)

    @lazy
    def row_major(self) -> np.ndarray | None:
        """The array, if kernels can walk its rows as they lie."""
        array = self.array
        if not array.flags.c_contiguous or array.flags.f_contiguous or not array.dtype.isnative:
            return None
        if array.dtype.char in "eg" or self._origins.any():
            return None
        view = array.view()
        view.flags.writeable = False
        return view

    @lazy
    def _origins(self) -> np.ndarray:
        return origins_of(self.array.T)

    def read_as_is(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        if self.array.size > 100_000 and self.row_major is not None:
            some = np.empty(0, np.int64) if rows is None else np.array(rows)
            values = np.empty((len(columns), len(some) or self.n_rows))
            gather_columns(self.row_major, np.array(columns, np.int64), some, values)
        else:
            cells = _cells(self.array.T, columns, rows)
            values = np.ascontiguousarray(as_floats(cells, self._origins[columns]))
        return self._with_codes(values, columns, rows)

    def column(self, column: int) -> Column:
        return column_of(self.array[:, column])

    def part(self, columns: np.ndarray) -> Source:
        return self._narrowed(ArraySource(self.array[:, columns]), columns)


class CodedSource(Source):
    """Columns that were already read from another source, with their categories' labels."""

    def __init__(
        self, matrix: np.ndarray, names: list[str], kinds: np.ndarray, labels: dict[int, list[str]]
    ) -> None:
        self.values, self.given_names, self.kinds, self.labels = matrix.T, names, kinds, labels
        self.n_rows = len(matrix)

    def read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        values = self.read_as_is(columns, rows)  # no infinity is left to look for
        return self._fill_blanks(columns, values) if self.ticks else values

    def read_as_is(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return _cells(self.values, columns, rows)

    def _levels(self, column: int) -> list[str]:
        return self.labels[column]

    def column(self, column: int) -> Column:
        return column_of(self.values[column])

    def part(self, columns: np.ndarray) -> Source:
        labels = {k: self.labels[j] for k, j in enumerate(columns.tolist()) if j in self.labels}
        return self._narrowed(CodedSource(self.values[columns].T, [], self.kinds, labels), columns)


class SparseSource(Source):
    """A SciPy sparse matrix, without stored zeros."""

    def __init__(self, matrix: Any) -> None:
        import scipy.sparse

        layout = scipy.sparse.csr_array if matrix.format == "csr" else scipy.sparse.csc_array
        self.given = layout(matrix, dtype=np.float64)
        if not (self.given.has_canonical_format and self.given.data.all()):
            self.given = self.given.copy()
            self.given.sum_duplicates()
            self.given.eliminate_zeros()
        self.n_rows, self.kinds = matrix.shape[0], np.zeros(matrix.shape[1], np.uint8)
        if np.isinf(self.given.data).any():
            self.given = self.given.tocsc(copy=True)
            self._replace_infinities(self.given)

    def _replace_infinities(self, matrix: Any) -> None:
        cells = np.flatnonzero(np.isinf(matrix.data))
        for j in np.unique(np.searchsorted(matrix.indptr, cells, side="right") - 1):
            stored = matrix.data[matrix.indptr[j] : matrix.indptr[j + 1]]
            column = stored if len(stored) == self.n_rows else np.append(stored, 0.0)
            np.clip(stored, *infinite_stand_ins(column), out=stored)
        matrix.eliminate_zeros()

    @lazy
    def matrix(self) -> Any:
        """By columns. Converting costs more than a whole pass, so it waits until it is needed."""
        return self.given.tocsc()

    def stored(self, columns: np.ndarray, rows: np.ndarray | None) -> Any:
        """These columns and rows, still sparse."""
        part = self.matrix[:, as_slice(columns)]
        return part if rows is None else part[rows]

    def read_as_is(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return self._with_codes(self.stored(columns, rows).toarray(order="F").T, columns, rows)

    def column(self, column: int) -> Column:
        return column_of(self.matrix[:, [column]].toarray().ravel())

    def part(self, columns: np.ndarray) -> Source:
        return self._narrowed(SparseSource(self.matrix[:, columns]), columns)


class FrameSource(Source):
    """A table in memory whose columns differ in type."""

    def __init__(self, columns: list[Column], names: list[str] | None, n_rows: int) -> None:
        self.columns, self.given_names, self.n_rows = columns, names, n_rows
        self.kinds = np.array([column.kind for column in columns], np.uint8)
        self._origins: dict[int, np.ndarray] = {}

    @classmethod
    def of(cls, frame: nw.DataFrame[Any]) -> Self:
        convert: Callable[[Any], Column]
        if frame.implementation.is_polars():
            convert, series = from_polars, frame.to_native().get_columns()
        else:
            convert, series = from_series, list(frame.iter_columns())
        tall = len(frame) >= TALL
        columns = parallel.run(convert, series, local=True) if tall else list(map(convert, series))
        return cls(columns, [str(name) for name in frame.columns], len(frame))

    def parse_text(self, columns: np.ndarray) -> None:
        """Give their own type to those of these columns that hold numbers or dates as text."""
        for j in columns[self.kinds[columns] == Kind.CATEGORY]:
            self.columns[j] = parse_text(self.columns[j], self.names[j])
            self.kinds[j] = self.columns[j].kind
            self._origins.pop(j, None)

    def read_as_is(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        values = np.empty((len(columns), self.n_rows if rows is None else len(rows)))
        coded = (self.kinds[columns] == Kind.CATEGORY).tolist()
        some = slice(None) if rows is None else rows
        for out, j, is_coded in zip(values, columns.tolist(), coded, strict=True):
            if is_coded:
                out[:] = self._code(j)[0][some]
                continue
            _, cells, missing, *_ = self.columns[j]
            if j not in self._origins:
                self._origins[j] = origins_of(cells)
            out[:] = as_floats(cells[some], self._origins[j])
            if missing is not None:
                np.copyto(out, np.nan, where=missing[some])
        return values

    def column(self, column: int) -> Column:
        return self.columns[column]

    def part(self, columns: np.ndarray) -> Source:
        part = type(self)([self.columns[j] for j in columns], None, self.n_rows)
        return self._narrowed(part, columns)


class SparseFrameSource(FrameSource, SparseSource):
    """A pandas table whose columns are mostly sparse. Those hold pandas' own sparse arrays."""

    read_as_is = SparseSource.read_as_is

    @lazy
    def given(self) -> Any:
        """Made when it is first read, by which time each column's kind is settled."""
        from scipy.sparse import csc_array

        rows, values = [np.empty(0, int)], [np.empty(0)]
        for column in self.columns:
            cells: Any = column.values
            is_dense = isinstance(cells, np.ndarray)
            rows.append(np.arange(self.n_rows) if is_dense else cells.sp_index.indices)
            values.append(column.numbers() if is_dense else cells.sp_values)
        entries = np.concatenate(values), np.concatenate(rows), np.cumsum(list(map(len, rows)))
        return SparseSource(csc_array(entries, (self.n_rows, len(self.columns)))).given

    def column(self, column: int) -> Column:
        return self.columns[column]._replace(values=np.asarray(self.columns[column].values))


class LazySource(Source):
    """A table on disk. Each read fetches only the columns asked for."""

    on_disk = True

    def __init__(self, query: pl.LazyFrame, keep_alive: object = None) -> None:
        self.query, self._keep_alive = query, keep_alive
        self.given_names, self.kinds, self.n_rows = with_polars(_outline, query)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_keep_alive": None}

    def load(self, columns: np.ndarray) -> Source:
        """These columns, brought into memory."""
        frame = with_polars(type(self.query).collect, self._selecting(columns))
        return self._narrowed(FrameSource.of(nw.from_native(frame)), columns)

    def read_as_is(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return self.load(columns).read_as_is(np.arange(len(columns)), rows)

    def column(self, column: int) -> Column:
        return self.load(np.array([column])).column(0)

    def part(self, columns: np.ndarray) -> Source:
        part = copy.copy(self)
        for known in ("names", "positions", "_stand_ins"):
            part.__dict__.pop(known, None)
        part.query, part.index = self._selecting(columns), None
        return self._narrowed(part, columns)

    def _selecting(self, columns: np.ndarray) -> pl.LazyFrame:
        import polars as pl

        return self.query.select(pl.nth(columns.tolist()))


def _outline(query: pl.LazyFrame) -> tuple[list[str], np.ndarray, int]:
    """A query's names, kinds and height."""
    table = nw.from_native(query)
    schema = table.collect_schema()
    kinds = np.array([kind_of(dtype) for dtype in schema.dtypes()], np.uint8)
    return schema.names(), kinds, table.select(nw.len()).collect().item()
