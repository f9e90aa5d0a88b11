"""Reading a table: into memory or, if it is large, as a query on Parquet files."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from featsift.atomic import PathLike
from featsift.errors import InputError, listed, unknown
from featsift.files import libsvm
from featsift.files.columns import with_types
from featsift.files.formats import identify, read_cells
from featsift.files.job import Job, explained
from featsift.files.options import DEFAULTS, ReadOptions
from featsift.files.reshaping import joined, transposed
from featsift.files.totals import without_totals
from featsift.forks import with_polars


@dataclass(frozen=True)
class Table:
    """A table, with short notes on how it was read. Temporary files last as long as it does."""

    frame: Any  # a DataFrame, a LazyFrame if it is large, or a sparse matrix
    notes: tuple[str, ...]
    spellings: dict[str, tuple[str, str]]  # a Boolean column's words for false and for true
    names: list[str] | None  # of a sparse matrix
    target: str | None  # where the format has one
    _job: Job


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
    transpose: bool = False,
    join: PathLike | None = None,
) -> pl.DataFrame:
    """Read a table as people save it.

    The options are needed only where a file is ambiguous, and the error then names the one to
    give.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook, JSON Lines, ARFF, libsvm, SPSS, Stata, SAS, Arrow or Parquet,
        compressed or not. ``"-"`` is standard input.
    encoding : str, optional
        The encoding of a text file, such as ``"gb18030"``.
    delimiter : str, optional
        The character between cells.
    decimal : {".", ","}, optional
        The decimal mark. The other one separates thousands.
    date_order : {"dmy", "mdy", "ymd"}, optional
        Whether 03/04/05 is day first, month first or year first.
    header : bool, optional
        Whether the table starts with column names. Without them they are x0, x1, ...
    sheet : str or int, optional
        A sheet's name, or its position counted from 1. By default, the first that holds a table.
    missing : str, number, or several
        More spellings of a missing value. A number matches by value, however it is written.
    categorical : str, or several
        Columns to leave as trimmed text.
    transpose : bool
        The file has a row for each variable, such as a gene, and a column for each sample.
    join : str or path, optional
        A second table, whose rows are matched to these by the first column of each.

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
    layout = encoding, delimiter, decimal, date_order, header, sheet
    shape = transpose, None if join is None else os.fspath(join)
    options = ReadOptions(*layout, _texts(missing), _texts(categorical), *shape)
    return with_polars(load, path, options).frame


def load(path: PathLike, options: ReadOptions = DEFAULTS, memory_limit: int | None = None) -> Table:
    """Read a file. Given a limit, a table past it stays on disk and a sparse one stays sparse."""
    job, frame, names = Job(options, memory_limit), None, None
    changed = bool(options.missing or options.transpose or options.join)
    try:
        with explained("read", path):
            file, kind = identify(path, job)
            if kind == "libsvm" and memory_limit and not changed:
                frame, names = libsvm.read_sparse(file)
            else:
                frame = _finished(assemble(file, kind, job), job, changed)
    finally:
        if not isinstance(frame, pl.LazyFrame):
            job.close()
    notes = tuple(note.format(listed(of, 3)) if of else note for note, of in job.notes.items())
    return Table(
        frame, notes, job.spellings, names, libsvm.LABEL if kind == "libsvm" else None, job
    )


def assemble(file: Path, kind: str, job: Job, verbatim: bool = False) -> pl.LazyFrame:
    """The table of an identified file, upright, with types unless ``verbatim``, and joined."""
    options = job.options

    def table(file: Path, kind: str, job: Job) -> pl.LazyFrame:
        frame = read_cells(file, kind, job)
        if job.options.transpose:
            frame = transposed(frame, job)
        elif not (job.typed or job.copied):
            frame = without_totals(frame, job)
        if options.join:  # Keys are matched as they were typed.
            key = frame.collect_schema().names()[:1]
            job.options = replace(job.options, categorical=(*{*options.categorical, *key},))
        return frame if verbatim else with_types(frame, job)

    frame = table(file, kind, job)
    if options.join:
        spelled = ReadOptions(
            None, None, options.decimal, options.date_order, missing=options.missing
        )
        second = Job(spelled, None, job.copied, job.notes, job.spellings)
        with explained("join", options.join, InputError):
            other = table(*identify(options.join, second), second).collect()
        frame = joined(frame, other.lazy(), job)
    schema = frame.collect_schema()
    if options.only is not None:
        wanted = set(options.only)
        return frame.select(pl.nth([n for n, name in enumerate(schema) if name in wanted] or [0]))
    if absent := [name for name in options.categorical if name not in schema]:
        raise unknown("--categorical column", absent[0], schema.names())
    return frame


def _finished(query: pl.LazyFrame, job: Job, changed: bool) -> Any:
    if job.memory_limit:
        return query if job.typed and not changed else job.hold(query.fill_nan(None), last=True)
    if (frame := query.collect(engine="in-memory")).is_empty():
        raise InputError("the file has no rows")
    has_nan = any(column.dtype.is_float() and math.isnan(column.sum()) for column in frame)
    return frame.fill_nan(None) if has_nan else frame


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(str, values))
    return () if values is None else (str(values),)
