"""Reading a table, into memory or into Parquet files that are read a part at a time."""

import math
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from featsift.atomic import PathLike
from featsift.errors import InputError
from featsift.files.columns import Spellings, for_analysis
from featsift.files.delimited import Hold
from featsift.files.formats import in_memory, read_cells, to_disk
from featsift.files.options import DEFAULTS, ReadOptions
from featsift.files.source import (
    Scratch,
    explained,
    format_of,
    is_partitioned,
    locate,
    parquet_files,
)
from featsift.files.totals import without_totals


@dataclass(frozen=True)
class Table:
    """A table in memory, with short notes on how it was read and what was assumed."""

    frame: pl.DataFrame
    notes: tuple[str, ...]
    spellings: Spellings = field(default_factory=dict)


@dataclass(frozen=True)
class Scan:
    """A table in Parquet files. Temporary ones last as long as this object."""

    parquet: tuple[str, ...]
    notes: tuple[str, ...]
    spellings: Spellings = field(default_factory=dict)
    _scratch: Scratch | None = field(default=None, repr=False, compare=False)


def read_table(
    path: PathLike,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    missing: str | float | Iterable[str | float] = (),
    categorical: str | int | Iterable[str | int] = (),
) -> pl.DataFrame:
    """Read a table as people save it.

    The options are needed only where a file is ambiguous, and the error then names the one to
    give.

    Parameters
    ----------
    path : str or path
        Delimited text, JSON Lines (either may be gzipped), an Excel workbook, an Arrow file, or a
        Parquet file or folder. ``"-"`` is standard input.
    encoding : str, optional
        The encoding of a text file, such as ``"gb18030"``.
    delimiter : str, optional
        The character between cells.
    decimal : {".", ","}, optional
        The decimal mark. The other one separates thousands.
    date_order : {"dmy", "mdy"}, optional
        Whether 03/04/2026 is in April or in March.
    header : bool, optional
        Whether the table starts with column names. Without them they are x0, x1, ...
    sheet : str or int, optional
        A sheet's name, or its position counted from 1. By default, the first that holds a table.
    missing : str, number, or several
        More spellings of a missing value. A number matches by value, however it is written.
    categorical : str, or several
        Columns to leave as trimmed text.

    Returns
    -------
    polars.DataFrame
        Numbers, Booleans, dates, times and text, with nulls for what is missing.

    Raises
    ------
    InputError
        If the file is unreadable or ambiguous. The message names the line or cell and the remedy.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "air.csv")
    ...     _ = path.write_text("site;ozone;alarm\\n007;2,5;Yes\\n012;-200;no \\n")
    ...     read_table(path, missing=-200).rows()
    [('007', 2.5, True), ('012', None, False)]
    """
    options = ReadOptions(
        encoding,
        delimiter,
        decimal,
        date_order,
        header,
        sheet,
        _texts(missing),
        _texts(categorical),
    )
    return load(path, options).frame


def load(path: PathLike, options: ReadOptions = DEFAULTS) -> Table:
    """Read a file into memory."""
    notes: list[str] = []
    words: Spellings = {}
    with explained("read", path), Scratch() as scratch:
        frame = _query(locate(path, scratch), options, scratch, notes, words, in_memory).collect(
            engine="in-memory"
        )
        if _has_nan(frame):
            frame = frame.fill_nan(None)
    if frame.is_empty():
        raise InputError(f"{os.fspath(path)!r} has no rows")
    return Table(frame, tuple(notes), words)


def scan(path: PathLike, options: ReadOptions = DEFAULTS, *, memory_limit: int) -> Scan:
    """Give a table as Parquet files, which are temporary unless the input is one as it stands."""
    notes: list[str] = []
    words: Spellings = {}
    scratch = Scratch()
    try:
        with explained("read", path):
            file = locate(path, scratch)
            changed = options.missing or options.categorical or is_partitioned(file)
            if format_of(file) == "parquet" and not changed:
                files = parquet_files(file)
                pl.scan_parquet(files, glob=False).collect_schema()
                return Scan(tuple(files), (), {}, scratch)
            query = _query(
                file,
                options,
                scratch,
                notes,
                words,
                lambda q: to_disk(q, scratch.file(), memory_limit),
            )
            result = scratch.file(".parquet")
            to_disk(query.fill_nan(None), result, memory_limit)
            scratch.clear(keep=result)
    except BaseException:
        scratch.clear()
        raise
    return Scan((str(result),), tuple(notes), words, scratch)


def is_large(path: PathLike, memory_limit: int) -> bool:
    """Estimate whether the loaded table would take more than ``memory_limit`` bytes.

    A pipe can be read only once, and a workbook only whole, so neither counts as large.
    """
    with explained("read", path):
        file = Path(os.path.expanduser(path))
        if os.fspath(path) == "-" or not (file.is_file() or file.is_dir()):
            return False
        kind = format_of(file)
        if kind == "parquet":
            frame = pl.scan_parquet(parquet_files(file), glob=False)
            sample = frame.head(100).collect()
            rows = frame.select(pl.len()).collect().item()
            return sample.estimated_size() * rows > memory_limit * max(sample.height, 1)
        if kind in ("text", "gzip"):
            return _loaded_bytes(file, packed=kind == "gzip") > memory_limit
        return kind != "workbook" and file.stat().st_size > memory_limit


def _query(
    file: Path,
    options: ReadOptions,
    scratch: Scratch,
    notes: list[str],
    words: Spellings,
    hold: Hold,
) -> pl.LazyFrame:
    cells = read_cells(file, options, scratch, notes, hold)
    if not cells.typed:
        cells = replace(cells, frame=without_totals(cells.frame, notes))
    return for_analysis(cells, options, notes, words)


def _has_nan(frame: pl.DataFrame) -> bool:
    return any(column.dtype.is_float() and math.isnan(column.sum()) for column in frame)


def _loaded_bytes(file: Path, packed: bool) -> float:
    """Scale up the start of a text file, at eight bytes a cell or the text's own size."""
    with file.open("rb") as stream:
        start = stream.read(1 << 18)
    text = zlib.decompressobj(wbits=31).decompress(start) if packed else start
    cells = max(map(text.count, (b",", b";", b"\t", b"|"))) + text.count(b"\n")
    return max(8 * cells, len(text)) * file.stat().st_size / max(len(start), 1)


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(str, values))
    return () if values is None else (str(values),)
