"""Sizes past which a file is refused. docs/reading-files.md states them."""

from featsift.errors import InputError

COLUMNS = 250_000
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 64_000_000
WORKBOOK_BYTES = 2_000_000_000  # unpacked
CELLS = 100_000_000  # of a format that is read whole, or whose zeros must be filled in
UNPACKED_BYTES = 250_000_000  # A packed file may unpack to this much,
UNPACKED_RATIO = 300  # or to this many times its own size.


def check(amount: int, limit: int, where: str, unit: str, advice: str = "") -> None:
    """Raise if ``amount`` is past ``limit``."""
    if amount > limit:
        raise InputError(f"{where} is past the limit of {limit:,} {unit}{advice and '; '}{advice}")


def check_shape(rows: int, columns: int, where: str = "the table") -> None:
    """Raise if a table has too many columns, or too many cells to be built whole."""
    check(columns, COLUMNS, where, "columns")
    check(rows * columns, CELLS, where, "cells", "save it as CSV or Parquet")
