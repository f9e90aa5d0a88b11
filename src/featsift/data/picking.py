"""Picking columns out of the caller's own table, leaving rows, values and types alone."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from featsift.data.inputs import is_instance, is_sparse
from featsift.errors import InputError, listed


def column_names(table: Any) -> list[str] | None:
    """A table's column names as text, or None for an array."""
    if is_instance(table, "polars", "LazyFrame"):
        return list(table.collect_schema().names())
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    return None if names is None else [str(name) for name in names]


def pick_positions(table: Any, positions: Sequence[int] | np.ndarray) -> Any:
    """These columns of a table, as the same kind of table."""
    positions = [int(j) for j in positions]
    if is_sparse(table):
        return (table if table.format in ("csr", "csc") else table.tocsr())[:, positions]
    if hasattr(table, "iloc"):
        return table.iloc[:, positions]
    if is_instance(table, "polars", "DataFrame") and not positions:
        return table.drop(table.columns, strict=False)
    if is_instance(table, "polars", "DataFrame") or is_instance(table, "polars", "LazyFrame"):
        import polars as pl

        return table.select(pl.nth(positions))
    if hasattr(table, "column_names"):
        return table.select(positions)
    array = np.asanyarray(table)
    if array.dtype.kind == "U" and not isinstance(table, np.ndarray):
        array = np.asarray(table, dtype=object)
    return array[:, positions]


def pick_names(table: Any, wanted: Sequence[str], layout: Sequence[str]) -> Any:
    """The ``wanted`` columns in the table's own order. An array must have the given ``layout``."""
    if isinstance(table, str | os.PathLike):
        from featsift.files import read_table

        table = read_table(table)
    names = column_names(table)
    if names is None:
        shape = np.shape(table)
        if len(shape) != 2 or shape[1] != len(layout):
            raise InputError(f"expected an array of {len(layout):,} columns, not of shape {shape}")
        names = list(layout)
    if absent := [name for name in wanted if name not in set(names)]:
        raise InputError(f"the table lacks the selected columns {listed(absent, 100)}")
    keep = set(wanted)
    return pick_positions(table, [j for j, name in enumerate(names) if name in keep])
