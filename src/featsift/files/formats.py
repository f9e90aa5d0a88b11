"""The cells of a file of any format, before their types are decided."""

from pathlib import Path

import polars as pl

from featsift.errors import InputError
from featsift.files import limits
from featsift.files.columns import Cells
from featsift.files.delimited import Hold, read_delimited
from featsift.files.encoding import as_utf8
from featsift.files.json_lines import is_json, read_json
from featsift.files.options import ReadOptions
from featsift.files.source import Scratch, format_of, is_partitioned, parquet_files
from featsift.files.workbook import read_workbook


def read_cells(
    path: Path,
    options: ReadOptions,
    scratch: Scratch,
    notes: list[str],
    hold: Hold,
    verbatim: bool = False,
) -> Cells:
    """Open a located file. With ``verbatim``, every cell of delimited text stays text."""
    kind = format_of(path)
    if kind == "workbook":
        return Cells(read_workbook(path, options, notes))
    if kind != "text":
        return Cells(_within_limits(_scan_binary(path, kind)), typed=True)
    path = as_utf8(path, options.encoding, scratch, notes)
    if is_json(path):
        return Cells(hold(_within_limits(read_json(path, scratch))))
    frame, delimiter = read_delimited(path, options, scratch, notes, hold, verbatim)
    # Semicolons are how spreadsheets save where 1.234 is a thousand and more.
    return Cells(frame, usual_decimal=None if delimiter == ";" else ".", delimited=True)


def in_memory(query: pl.LazyFrame) -> pl.LazyFrame:
    """Hold a query's result in memory."""
    return query.collect().lazy()


def to_disk(query: pl.LazyFrame, path: Path, memory_limit: int) -> pl.LazyFrame:
    """Hold a query's result in a Parquet file, with a small part of it in memory at a time."""
    # Several row groups are in flight at once, at 16 bytes or more a cell.
    rows = memory_limit // (256 * len(query.collect_schema()))
    query.sink_parquet(path, row_group_size=min(max(rows, 256), 100_000), compression="lz4")
    return pl.scan_parquet(path, glob=False)


def _scan_binary(path: Path, kind: str) -> pl.LazyFrame:
    if kind == "parquet":
        files = parquet_files(path)
        return pl.scan_parquet(files, glob=False, hive_partitioning=is_partitioned(path))
    if kind == "arrow":
        return pl.scan_ipc(path, glob=False)
    if kind == "arrow stream":
        return pl.read_ipc_stream(path).lazy()
    raise InputError("the file is compressed twice; unpack it first")


def _within_limits(frame: pl.LazyFrame) -> pl.LazyFrame:
    limits.check(len(frame.collect_schema()), limits.COLUMNS, "the table", "columns")
    return frame
