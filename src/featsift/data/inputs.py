"""Recognising what the caller passed as a table, or as one column."""

from __future__ import annotations

import os
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from featsift.data.sources import ArraySource, FrameSource, LazySource, Source, SparseSource
from featsift.errors import InputError, listed

if TYPE_CHECKING:
    import polars as pl

    from featsift.files import ReadOptions


def is_instance(value: object, module: str, name: str) -> bool:
    """``isinstance`` that never imports the library: an unimported one made no such object."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def open_source(table: Any, options: ReadOptions | None, limit: int) -> tuple[Source, list[str]]:
    """The source for anything that featsift takes as a table, with notes on how it was read."""
    if isinstance(table, str | os.PathLike):
        return _open_file(table, options, limit)
    if is_sparse(table):
        _require_two_axes(table)
        return SparseSource(table), []
    if is_instance(table, "polars", "LazyFrame"):
        return LazySource(table), []
    if is_instance(table, "dask.dataframe", "DataFrame"):
        from featsift.data.cluster import spill

        return LazySource(*spill(table)), []
    if is_instance(table, "pandas", "DataFrame"):
        return _from_pandas(table), []
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        return _from_arrow(table), []
    return _from_array(table), []


def _open_file(path: Any, options: ReadOptions | None, limit: int) -> tuple[Source, list[str]]:
    import polars as pl

    from featsift import files

    options = options or files.ReadOptions()
    if files.is_large(path, limit):
        scan = files.scan(path, options, memory_limit=limit)
        query = pl.scan_parquet([os.path.abspath(name) for name in scan.parquet], glob=False)
        source: Source = LazySource(query, scan)
        source.spellings = scan.spellings
        return source, [*scan.notes, "read a block of columns at a time"]
    table = files.load(path, options)
    source = FrameSource(table.frame.get_columns(), table.frame.height)
    source.spellings = table.spellings
    return source, list(table.notes)


def _from_arrow(table: Any) -> Source:
    import polars as pl

    _require_distinct(list(getattr(table, "column_names", ())))
    frame = table if isinstance(table, pl.DataFrame) else pl.DataFrame(table)
    return FrameSource(frame.get_columns(), frame.height)


def _from_pandas(frame: Any) -> Source:
    names = [str(name) for name in frame.columns.tolist()]
    _require_distinct(names)
    dtypes = set(frame.dtypes.tolist())
    if len(dtypes) == 1 and isinstance(only := dtypes.pop(), np.dtype) and only.kind in "fiub":
        return ArraySource(frame.to_numpy(), names)
    columns = [
        as_series(values, name) for name, (_, values) in zip(names, frame.items(), strict=True)
    ]
    return FrameSource(columns, len(frame))


def _from_array(table: Any) -> Source:
    try:
        array = np.asarray(table)
        if array.dtype.kind == "U" and isinstance(table, list | tuple):
            array = np.asarray(table, dtype=object)
    except ValueError as error:
        raise InputError(f"X is not a table: {error}") from error
    if array.dtype.names:
        return FrameSource([as_series(array[name], name) for name in array.dtype.names], len(array))
    _require_two_axes(array)
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers")
    if np.ma.is_masked(table):
        array = np.where(np.ma.getmaskarray(table), np.nan, array)
    if array.dtype.kind in "fiub":
        return ArraySource(array)
    return FrameSource([as_series(values, f"x{j}") for j, values in enumerate(array.T)], len(array))


def as_series(values: Any, name: str) -> pl.Series:
    """Any one-dimensional collection as a polars Series, with nulls for missing values."""
    import polars as pl

    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna"):
        return _from_pandas_column(sys.modules["pandas"].Series(values), name)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return pl.Series(name, values)
    if np.ma.is_masked(values):
        hidden = np.ma.getmaskarray(values)
        places = pl.Series(np.cumsum(~hidden) - 1).scatter(np.flatnonzero(hidden), None)
        return as_series(values.compressed(), name).gather(places)
    array = np.asarray(values)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # or a NaN among words would become one
    if array.dtype.kind in "Mm" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        array = array.astype(f"{array.dtype.char}8[ms]")
    if array.dtype.kind in "OS":
        return _from_objects(array.astype(str) if array.dtype.kind == "S" else array, name)
    return pl.Series(name, array, nan_to_null=True)


def _from_pandas_column(column: Any, name: str) -> pl.Series:
    import pandas as pd
    import polars as pl

    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return as_series(column.to_numpy(), name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return as_series(column.dt.tz_convert(None).to_numpy(), name)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        levels = [str(level) for level in dtype.categories]
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return pl.Series(name, levels, pl.Enum(levels)).gather(codes)
    try:
        codes, distinct = column.factorize()
    except TypeError:  # lists or dictionaries in the cells
        return pl.Series(name, column.tolist(), dtype=pl.Object)
    labels = _from_objects(np.asarray(distinct, dtype=object), name)
    series = labels.gather(pl.Series(codes).replace(-1, None))
    is_category = isinstance(dtype, pd.CategoricalDtype)
    return series.cast(pl.String).cast(pl.Categorical) if is_category else series


def _from_objects(array: np.ndarray, name: str) -> pl.Series:
    import polars as pl

    absent = getattr(sys.modules.get("pandas"), "NA", None)
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in array.tolist()]
    cells = [None if cell is absent or cell != cell else cell for cell in cells]
    types = {type(cell) for cell in cells} - {type(None)}
    if types == {int, float}:
        return pl.Series(name, cells, dtype=pl.Float64)
    if types & {list, dict, set, tuple, np.ndarray}:
        return pl.Series(name, cells, dtype=pl.Object)
    if len(types) <= 1 and (series := pl.Series(name, cells)).dtype != pl.Object:
        return series
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)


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
