"""Recognising what the caller passed as a table."""

from __future__ import annotations

import os
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np

from featsift.data.base import Source
from featsift.data.columns import ARRAY_KINDS, Column, column_of
from featsift.data.queries import collected, is_query, run_once
from featsift.data.sources import (
    TALL,
    ArraySource,
    FrameSource,
    LazySource,
    SparseFrameSource,
    SparseSource,
)
from featsift.errors import InputError, listed
from featsift.forks import refuse_after_fork, with_polars

if TYPE_CHECKING:
    from featsift.files import ReadOptions


def is_instance(value: object, module: str, name: str) -> bool:
    """``isinstance`` that never imports the library: an unimported one made no such object."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def frame_of(table: Any) -> nw.DataFrame[Any] | nw.LazyFrame[Any] | None:
    """Any library's dataframe behind one face, or None for anything else."""
    if isinstance(table, np.ndarray):  # narwhals takes 30 µs to say so
        return None
    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError:
        _require_distinct([str(name) for name in getattr(table, "column_names", table.columns)])
        raise
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def open_source(table: Any, options: ReadOptions | None, limit: int) -> tuple[Source, list[str]]:
    """The source for anything that featsift takes as a table, with notes on how it was read."""
    if not isinstance(table, str | os.PathLike):
        return open_with(table, {}, limit)[0], []
    import polars as pl

    from featsift import files

    read = with_polars(files.load, table, options or files.ReadOptions(), limit)
    notes = list(read.notes)
    if isinstance(read.frame, pl.LazyFrame):
        refuse_after_fork("a file that is larger than memory_limit")
        source: Source = LazySource(read.frame, read)
        notes.append("read a block of columns at a time")
    elif isinstance(read.frame, pl.DataFrame):
        source = FrameSource.of(nw.from_native(read.frame))
    else:
        source = SparseSource(read.frame)
        source.given_names = read.names
    source.spellings, source.target = read.spellings, read.target
    return source, notes


def open_with(table: Any, beside: dict[str, Any], limit: int) -> tuple[Source, dict[str, Any]]:
    """The source for a table that is no file, and in memory the values that go with its rows."""
    if is_query(table):
        source, beside = run_once(table, beside)
        fits = 8 * source.n_rows * len(source.kinds) <= limit / 4
        if not fits:
            return source, beside
        loaded = source.load(np.arange(len(source.kinds)))
        loaded.index = source.index
        return loaded, beside
    table, beside = collected(table, beside)
    if nw.dependencies.is_pandas_dataframe(table):
        return _from_pandas(table), beside
    if isinstance(frame := frame_of(table), nw.DataFrame):
        return FrameSource.of(frame), beside
    if is_sparse(table):
        _require_two_axes(table)
        return SparseSource(table), beside
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        import polars as pl

        _require_distinct(list(getattr(table, "column_names", ())))
        return FrameSource.of(nw.from_native(pl.DataFrame(table))), beside
    return _from_array(table), beside


def _from_pandas(native: Any) -> Source:
    """Through narwhals a pandas column costs some 100 µs, and one array of them all nothing."""
    names = [str(name) for name in native.columns.tolist()]
    _require_distinct(names)
    dtypes = native.dtypes.tolist()
    if _is_one_array(native, set(dtypes)):
        source: Source = ArraySource(native.to_numpy(), names)
    else:
        sparse = 2 * sum(map(_omits_zeros, dtypes)) > len(dtypes)
        columns = [
            Column(ARRAY_KINDS[each.dtype.kind], each.array)
            if sparse and _omits_zeros(each.dtype)
            else column_of(each)
            for _, each in native.items()
        ]
        source = (SparseFrameSource if sparse else FrameSource)(columns, names, len(native))
    source.index = native.index
    return source


def _is_one_array(native: Any, dtypes: set[Any]) -> bool:
    """Whether a pandas table is numbers of one type, and if it is tall, held in one block."""
    if len(dtypes) != 1 or not isinstance(only := dtypes.pop(), np.dtype):
        return False
    # Of several blocks, each call of to_numpy makes a new copy.
    tops = (native.iloc[:1].to_numpy() for _ in range(2))
    return only.kind in "fiub" and (len(native) < TALL or np.may_share_memory(*tops))


def _omits_zeros(dtype: Any) -> bool:
    fill = getattr(dtype, "fill_value", None)
    return isinstance(fill, int | float | np.generic) and fill == 0 and dtype.kind in "fiub"


def _from_array(table: Any) -> Source:
    try:
        array = np.asarray(table)
        if array.dtype.kind == "U" and isinstance(table, list | tuple):
            array = np.asarray(table, dtype=object)
    except ValueError as error:
        raise InputError(f"X is not a table: {error}") from error
    if names := array.dtype.names:
        return FrameSource([column_of(table[name]) for name in names], list(names), len(array))
    _require_two_axes(array)
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers")
    if np.ma.is_masked(table):
        array = table
    elif array.dtype.kind in "fiub":
        return ArraySource(array)
    return FrameSource([column_of(values) for values in array.T], None, len(array))


def _require_two_axes(array: Any) -> None:
    if array.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but it has {array.ndim} dimension(s). "
            "Reshape your data: X.reshape(-1, 1) makes one column"
        )


def _require_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"column names must differ, but {listed(repeated)} appear more than once")
