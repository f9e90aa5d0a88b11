"""Where a table starts among the first rows of a file, and what its columns are called."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from featsift.errors import InputError, listed
from featsift.files import dates
from featsift.files.job import Job
from featsift.files.spellings import MISSING, PLACEHOLDERS

Row = Sequence[str]
ROWS_SEEN = 100
_COLUMNS_SEEN = 300
JUNK = " \t\r\xa0,;"  # what a spreadsheet leaves in the cells around a table
_NUMBER = r"^[^\w<>#]{0,3}\d[\d.,'’ \xa0\u202f]*([eE][+-]?\d+)?\W{0,2}$|^-?inf$"
_VALUE = re.compile(f"{_NUMBER}|{dates.SHAPE}")
_CODE = re.compile(r"[A-Za-z]{0,3}[_. ]?\d+([_.]?\w)?|[A-Z]")
_UNIT = re.compile(
    r"[(\[].*[)\]]|\w*[^\w\s.,'?:&<>+-]\S*|-+|[kmcnµμ]?[gmlLsWVJ][23²³]?|USD|EUR|GBP|元|万元|岁|"
    r"ppm|mmHg|k?Pa|lbs?|(year|yr|month|day|hour|minute|min|second|dollar|euro|count|met(er|re))s?"
)


def find_header(rows: Sequence[Row], job: Job) -> tuple[list[str], int]:
    """The columns' names and the index of the first data row, from a file's first filled rows."""
    if not (rows := rows[:ROWS_SEEN]):
        raise InputError("the file is empty")
    top, given = _Top(rows, job.options.missing), job.options.header
    sideways = bool(job.options.transpose)  # Its rows are of any kind, so they say nothing.
    start = top.start()
    samples = sideways and not _is_value(top.rows[start][0])
    if (samples or top.is_header(start)) if given is None else given:
        start += not sideways and top.has_names_below(start)
        if units := not sideways and top.is_units(start + 1):
            job.note("skipped a row of units")
        if given is None and not sideways and sum(map(_is_value, top.rows[start])) > 1:
            job.note("numbers in the first row taken as column names")
        body = start + 1 + units
        cells = _fitted(_with_titles(rows[start], rows[:start]), rows[body:], top.width, job)
    else:
        sparse = (n for n in range(start) if len(rows[n]) == top.width and not top.worded(n))
        start = body = next(sparse, start)
        if given is None and (titles := [r[0] for r in top.rows[:start] if r[0][:1] != "#"]):
            raise InputError(
                f"the line that starts {titles[-1][:60]!r} has fewer cells than the rows below it; "
                "if it is a title pass --no-header, and if it is the header check --delimiter"
            )
        job.note("no header row, so the columns are x0, x1, ...")
        cells = [""] * len(rows[start])
    if start:
        job.note("skipped a title line" if start == 1 else f"skipped {start} title lines")
    names = name_columns([""] * len(cells) if sideways else cells)
    job.headings = dict(zip(names, cells, strict=True))
    return names, body


def has_text(row: Iterable[str]) -> bool:
    """Whether a row is more than blanks and stray delimiters."""
    return any(cell.strip(JUNK) for cell in row)


def without_empty_columns(frame: pl.LazyFrame, job: Job) -> pl.LazyFrame:
    """Drop the columns that have neither a name nor a value."""
    if not (unnamed := [name for name, cell in job.headings.items() if not cell]):
        return frame
    text = pl.selectors.by_name(unnamed) & pl.selectors.string()
    used = frame.select((text.as_expr().str.strip_chars(JUNK) != "").any()).collect()
    return frame.drop(column.name for column in used if not column.item())


def name_columns(cells: Row, where: str = "the header") -> list[str]:
    """Distinct names, where a blank one is called by its position."""
    names = [cell.strip() for cell in cells]
    counts = Counter(names)
    if repeated := [name for name, count in counts.items() if name and count > 1]:
        advice = ", or pass --no-header if this row is data" * (where == "the header")
        raise InputError(f"{where} repeats {listed(repeated)}; give each its own name{advice}")
    return [name or f"x{n}" + "_" * (f"x{n}" in counts) for n, name in enumerate(names)]


def _with_titles(row: Row, above: Sequence[Row]) -> list[str]:
    """A blank name takes the title above it, and a repeated one is prefixed with its group's."""
    names = [cell.strip() if cell.strip(JUNK) else "" for cell in row]
    if not (above and len(above[-1]) == len(row) and has_text(above[-1][1:])):
        return names
    counts, titles = Counter(names), [title.strip() for title in above[-1]]
    groups: Iterable[str] = itertools.accumulate(titles, lambda group, title: title or group)
    cells = zip(names, titles, groups, strict=True)
    return [
        f"{group} {name}" if name and counts[name] > 1 else name or title
        for name, title, group in cells
    ]


def _fitted(names: list[str], body: Sequence[Row], width: int, job: Job) -> list[str]:
    """The header at the rows' width, where R's row names or a last delimiter explain the gap."""
    full = [row for row in body if len(row) == width]
    if not any(has_text(row[len(names) :]) for row in full):
        return [*names, *[""] * width][:width] + [name for name in names[width:] if name]
    if len(names) == width - 1 and len({row[0] for row in full}) == len(full):
        job.note("the header has one name too few, so the first column is the rows' names")
        return ["", *names]
    return names


class _Top:
    """The first rows that are not blank. A value is a number or a date; the rest are words."""

    def __init__(self, rows: Sequence[Row], missing: Sequence[str]) -> None:
        self.rows = [[cell.strip().strip(JUNK) for cell in row[:_COLUMNS_SEEN]] for row in rows]
        self.gaps = {*MISSING, *PLACEHOLDERS, *missing}
        lower = self.rows[len(rows) // 2 :]  # Titles and the header are above these.
        self.width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
        self.span = min(self.width, _COLUMNS_SEEN)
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

    def worded(self, number: int) -> bool:
        return any(map(self._is_word, self._over_values(self.rows[number])))

    def is_header(self, number: int) -> bool:
        first, *below = self.rows[number:]
        over_values = self._over_values(first)
        if not below:
            return any(map(self._is_word, first))
        if self.worded(number):
            return True
        below = [row for row in below if row != first] or below
        columns = list(itertools.zip_longest(*below, fillvalue=""))
        numbers = [self._over_values(row) for row in below]
        days = [sum(bool(re.match(dates.SHAPE, c)) for c in row) for row in (over_values, *numbers)]
        if days[0] > max(days[1:]) + 1:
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

    def has_names_below(self, number: int) -> bool:
        """Whether a row holds codes or the titles of groups, with the names proper under it."""
        names = self._words(number + 1)
        units = sum(bool(_UNIT.fullmatch(name)) for name in names.values())
        if 2 * units >= len(names) or not self.worded(number + 1):
            return False
        above = dict(enumerate(self.rows[number]))
        filled = [cell for cell in above.values() if cell]
        if len(set(filled)) < len(filled) or any(not above.get(n) for n in names if n):
            return True
        coded = 2 * sum(bool(_CODE.fullmatch(cell)) for cell in filled) > len(filled)
        return coded and len(set(names.values())) >= len(filled)

    def is_units(self, number: int) -> bool:
        """Whether a row has only units, or two of them, or several words all above numbers."""
        cells = self._words(number)
        words = {position for position, cell in cells.items() if not _UNIT.fullmatch(cell)}
        units = sum(bool(cell.strip("-")) for cell in cells.values()) - len(words)
        return units > 1 or (words <= {*self.valued} and len(cells) > bool(words))

    def _words(self, number: int) -> dict[int, str]:
        """The cells of a row unlike those below: words or dashes of its own, and no values."""
        row, *below = self.rows[number:] or [[]]
        cells = {position: cell for position, cell in enumerate(row) if cell}
        over = self._over_values(row)
        recur = any(other[n : n + 1] == [cell] for other in below for n, cell in cells.items())
        marked = sum(not cell.strip("-") for cell in cells.values()) > 1 or any(
            map(self._is_word, over)
        )
        return cells if marked and not recur and not any(map(_is_value, over)) else {}

    def _is_word(self, cell: str) -> bool:
        return not (cell in self.gaps or cell.lower() in self.gaps or _is_value(cell))

    def _over_values(self, row: Row) -> list[str]:
        return [row[position] for position in self.valued if position < len(row)]

    def _cells(self, row: Row) -> int:
        """How many cells a row fills. pandas leaves the name of its index blank."""
        return sum(map(bool, row)) + (not row[0] and all(row[1:]))

    def _is_title(self, row: Row) -> bool:
        comment = len(row) != self.span and row[0].startswith("#")
        return comment or len(row) == 1 < self.span or 2 * self._cells(row) <= self.filled


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell))


def _is_series(row: Row) -> bool:
    """Whether numbers rise as positions, years and wavelengths do: evenly, or for long."""
    numbers = pl.Series([cell for cell in row if cell], dtype=pl.String).cast(float, strict=False)
    steps = {step or 0 for step in numbers.diff()[1:]}
    return min(steps, default=0) > 0 and (len(steps) == 1 or len(numbers) >= 10)


def _differs_in_kind(series: Row, below: Sequence[Row]) -> bool:
    """Whether a series is unlike the numbers under it, and so must be their names."""
    years, whole = (
        [all(re.fullmatch(pattern, cell) for cell in row if cell) for row in (series, *below)]
        for pattern in (r"(19|20)\d\d", r"-?\d+")
    )
    long = len(series) >= 10 or (len(series) >= 3 and whole[0] and not all(whole))
    return (years[0] and not all(years)) or (long and not _is_series(below[0]))
