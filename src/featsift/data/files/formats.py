"""The cells of a file of any format, before their types are decided."""

import codecs
import shutil
from pathlib import Path

import polars as pl

from featsift.data.files import limits
from featsift.data.files.columns import Cells
from featsift.data.files.delimited import Hold, read_delimited
from featsift.data.files.encoding import as_utf8
from featsift.data.files.options import ReadOptions
from featsift.data.files.source import Scratch, format_of, is_partitioned, parquet_files
from featsift.data.files.workbook import read_workbook
from featsift.errors import InputError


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
    if (records := _scan_json(path, scratch)) is not None:
        return Cells(hold(_within_limits(records)))
    frame, delimiter = read_delimited(path, options, scratch, notes, hold, verbatim)
    # Semicolons are how spreadsheets save where 1.234 is a thousand and more.
    return Cells(frame, usual_decimal=None if delimiter == ";" else ".")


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


def _scan_json(path: Path, scratch: Scratch) -> pl.LazyFrame | None:
    """JSON Lines or an array of records, or None if the text is neither."""
    with path.open("rb") as file:
        start = file.read(1000)
        opening = b"".join(start.removeprefix(codecs.BOM_UTF8).split())
        if not opening.startswith((b'{"', b'[{"')):
            return None
        file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
        if opening.startswith(b"["):
            return pl.read_json(file.read(), infer_schema_length=None).lazy()
        # polars takes neither a byte-order mark nor brackets in the file's name.
        with (copy := scratch.file()).open("wb") as out:
            shutil.copyfileobj(file, out)
    return pl.scan_ndjson(copy, infer_schema_length=None)


def _within_limits(frame: pl.LazyFrame) -> pl.LazyFrame:
    limits.check(len(frame.collect_schema()), limits.COLUMNS, "the table", "columns")
    return frame
