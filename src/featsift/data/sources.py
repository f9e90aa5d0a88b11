"""Where columns come from: an array, a sparse matrix, a table in memory or a table on disk."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from featsift.data.kinds import (
    Kind,
    as_floats,
    codes_of,
    infinite_stand_ins,
    kind_of,
    numbers_of,
    parse_text,
)
from featsift.data.labels import is_label, locate
from featsift.kernels.layout import gather_columns
from featsift.lazy import lazy

if TYPE_CHECKING:
    import polars as pl


class Source(ABC):
    """A table that hands out its columns as numbers.

    ``spellings`` holds a file's own words for False and True, by the column's name.
    """

    n_rows: int
    kinds: np.ndarray
    given_names: list[str] | None = None
    spellings: Mapping[str, tuple[str, str]] = {}
    on_disk = False

    @lazy
    def names(self) -> list[str]:
        return self.given_names or _numbered(len(self.kinds))

    @lazy
    def positions(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    def is_label(self, value: object) -> bool:
        """Whether an argument stands for one of these columns, as opposed to holding values."""
        return is_label(value, self.names if isinstance(value, tuple) else ())

    def locate(self, labels: Any, what: str) -> list[int]:
        """The positions of the columns that an option names."""
        return [] if labels is None else locate(self.names, labels, what)

    def read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """The values, as C-ordered float64 (columns x rows): NaN for missing, codes for levels.

        Infinities become finite values beyond all others of the whole column, so every view and
        every method takes them as the largest and the smallest.
        """
        values = self._read(columns, rows)
        if not (infinite := np.isinf(values)).any():
            return values
        values, affected = values.copy(), np.flatnonzero(infinite.any(axis=1))
        whole = values[affected] if rows is None else self._read(columns[affected], None)
        for j, column in zip(affected, whole, strict=True):
            np.clip(values[j], *infinite_stand_ins(column), out=values[j])
        return values

    @abstractmethod
    def _read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """`read`, with infinities as they are."""

    @abstractmethod
    def series(self, column: int) -> pl.Series:
        """One column with its own type."""

    @abstractmethod
    def part(self, columns: np.ndarray) -> Source:
        """A source of only these columns, light enough to send to a worker."""

    def levels(self, column: int) -> list[str]:
        """The labels of the values 0, 1, ... of a category, or an ordinal or boolean column."""
        if self.kinds[column] == Kind.BOOLEAN:
            return list(self.spellings.get(self.names[column], ("false", "true")))
        if self.kinds[column] == Kind.ORDINAL:
            dtype: Any = self.series(column).dtype
            return dtype.categories.to_list()
        return self._code(column)[1]

    @lazy
    def _coded(self) -> dict[int, tuple[np.ndarray, list[str]]]:
        return {}

    def _code(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A category's codes and labels. They are kept, unless the table itself is not."""
        known = {} if self.on_disk else self._coded
        if column not in known:
            known[column] = codes_of(self.series(column))
        return known[column]

    def _narrowed(self, part: Source, columns: np.ndarray) -> Source:
        part.kinds = self.kinds[columns]
        part.given_names = [self.names[j] for j in columns]
        part.spellings = {n: self.spellings[n] for n in part.given_names if n in self.spellings}
        return part


@functools.lru_cache(maxsize=1)
def _numbered(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def as_slice(columns: np.ndarray) -> slice | np.ndarray:
    """A run of consecutive positions as a slice, which indexes without copying."""
    if len(columns) and (columns[1:] - columns[:-1] == 1).all():
        return slice(int(columns[0]), int(columns[-1]) + 1)
    return columns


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
        if array.dtype.char in "eg" or (array.dtype.kind in "iu" and self._has_huge_integers()):
            return None
        view = array.view()
        view.flags.writeable = False
        return view

    def _has_huge_integers(self) -> bool:
        return self.array.itemsize == 8 and max(self.array.max(), -int(self.array.min())) > 2**53

    def _read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        if self.array.size > 100_000 and self.row_major is not None:
            rows = np.empty(0, np.int64) if rows is None else rows
            values = np.empty((len(columns), len(rows) or self.n_rows))
            gather_columns(self.row_major, np.array(columns, np.int64), np.array(rows), values)
        else:
            values = np.ascontiguousarray(as_floats(self.array.T[as_slice(columns)]))
            values = values if rows is None else values.take(rows, axis=1)
        categories = np.flatnonzero(self.kinds[columns] == Kind.CATEGORY)
        if len(categories):
            values = values.copy()
        for j in categories:
            codes = self._code(columns[j])[0]
            values[j] = codes if rows is None or not len(rows) else codes[rows]
        return values

    def series(self, column: int) -> pl.Series:
        import polars as pl

        return pl.Series(self.names[column], self.array[:, column], nan_to_null=True)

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
        values = self.values[as_slice(columns)]
        return values if rows is None else values.take(rows, axis=1)

    _read = read  # no infinity is left

    def levels(self, column: int) -> list[str]:
        return self.labels[column]

    def series(self, column: int) -> pl.Series:
        import polars as pl

        series = pl.Series(self.names[column], self.values[column], nan_to_null=True)
        if self.kinds[column] != Kind.CATEGORY:
            return series
        return pl.Series(series.name, self.labels[column], pl.String).gather(series.cast(pl.UInt32))

    def part(self, columns: np.ndarray) -> Source:
        labels = {k: self.labels[j] for k, j in enumerate(columns.tolist()) if j in self.labels}
        names = [self.names[j] for j in columns]
        return CodedSource(self.values[columns].T, names, self.kinds[columns], labels)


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

    def _read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        values = self.stored(columns, rows).toarray(order="F").T
        for j in np.flatnonzero(self.kinds[columns] == Kind.CATEGORY):
            values[j] = self._code(columns[j])[0][slice(None) if rows is None else rows]
        return values

    def series(self, column: int) -> pl.Series:
        import polars as pl

        values = self.matrix[:, [column]].toarray().ravel()
        return pl.Series(self.names[column], values, nan_to_null=True)

    def part(self, columns: np.ndarray) -> Source:
        return self._narrowed(SparseSource(self.matrix[:, columns]), columns)


class FrameSource(Source):
    """A polars table in memory."""

    def __init__(self, columns: list[pl.Series], n_rows: int) -> None:
        self.columns, self.n_rows = list(columns), n_rows
        self.given_names = [series.name for series in columns]
        kind = functools.cache(kind_of)
        self.kinds = np.array([kind(series.dtype) for series in columns], np.uint8)

    def parse_text(self, columns: np.ndarray) -> None:
        """Give their own type to those of these columns that hold numbers or dates as text."""
        import polars as pl

        for j in columns[self.kinds[columns] == Kind.CATEGORY]:
            series = self.columns[j]
            if series.dtype == pl.String and (parsed := parse_text(series)) is not None:
                self.columns[j], self.kinds[j] = parsed, kind_of(parsed.dtype)

    def _read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        values = np.empty((len(columns), self.n_rows if rows is None else len(rows)))
        for out, j, kind in zip(
            values, columns.tolist(), self.kinds[columns].tolist(), strict=True
        ):
            if kind == Kind.OTHER:
                out[:] = np.nan
                continue
            column = self._code(j)[0] if kind == Kind.CATEGORY else numbers_of(self.columns[j])
            out[:] = column if rows is None else column[rows]
        return values

    def series(self, column: int) -> pl.Series:
        return self.columns[column]

    def part(self, columns: np.ndarray) -> Source:
        return self._narrowed(FrameSource([self.columns[j] for j in columns], self.n_rows), columns)


class LazySource(Source):
    """A table on disk, or a polars query. Each read fetches only the columns asked for."""

    on_disk = True

    def __init__(self, query: pl.LazyFrame, keep_alive: object = None) -> None:
        import polars as pl

        schema = query.collect_schema()
        self.query, self.given_names, self._keep_alive = query, schema.names(), keep_alive
        self.kinds = np.array([kind_of(dtype) for dtype in schema.dtypes()], np.uint8)
        self.n_rows = query.select(pl.len()).collect().item()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_keep_alive": None}

    def load(self, columns: np.ndarray) -> Source:
        """These columns, brought into memory."""
        import polars as pl

        frame = self.query.select(pl.nth(columns.tolist())).collect()
        return self._narrowed(FrameSource(frame.get_columns(), self.n_rows), columns)

    def _read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return self.load(columns)._read(np.arange(len(columns)), rows)

    def series(self, column: int) -> pl.Series:
        return self.load(np.array([column])).series(0)

    def part(self, columns: np.ndarray) -> Source:
        import copy

        import polars as pl

        part = copy.copy(self)
        part.__dict__.pop("names", None)
        part.__dict__.pop("positions", None)
        part.query = self.query.select(pl.nth(columns.tolist()))
        return self._narrowed(part, columns)
