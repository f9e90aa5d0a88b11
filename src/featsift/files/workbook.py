"""Excel workbooks."""

import re
import zipfile
from pathlib import Path

import fastexcel
import polars as pl

from featsift.errors import InputError, unknown
from featsift.files import limits
from featsift.files.header import ROWS_SEEN, find_header, without_empty_columns
from featsift.files.numerals import GROUPED_BY_POINT
from featsift.files.options import ReadOptions

_ADVICE = "save the table as CSV or Parquet"


def read_workbook(path: Path, options: ReadOptions, notes: list[str]) -> pl.LazyFrame:
    """One sheet: columns of numbers as numbers, and the others as text."""
    if zipfile.is_zipfile(path):
        _check_size(path)
    book = fastexcel.read_excel(path.read_bytes())
    sheet = _choose(book, options.sheet)
    if len(book.sheet_names) > 1:
        notes.append(f"sheet {sheet.name!r} of {len(book.sheet_names)}")
    text = sheet.to_polars()
    header = find_header(text.head(ROWS_SEEN).fill_null("").rows(), options, notes)
    # fastexcel's text for a number stops at nine decimals, so the values are read as well.
    values = book.load_sheet(sheet.name, header_row=None, dtypes="float").to_polars()
    if text.select(pl.any_horizontal(pl.all().str.contains(GROUPED_BY_POINT)).any()).item():
        # As text, 1.234 may be a thousand and more. Only true numbers can be read as Booleans.
        stored = book.load_sheet(sheet.name, header_row=None, dtypes="boolean").to_polars()
        values = values.with_columns(
            pl.when(s.is_not_null()).then(s.name).alias(s.name) for s in stored
        )
    filled = text.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
    text, values = (part[header.body :].filter(filled[header.body :]) for part in (text, values))
    columns = [
        _column(cells, numbers, name in options.categorical).alias(name)
        for name, cells, numbers in zip(header.names, text, values, strict=True)
    ]
    return without_empty_columns(pl.LazyFrame(columns), header)


def _column(cells: pl.Series, numbers: pl.Series, as_text: bool) -> pl.Series:
    # Not 007, true or a long identifier, each of which fastexcel also gives as a number.
    is_number = cells.str.contains(r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$") & numbers.is_not_null()
    if is_number.sum() == cells.count() > 0 and not as_text:
        return numbers.cast(pl.Int64) if (numbers == numbers.round()).all() else numbers
    rounded = is_number & (cells.cast(pl.Float64, strict=False) != numbers)
    cells = numbers.cast(pl.String).zip_with(rounded.fill_null(False), cells)
    # Excel keeps a time as a moment of its day zero, and a date as its midnight.
    return cells.str.replace("^1899-12-3[01] ", "").str.replace(r"^(\S{10}) 00:00:00$", "$1")


def _choose(book: fastexcel.ExcelReader, wanted: str | int | None) -> fastexcel.ExcelSheet:
    names = book.sheet_names
    if wanted is not None:
        positions = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if wanted in names else positions.get(str(wanted), str(wanted))
        if name not in names:
            raise unknown("--sheet (a name, or a position from 1)", wanted, names)
        names = [str(name)]
    sheets = []
    for name in names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        if sheet.visible == "visible" and sheet.width > 1 and sheet.height > 1:
            return sheet
        sheets.append(sheet)  # a cover, notes, or a table of one column
    return max(sheets, key=lambda sheet: sheet.height)


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if not any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
            raise InputError("the file is a zip archive and not a workbook; unpack it first")
        size = sum(part.file_size for part in parts)
        limits.check(size, limits.WORKBOOK_BYTES, "the workbook", "bytes unpacked", _ADVICE)
        for part in parts:
            if part.filename.startswith("xl/worksheets/"):
                with archive.open(part) as xml:
                    corner = re.search(
                        rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', xml.read(4096)
                    )
                if corner:
                    width = sum(26**n * (c - 64) for n, c in enumerate(reversed(corner[1])))
                    where = f"a sheet that reaches {(corner[1] + corner[2]).decode()}"
                    limits.check(
                        width * int(corner[2]), limits.SHEET_CELLS, where, "cells", _ADVICE
                    )
