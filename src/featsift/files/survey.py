"""Counts of what the text columns of a table hold, from which their types are decided."""

import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import polars as pl

from featsift.errors import CellError
from featsift.files import dates, limits, numerals
from featsift.files.spellings import cleaned, is_placeholder

MOSTLY = 0.9  # A column with this share of numbers or dates is not text.
_FEW = 2000
_COLUMN, _RAW = "\0column", "\0raw"  # names that no file's columns have
CELL = pl.col("cell")


@dataclass
class Tally:
    """How many cells of one column are of each kind."""

    name: str
    longest: int = 0
    untidy: int = 0  # padded, or spelled as missing
    placeholders: int = 0
    values: int = 0  # the cells that must parse if the column is one of numbers or dates
    plain: int = 0  # numbers as a program writes them
    whole: int = 0  # of those, the ones that Int64 holds
    digits: int = 0  # nothing but digits
    zero_padded: int = 0
    grouped: int = 0  # like 1.234
    numberlike: int = 0
    datelike: int = 0
    # Numbers as people write them, counted by NumberColumns:
    numbers: int = 0
    fit_point: int = 0  # well formed if the decimal mark is a point
    fit_comma: int = 0
    points: int = 0  # holding a point
    commas: int = 0
    vast: int = 0  # infinite, with an exponent, or beyond Int64
    with_unit: int = 0
    units: list[str] = field(default_factory=list)
    currencies: list[str] = field(default_factory=list)
    levels: dict[str, int] = field(default_factory=dict)  # Empty where there are many.


class Survey:
    """The text columns of a table, stacked so that one query covers however many there are."""

    def __init__(self, frame: pl.LazyFrame, missing: Collection[str]) -> None:
        self._frame, self._missing = frame, missing
        distinct = frame.select(pl.col(pl.String).approx_n_unique()).collect().row(0, named=True)
        self.tallies = {name: Tally(name) for name in distinct}
        self._few = {name for name, count in distinct.items() if count <= _FEW}
        # A column of few levels is examined one level at a time, not one row at a time.
        few = self._stacked(list(self._few))
        self._levels = few.group_by(_COLUMN, _RAW).agg(pl.sum("n")).collect().lazy()
        self._count_kinds()
        counts = self.cells(self._few).drop_nulls().group_by(_COLUMN, "cell").agg(pl.sum("n"))
        for name, level, count in counts.collect().iter_rows():
            self.tallies[name].levels[level] = count

    def cells(self, names: Collection[str]) -> pl.LazyFrame:
        """The columns' cells, each with the number ``n`` of rows that it stands for."""
        few = self._levels.filter(pl.col(_COLUMN).is_in([n for n in names if n in self._few]))
        many = self._stacked([name for name in names if name not in self._few])
        return pl.concat([few, many]).with_columns(cell=cleaned(pl.col(_RAW), self._missing))

    def record(self, cells: pl.LazyFrame, **counts: pl.Expr) -> None:
        """Aggregate `cells` into the fields of each column's tally."""
        for row in cells.group_by(_COLUMN).agg(**counts).collect().iter_rows(named=True):
            vars(self.tallies[row.pop(_COLUMN)]).update(row)

    def error(
        self, name: str, fault: Callable[[pl.Expr], pl.Expr], problem: str, or_text: bool = False
    ) -> CellError:
        """The error for the first cell of a column that has a fault."""
        cells = self._frame.select(cell=cleaned(exactly(name), self._missing))
        row, value = cells.with_row_index(offset=1).filter(fault(CELL)).head(1).collect().row(0)
        advice = f" or pass --categorical {shlex.quote(name)}" if or_text else ""
        return CellError(name, f"column {name!r}, row {row}: {value[:80]!r} {problem}", advice)

    def _stacked(self, names: list[str]) -> pl.LazyFrame:
        if not names:
            return pl.LazyFrame(schema={_COLUMN: pl.String, _RAW: pl.String, "n": pl.Int64})
        stacked = self._frame.select(exactly(*names)).unpivot(
            variable_name=_COLUMN, value_name=_RAW
        )
        return stacked.drop_nulls().with_columns(n=pl.lit(1, pl.Int64))

    def _count_kinds(self) -> None:
        self.record(
            self.cells(self.tallies),
            longest=pl.col(_RAW).str.len_chars().max(),
            untidy=rows(CELL.ne_missing(pl.col(_RAW))),
            placeholders=rows(is_placeholder(CELL)),
            values=rows(~is_placeholder(CELL)),
            plain=rows(CELL.cast(pl.Float64, strict=False).is_not_nan()),
            whole=rows(CELL.cast(pl.Int64, strict=False).is_not_null()),
            digits=rows(CELL.str.contains("^[+-]?[0-9]+$")),
            zero_padded=rows(CELL.str.contains(numerals.ZERO_PADDED)),
            grouped=rows(CELL.str.contains(numerals.GROUPED_BY_POINT)),
            numberlike=rows(CELL.str.contains(numerals.STARTS_LIKE_A_NUMBER)),
            datelike=rows(CELL.str.contains(dates.SHAPE)),
        )
        for name, tally in self.tallies.items():
            where = f"a cell of column {name!r}"
            limits.check(tally.longest, limits.CELL_CHARACTERS, where, "characters")


def rows(condition: pl.Expr) -> pl.Expr:
    """The number of rows whose cell, among `Survey.cells`, meets a condition."""
    return (pl.col("n") * condition).sum()


def sole_reading(counts: dict[str, int], total: int) -> set[str]:
    """The reading that fits every cell, if only one does."""
    fitting = {reading for reading, count in counts.items() if count == total}
    return fitting if len(fitting) == 1 else set()


def exactly(*names: str) -> pl.Expr:
    """Columns by name, even a name that polars would take for a pattern, such as ``*``."""
    patterns = {name for name in names if name == "*" or name[:1] + name[-1:] == "^$"}
    return pl.col([f"^{pl.escape_regex(name)}$" if name in patterns else name for name in names])
