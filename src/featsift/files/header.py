"""Where a table starts among the first rows of a file, and what its columns are called."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from featsift.errors import InputError, listed
from featsift.files import dates, limits
from featsift.files.options import ReadOptions
from featsift.files.spellings import MISSING, PLACEHOLDERS

Row = Sequence[str]
ROWS_SEEN = 100
_COLUMNS_SEEN = 300
JUNK = " \t\r\xa0,;"  # what a spreadsheet leaves in the cells around a table
_NUMBER = r"^[^\w<>#]{0,3}\d[\d.,'’ \xa0\u202f]*([eE][+-]?\d+)?\W{0,2}$|^-?inf$"
_VALUE = re.compile(f"{_NUMBER}|{dates.SHAPE}")


@dataclass(frozen=True)
class Header:
    """The columns' names, those that the file left blank, and the index of the first data row."""

    names: list[str]
    unnamed: list[str]
    body: int


def find_header(rows: Sequence[Row], options: ReadOptions, notes: list[str]) -> Header:
    """Read the header from the first rows of a file, blank ones included."""
    limits.check(max(map(len, rows), default=0), limits.COLUMNS, "the table", "columns")
    seen = {
        index: [cell.strip().strip(JUNK) for cell in row[:_COLUMNS_SEEN]]
        for index, row in enumerate(rows[:ROWS_SEEN])
        if has_text(row)
    }
    if not seen:
        raise InputError("the file is empty")
    top = _Top(list(seen.values()), options.missing)
    start = top.start()
    named = top.is_header(start) if options.header is None else options.header
    if not named:
        start = next((n for n in range(start) if top.could_be_data(n)), start)
    titles = [row for row in top.rows[:start] if not row[0].startswith("#")]
    if titles and options.header is None and not named:
        raise InputError(
            f"the line that starts {titles[-1][0][:60]!r} has fewer cells than the rows below it; "
            "if it is a title pass --no-header, and if it is the header check --delimiter"
        )
    if start:
        notes.append("skipped a title line" if start == 1 else f"skipped {start} title lines")
    index = list(seen)[start]
    if named and options.header is None and sum(map(_is_value, top.rows[start])) > 1:
        notes.append("numbers in the first row taken as column names")
    if named and top.is_units(start + 1):
        notes.append("skipped a row of units")
        return _named(rows[index], list(seen)[start + 1] + 1)
    if named:
        return _named(rows[index], index + 1)
    notes.append("no header row, so the columns are x0, x1, ...")
    return _named([""] * len(rows[index]), index)


def has_text(row: Row) -> bool:
    """Whether a row is more than blanks and stray delimiters."""
    return any(cell.strip(JUNK) for cell in row)


def without_empty_columns(frame: pl.LazyFrame, header: Header) -> pl.LazyFrame:
    """Drop the columns that have neither a name nor a value."""
    if not header.unnamed:
        return frame
    text = pl.selectors.by_name(header.unnamed) & pl.selectors.string()
    used = frame.select((text.as_expr().str.strip_chars(JUNK) != "").any()).collect()
    return frame.drop(column.name for column in used if not column.item())


def _named(cells: Row, body: int) -> Header:
    names = [cell.strip() if cell.strip(JUNK) else "" for cell in cells]
    counts = Counter(names)
    if repeated := [name for name, count in counts.items() if name and count > 1]:
        raise InputError(
            f"the header repeats {listed(repeated)}; give each column its own name, "
            "or pass --no-header if this row is data"
        )
    unnamed = []
    for position, name in enumerate(names):
        if not name:
            name = f"x{position}"
            while name in counts:
                name += "_"
            names[position] = name
            unnamed.append(name)
    return Header(names, unnamed, body)


class _Top:
    """The first rows that are not blank. A value is a number or a date; the rest are words."""

    def __init__(self, rows: list[list[str]], missing: Sequence[str]) -> None:
        self.rows = rows
        self.gaps = {*MISSING, *PLACEHOLDERS, *missing}
        lower = rows[len(rows) // 2 :]  # Titles and the header are above these.
        self.width = Counter(map(len, lower)).most_common(1)[0][0]
        self.filled = sorted(sum(map(bool, row)) for row in lower)[(len(lower) - 1) // 2]
        self.valued = [
            position
            for position, cells in enumerate(itertools.zip_longest(*lower, fillvalue=""))
            if sum(map(_is_value, cells)) > sum(map(self._is_word, cells))
        ]

    def start(self) -> int:
        """The first row of the table proper, below any title, comments or names of groups."""
        start = next((n for n, row in enumerate(self.rows) if not self._is_title(row)), 0)
        full = next(n for n, row in enumerate(self.rows) if self._cells(row) >= self.filled)
        names = self._over_values(self.rows[full])
        return full if full > start and names and all(map(self._is_word, names)) else start

    def could_be_data(self, number: int) -> bool:
        row = self.rows[number]
        return len(row) == self.width and not any(map(self._is_word, self._over_values(row)))

    def is_header(self, number: int) -> bool:
        first, *below = self.rows[number:]
        over_values = self._over_values(first)
        if not below:
            return any(map(self._is_word, first))
        if any(map(self._is_word, over_values)):
            return True
        below = [row for row in below if row != first] or below
        columns = list(itertools.zip_longest(*below, fillvalue=""))
        numbers = [self._over_values(row) for row in below]
        if _dates(over_values) > max(map(_dates, numbers)) + 1:
            return True  # a column for each day
        if _is_series(over_values) and _differs_in_kind(over_values, numbers):
            return True
        # A column of a few repeated words tells by whether its first cell is one of them.
        labels = {
            cell: cell.lower() in map(str.lower, column)
            for position, (cell, column) in enumerate(zip(first, columns, strict=False))
            if position not in self.valued
            and self._is_word(cell)
            and 2 * len(set(column)) <= len(column)
        }
        if not any(map(_is_value, over_values)):
            return 2 * sum(labels.values()) <= len(labels)
        counts_up = len(over_values) >= 5 and _is_series(over_values) and not _is_series(numbers[0])
        if counts_up or (labels and not any(labels.values())):
            raise InputError(
                f"the first row ({listed(first, 4)}) could be column names or data; "
                "pass --header or --no-header"
            )
        return False

    def is_units(self, number: int) -> bool:
        """Whether a row has only words or dashes above numbers, and nothing above text."""
        if len(self.valued) < 2 or number + 1 >= len(self.rows):
            return False
        cells = {position: cell for position, cell in enumerate(self.rows[number]) if cell}
        below = {cell for row in self.rows[number + 1 :] for cell in row}
        return (
            not below & set(cells.values())
            and all(
                cell == "-" or (position in self.valued and self._is_word(cell))
                for position, cell in cells.items()
            )
            and len(cells) > 1
        )

    def _is_word(self, cell: str) -> bool:
        return not (cell in self.gaps or cell.lower() in self.gaps or _is_value(cell))

    def _over_values(self, row: Row) -> list[str]:
        return [row[position] for position in self.valued if position < len(row)]

    def _cells(self, row: Row) -> int:
        """How many cells a row fills. pandas leaves the name of its index blank."""
        return sum(map(bool, row)) + (not row[0] and all(row[1:]))

    def _is_comment(self, row: Row) -> bool:
        return len(row) != self.width and row[0].startswith("#")

    def _is_title(self, row: Row) -> bool:
        alone = len(row) == 1 < self.width
        return alone or self._is_comment(row) or 2 * self._cells(row) <= self.filled


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell))


def _dates(row: Row) -> int:
    return sum(bool(re.match(dates.SHAPE, cell)) for cell in row)


def _is_series(row: Row) -> bool:
    """Whether numbers rise as positions, years and wavelengths do: evenly, or for long."""
    try:
        numbers = [float(cell) for cell in row if cell]
    except ValueError:
        return False
    steps = {after - before for before, after in itertools.pairwise(numbers)}
    return min(steps, default=0) > 0 and (len(steps) == 1 or len(numbers) >= 10)


def _differs_in_kind(series: Row, below: Sequence[Row]) -> bool:
    """Whether a series is unlike the numbers under it, and so must be their names."""

    def only_above(pattern: str) -> bool:
        fits = [
            all(re.fullmatch(pattern, cell) for cell in row if cell) for row in (series, *below)
        ]
        return fits[0] and not all(fits)

    if only_above(r"(19|20)\d\d"):
        return True
    long = len(series) >= 10 or (len(series) >= 3 and only_above(r"-?\d+"))
    return long and not _is_series(below[0])
