"""Writing a workbook in which every cell keeps its value."""

import datetime
import itertools
import math
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from featsift.errors import InputError
from featsift.files import limits

_ROWS, _COLUMNS, _CHARACTERS, _DIGITS = 1_048_575, 16_384, 32_767, 15
_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_ADVICE = "Excel holds no more, so write .csv or .parquet"


def write_xlsx(frame: pl.LazyFrame, rows: int, path: Path) -> None:
    """Write one sheet, a row at a time. Text is never a formula or a link."""
    try:
        import xlsxwriter
    except ImportError:
        raise InputError("writing .xlsx needs the `xlsx` extra: pip install xlsxwriter") from None
    schema = frame.collect_schema()
    limits.check(rows, _ROWS, "the table", "rows", _ADVICE)
    limits.check(len(schema), _COLUMNS, "the table", "columns", _ADVICE)
    # By way of text, so that a Float32 0.1 does not become 0.10000000149.
    frame = frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        sheet.set_column(0, len(schema) - 1, 19)  # A date that does not fit shows as ####.
        records = (record for batch in frame.collect_batches() for record in batch.iter_rows())
        for row, record in enumerate(itertools.chain([schema], records)):
            for column, (name, value) in enumerate(zip(schema, record, strict=True)):
                if _fits_excel(value):
                    sheet.write(row, column, value, formats.get(type(value)))
                else:
                    where = f"column {name!r}, row {row}"
                    limits.check(len(str(value)), _CHARACTERS, where, "characters", _ADVICE)
                    sheet.write_string(row, column, str(value))


def _fits_excel(value: Any) -> bool:
    """Excel keeps 15 digits, has no time zones, and its calendar is right from 1901."""
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _DIGITS
    if type(value) in _FORMATS:
        return not getattr(value, "tzinfo", None) and getattr(value, "year", 1901) > 1900
    return value is None or (isinstance(value, float) and math.isfinite(value))
