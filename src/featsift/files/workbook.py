"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import tee
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from featsift.errors import InputError, unknown
from featsift.files import limits
from featsift.files.header import ROWS_SEEN, find_header, has_text, without_empty_columns
from featsift.files.job import Job


def read_workbook(path: Path, job: Job) -> pl.LazyFrame:
    """One sheet: columns of numbers as numbers, and the others as text."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            rows = _sheet(CalamineWorkbook.from_filelike(file), job).to_python()
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the workbook: {error}") from None
    rows = [row for row in rows if has_text(map(str, row))]
    names, first = find_header([list(map(_text, row)) for row in rows[:ROWS_SEEN]], job)
    columns = zip(names, zip(*rows[first:], strict=True), strict=False)
    return without_empty_columns(pl.LazyFrame({n: _column(cells) for n, cells in columns}), job)


def _column(cells: Sequence[Any]) -> pl.Series:
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds and kinds <= {int, float}:
        return pl.Series([None if cell == "" else cell for cell in cells], dtype=pl.Float64)
    if time in kinds and all(cell.year <= 1900 for cell in cells if isinstance(cell, date)):
        # In a clock's format, 36 hours are noon of Excel's first day.
        zero = datetime(1899, 12, 31)
        cells = [datetime.fromisoformat(str(c)) - zero if isinstance(c, date) else c for c in cells]
    return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours}{str(rest)[1:]}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _sheet(book: CalamineWorkbook, job: Job) -> CalamineSheet:
    """The sheet asked for, or the first that is more than a cover, notes or one column."""
    names, wanted = book.sheet_names, job.options.sheet
    choices = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        positions = {str(number): name for number, name in enumerate(names, 1)}
        choices = [str(wanted) if wanted in names else positions.get(str(wanted), str(wanted))]
        if choices[0] not in names:
            raise unknown("--sheet (a name, or a position from 1)", wanted, names)
    sheets = tee(book.get_sheet_by_name(name, load_merged_cells=False) for name in choices or names)
    tables = (sheet for sheet in sheets[0] if sheet.width > 1 and sheet.height > 1)
    sheet = next(tables, None) or max(sheets[1], key=lambda sheet: sheet.height)
    if len(names) > 1:
        job.note(f"sheet {sheet.name!r} of {len(names)}")
    return sheet


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.check(size, limits.WORKBOOK_BYTES, "the workbook", "bytes unpacked", "save as CSV")
        for name in archive.namelist():
            with archive.open(name) as xml:
                corner = re.search(rb'dimension ref="\w+:(([A-Z]{1,3})(\d{1,9}))"', xml.read(4096))
            if corner:
                width = sum(26**n * (c - 64) for n, c in enumerate(reversed(corner[2])))
                limits.check_shape(int(corner[3]), width, f"a sheet up to {corner[1].decode()}")
