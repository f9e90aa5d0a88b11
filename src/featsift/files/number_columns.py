"""Which text columns hold numbers, and with which decimal mark."""

import polars as pl

from featsift.files import numerals
from featsift.files.job import Job
from featsift.files.spellings import is_placeholder
from featsift.files.survey import CELL, MOSTLY, Survey, Tally, rows, sole_reading


class NumberColumns:
    """Parses columns as numbers. One that has a single reading speaks for one that has two."""

    def __init__(
        self, survey: Survey, tallies: dict[str, Tally], job: Job, saw_points: bool
    ) -> None:
        self._survey, self._job, self._given = survey, job, job.options.decimal
        self._count([t.name for t in tallies.values() if t.numberlike and t.plain < t.values])
        self._seen = {"."} if saw_points else set()
        for tally in tallies.values():
            if tally.plain == tally.values:
                tally.numbers = tally.fit_point = tally.plain
                tally.fit_comma = tally.digits + tally.grouped
                tally.points = tally.plain - tally.digits
            self._seen |= sole_reading({".": tally.fit_point, ",": tally.fit_comma}, tally.values)

    def parse(self, tally: Tally, cell: pl.Expr) -> pl.Expr | None:
        """The column as numbers, or None if it is text."""
        if not tally.numbers:
            return None
        too_long = tally.whole < tally.digits
        if tally.digits == tally.numbers and (tally.zero_padded or too_long):
            self._job.note("digits kept as codes in {}", tally.name)
            return None
        decimal = self._given or ("." if tally.fit_point >= tally.fit_comma else ",")
        if (tally.fit_point if decimal == "." else tally.fit_comma) < tally.values:
            self._refuse_strays(tally, decimal)
            return None
        if self._are_labels(tally):
            return None
        if (tally.points or tally.commas) and tally.fit_point == tally.fit_comma:
            decimal = self._given or self._settle_decimal(tally)
        fractions, groups = tally.points, tally.commas
        if decimal == ",":
            fractions, groups, self._job.decimal = groups, fractions, decimal
            if fractions:
                self._job.note("decimal commas", tally.name)
        if groups:
            self._job.note("thousands separators in {}", tally.name)
        if groups or tally.plain < tally.values:
            cell = numerals.plain(numerals.bare(cell), decimal)
        if tally.units == ["%"]:
            self._job.note("percentages as fractions in {}", tally.name)
            # Moving the exponent gives the float nearest to 0.123, which 12.3 / 100 is not.
            exact = (cell + "e-2").cast(pl.Float64, strict=False)
            return pl.coalesce(exact, cell.cast(pl.Float64) / 100)
        return cell.cast(pl.Float64 if fractions or tally.vast else pl.Int64)

    def _count(self, names: list[str]) -> None:
        digits = pl.col("digits")
        unit = CELL.str.normalize("NFKC").str.extract(numerals.UNIT, 2).str.strip_chars()
        cells = (
            self._survey.cells(names)
            .filter(CELL.str.contains(numerals.STARTS_LIKE_A_NUMBER))
            .with_columns(digits=numerals.bare(CELL), unit=unit)
            .with_columns(point=numerals.fits(digits, "."), comma=numerals.fits(digits, ","))
            .filter(pl.col("point") | pl.col("comma"))
        )
        self._survey.record(
            cells,
            numbers=pl.sum("n"),
            fit_point=rows(pl.col("point")),
            fit_comma=rows(pl.col("comma")),
            points=rows(digits.str.contains(".", literal=True)),
            commas=rows(digits.str.contains(",", literal=True)),
            vast=rows(digits.str.contains("[a-zA-Z]|([0-9][^0-9]?){19}")),
            with_unit=rows(pl.col("unit").is_not_null() | (digits == "0")),
            units=_extremes(pl.col("unit")),
            currencies=_extremes(CELL.str.extract(r"(\p{Sc})")),
        )

    def _settle_decimal(self, tally: Tally) -> str:
        if len(self._seen) == 1:
            return next(iter(self._seen))
        # Semicolons are how spreadsheets save where 1.234 is a thousand and more.
        if self._job.delimiter != ";" and not self._seen and not tally.commas:
            return "."
        raise self._survey.error(
            tally.name,
            lambda cell: cell.str.contains("[.,]"),
            "could hold a decimal mark or a thousands separator; name the decimal mark with "
            "--decimal . or --decimal ,",
        )

    def _are_labels(self, tally: Tally) -> bool:
        """Whether these are labels such as 1 year and 2 years. Raises for amounts in two units."""
        signs = [*sorted(tally.units), *sorted(tally.currencies)]
        if len(signs) < 2 and (not tally.units or tally.with_unit == tally.values):
            return False
        worded = tally.units not in ([], ["%"]) and 2 * tally.with_unit > tally.values
        if worded and 0 < len(tally.levels) <= 20:
            return True
        raise self._survey.error(
            tally.name,
            lambda cell: cell.str.normalize("NFKC").str.contains(signs[-1], literal=True),
            "has a unit that other cells do not; use one unit throughout",
            or_text=True,
        )

    def _refuse_strays(self, tally: Tally, decimal: str) -> None:
        """Raise if the column is numbers but for a few cells; return if it is really text."""

        def is_stray(cell: pl.Expr) -> pl.Expr:
            return ~numerals.fits(numerals.bare(cell), decimal) & ~is_placeholder(cell)

        if tally.numbers == tally.values:
            problem = f"does not fit the decimal mark {decimal!r}; mend it, check --decimal"
            raise self._survey.error(tally.name, is_stray, problem, or_text=True)
        cells = self._survey.cells([tally.name]).drop_nulls()
        distinct = cells.group_by(stray=is_stray(CELL)).agg(CELL.approx_n_unique()).collect()
        kinds = dict(distinct.iter_rows())
        few_words = kinds[True] <= 5 and kinds.get(False, 0) > 10
        if few_words or tally.numbers >= MOSTLY * tally.values:
            problem = "is not a number; list it in --missing"
            raise self._survey.error(tally.name, is_stray, problem, or_text=True)
        if 2 * tally.numbers > tally.values:
            self._job.note("numbers mixed with words, read as text, in {}", tally.name)


def _extremes(signs: pl.Expr) -> pl.Expr:
    """Up to two of the distinct signs. Listing them all would hold the column in memory."""
    return pl.concat_list(signs.min(), signs.max()).list.drop_nulls().list.unique()
