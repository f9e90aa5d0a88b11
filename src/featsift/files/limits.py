"""Sizes past which a file is refused. docs/reading-files.md states them."""

from featsift.errors import InputError

COLUMNS = 250_000
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 64_000_000
WORKBOOK_BYTES = 2_000_000_000  # unpacked
SHEET_CELLS = 100_000_000
GZIP_BYTES = 250_000_000  # A gzip file may unpack to this much,
GZIP_RATIO = 300  # or to this many times its own size.


def check(amount: int, limit: int, where: str, unit: str, advice: str = "") -> None:
    """Raise if ``amount`` is past ``limit``."""
    if amount > limit:
        raise InputError(f"{where} is past the limit of {limit:,} {unit}{advice and '; '}{advice}")
