"""Picking from the caller's own table, leaving its values and types alone."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from featsift.data.inputs import frame_of, is_sparse
from featsift.errors import InputError, listed
from featsift.forks import with_polars


def opened(table: Any, text: Sequence[str] = ()) -> Any:
    """The table that a path holds, with some columns as ``text``, and anything else as it is."""
    if not isinstance(table, str | os.PathLike):
        return table
    from featsift import files

    return with_polars(files.load, table, files.ReadOptions(categorical=tuple(text))).frame


def column_names(table: Any) -> list[str] | None:
    """A table's column names as text, or None for an array."""
    if hasattr(table, "iloc"):  # narwhals refuses a label that comes twice
        return [str(name) for name in table.columns.tolist()] if table.ndim == 2 else None
    if (frame := frame_of(table)) is not None:
        return frame.columns
    return list(table.dtype.names) if _is_structured(table) else None


def pick_positions(table: Any, positions: Sequence[int] | np.ndarray) -> Any:
    """These columns of a table, as the same kind of table."""
    positions = [int(j) for j in positions]
    if is_sparse(table):
        return (table if table.format in ("csr", "csc") else table.tocsr())[:, positions]
    if hasattr(table, "iloc"):
        return table.iloc[:, positions]
    if (frame := frame_of(table)) is not None:
        if not positions:  # selecting no columns would also lose the rows
            return table.drop(frame.columns)
        if isinstance(frame, nw.LazyFrame):
            return frame.select(nw.nth(*positions)).to_native()
        return frame[:, positions].to_native()
    if _is_structured(table):
        return table[[table.dtype.names[j] for j in positions]]
    array = np.asanyarray(table)
    if array.dtype.kind == "U" and not isinstance(table, np.ndarray):
        array = np.asarray(table, dtype=object)
    return array[:, positions]


def pick_names(table: Any, wanted: Sequence[str], layout: Sequence[str]) -> Any:
    """The ``wanted`` columns, in the order of ``layout``, which an array must have whole."""
    table = opened(table)
    names = column_names(table)
    if names is None:
        shape = np.shape(table)
        if len(shape) != 2 or shape[1] != len(layout):
            raise InputError(f"expected an array of {len(layout):,} columns, not of shape {shape}")
        names = list(layout)
    counts = Counter(names)
    if absent := [name for name in wanted if not counts[name]]:
        raise InputError(f"the table lacks the selected columns {listed(absent, 100)}")
    if twice := [name for name in wanted if counts[name] > 1]:
        raise InputError(f"the selected columns {listed(twice)} appear more than once")
    keep, place = set(wanted), {name: j for j, name in enumerate(names)}
    return pick_positions(table, [place[name] for name in layout if name in keep])


def as_pandas(table: Any) -> Any:
    """Another library's dataframe in pandas, whose constructor would make numbers objects."""
    import pandas as pd

    if hasattr(table, "iloc") or not isinstance(frame := frame_of(table), nw.DataFrame):
        return table
    columns = {series.name: series.to_numpy() for series in frame.iter_columns()}
    return pd.DataFrame(columns, range(len(frame)))


def pick_rows(table: Any, rows: np.ndarray) -> Any:
    """These rows of a table in memory, as the same kind of table."""
    if nw.dependencies.is_polars_dataframe(table):  # a frame's own gather hangs after a fork
        return type(table)([series.gather(rows) for series in table])
    if isinstance(frame := frame_of(table), nw.DataFrame):
        return frame[rows].to_native()
    return (table.tocsr() if is_sparse(table) else table)[rows]


def _is_structured(table: Any) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.names is not None
