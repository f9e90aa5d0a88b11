"""Lazy and Dask tables. Each is run once, since a second run may give its rows in another order."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw

from featsift.data.labels import names_columns
from featsift.data.sources import LazySource
from featsift.errors import InputError
from featsift.forks import with_polars

if TYPE_CHECKING:
    import polars as pl

PLAIN_SCAN = re.compile(r"(Parquet|Ipc) SCAN [^\n]*(\n(PROJECT|ESTIMATED) [^\n]*)*\s*", re.I)
REORDERING = re.compile("aggregate|join|unique|sort|shuffle|sample", re.I)
SAME_ROWS = 0.99  # sums may differ in their last digits from run to run


def is_dask(value: object) -> bool:
    """narwhals is giving up Dask, so this is asked first."""
    return hasattr(value, "__dask_graph__")


def is_query(table: Any) -> bool:
    """Whether this is a table that is yet to be computed."""
    if is_dask(table):
        return hasattr(table, "columns") and table.ndim == 2
    lazy = hasattr(table, "collect") or not hasattr(table, "__len__")
    return lazy and isinstance(nw.from_native(table, pass_through=True), nw.LazyFrame)


def computed(value: Any) -> Any:
    """A lazy table or column in memory, and anything else as it is."""
    if is_dask(value):
        return value.compute()
    return with_polars(_collect, value) if is_query(value) else value


def collected(table: Any, beside: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Any table in memory as its own library holds it, with the values that go with its rows."""
    if is_dask(table):
        table, beside = sys.modules["dask"].compute(table, beside)
    elif is_query(table):
        source, beside = run_once(table, beside)
        table = computed(source.query)
    return table, {role: computed(value) for role, value in beside.items()}


def _collect(query: Any) -> pl.DataFrame:
    return nw.from_native(query).collect("polars").to_native()


def run_once(query: Any, beside: dict[str, Any]) -> tuple[LazySource, dict[str, Any]]:
    """A query's result on disk, and in memory the values that go with its rows.

    Dask's own columns are computed with the table. Other values were made by another run, so they
    are refused if the rows come in another order each time.
    """
    if is_dask(query):
        source, known = _spill(query, beside)
        steps = query.optimize(fuse=False).expr.walk()
        plan = " ".join(type(step).__name__ for step in steps)
    else:
        plan = (
            query.explain(optimized=False) if nw.dependencies.is_polars_lazyframe(query) else "JOIN"
        )
        source, known = LazySource(query) if PLAIN_SCAN.fullmatch(plan) else _sink(query), {}
    apart = [
        role
        for role, value in beside.items()
        if not (value is None or value is False or role in known)
        and not names_columns(value, source.names, source.n_rows)
    ]
    if apart and REORDERING.search(plan):
        again = _spill(query, {})[0] if is_dask(query) else _sink(query)
        if not with_polars(_same_order, source.query, again.query):
            raise InputError(
                f"the query gives its rows in another order each time, so {apart[0]} cannot be "
                f"paired with them; make {apart[0]} a column of the query, and give its name"
            )
    return source, beside | known | {role: computed(beside[role]) for role in apart}


def _sink(query: Any) -> LazySource:
    import polars as pl

    from featsift.files.scratch import Scratch

    path = str((scratch := Scratch()).file())
    with_polars(_write, query, path)
    return LazySource(pl.scan_parquet(path, glob=False), scratch)


def _write(query: Any, path: str) -> None:
    nw.from_native(query).sink_parquet(path)


def _spill(frame: Any, beside: dict[str, Any]) -> tuple[LazySource, dict[str, Any]]:
    """Methods read by column and Dask holds a table by row, so it is written to Parquet."""
    import dask
    import polars as pl

    from featsift.files.scratch import Scratch

    scratch = Scratch(dask.config.get("temporary-directory", None))
    folder = scratch.file()
    writing = frame.rename(columns=str).to_parquet(
        folder, write_index=False, name_function="{:09}.parquet".format, compute=False
    )
    labelled = any(hasattr(value, "loc") for value in beside.values())
    own = {role: value for role, value in beside.items() if is_dask(value)}
    _, index, known = dask.compute(writing, frame.index if labelled else None, own)
    query = pl.scan_parquet(folder)
    for name, dtype in frame.dtypes.items():  # polars reads every dictionary as unordered
        if getattr(dtype, "ordered", False) and frame[name].cat.known:
            levels = pl.Enum([str(level) for level in dtype.categories])
            query = query.with_columns(pl.nth(frame.columns.get_loc(name)).cast(str).cast(levels))
    source = LazySource(query, scratch)
    source.index = index
    return source, known


def _same_order(first: pl.LazyFrame, second: pl.LazyFrame) -> bool:
    import polars as pl

    one, other = (
        query.cast({pl.Float64: pl.Float32})
        .select(pl.struct(pl.all()).hash())
        .collect()
        .to_series()
        for query in (first, second)
    )
    return len(one) == len(other) and (one == other).sum() >= SAME_ROWS * len(one)
