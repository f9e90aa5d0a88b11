"""Which text columns hold dates or times, and whether the day comes first."""

import polars as pl

from featsift.files import dates
from featsift.files.job import Job
from featsift.files.spellings import is_placeholder
from featsift.files.survey import CELL, MOSTLY, Survey, Tally, rows, sole_reading

# A last part with more values than this, and than the first part has, may be a day and no year.
YEARS = 12


class DateColumns:
    """Parses columns as dates. One that has a single reading speaks for one that has two."""

    def __init__(self, survey: Survey, tallies: dict[str, Tally], job: Job) -> None:
        self._survey, self._job = survey, job
        self._layouts: dict[str, str] = {}
        self._counts: dict[str, dict[str, int]] = {}
        self._seen: set[str] = set()
        for name, tally in tallies.items():
            if 2 * tally.datelike <= tally.values:
                continue
            cells = survey.cells([name]).drop_nulls()
            if layout := next((one for one in dates.STANDARD if _all_fit(cells, one)), None):
                self._layouts[name] = layout
            else:
                counts = self._counts[name] = _count(cells)
                self._seen |= sole_reading({o: counts[o] for o in ("dmy", "mdy")}, tally.values)

    def parse(self, tally: Tally, cell: pl.Expr) -> pl.Expr | None:
        """The column as dates or times, or None if it is something else."""
        if layout := self._layouts.get(tally.name):
            moment = cell.str.to_datetime(layout, time_unit="us")
            return moment if "%H" in layout else moment.dt.date()
        if (counts := self._counts.get(tally.name)) is None:
            return None
        found = max(counts["dmy"], counts["mdy"], counts["ymd"])
        if counts["times"] == tally.values > found:
            return dates.time_of_day(cell)
        # 2:30 beside 1:02:30 could be minutes and seconds.
        if counts["spans"] == tally.values and counts["seconds"] in (0, tally.values):
            return dates.duration(cell)
        if counts["either"] < MOSTLY * tally.values:
            if found:
                self._job.note("dates mixed with words, read as text, in {}", tally.name)
            return None
        order = self._job.options.date_order or self._settle_order(tally, counts)
        if counts[order] < tally.values:
            raise self._survey.error(
                tally.name,
                lambda cell: dates.moment(cell, order).is_null() & ~is_placeholder(cell),
                "is not a date like the others; mend it, check --date-order, list it in --missing",
                or_text=True,
            )
        if order != "ymd" and (counts["differ"] or counts["dmy"] != counts["mdy"]):
            self._job.note("day-first dates" if order == "dmy" else "month-first dates")
        moment = dates.moment(cell, order)
        if counts["zones"]:
            return moment.dt.replace_time_zone("UTC")
        return moment if counts["clocks"] else moment.dt.date()

    def _settle_order(self, tally: Tally, counts: dict[str, int]) -> str:
        # Read year last, the days of 21-03-14 and its like would be a run of years.
        run = counts["years"] > max(counts["first_years"], YEARS)
        if counts["ymd"] == tally.values and (run or not (counts["dmy"] or counts["mdy"])):
            raise self._survey.error(
                tally.name,
                lambda cell: dates.moment(cell, "ymd").ne_missing(dates.moment(cell, "dmy")),
                "could be year first; pass --date-order ymd, dmy or mdy",
            )
        if counts["dmy"] != counts["mdy"]:
            return "dmy" if counts["dmy"] > counts["mdy"] else "mdy"
        if not counts["differ"] or counts["dotted"] == tally.values:  # 03.04.2026 is in April.
            return "dmy"
        if len(self._seen) == 1:
            return next(iter(self._seen))
        raise self._survey.error(
            tally.name,
            lambda cell: dates.moment(cell, "dmy") != dates.moment(cell, "mdy"),
            "could be day first or month first; pass --date-order dmy or --date-order mdy",
        )


def _all_fit(cells: pl.LazyFrame, layout: str) -> bool:
    fits = (CELL.str.to_datetime(layout, strict=False).dt.year() >= 100).fill_null(False).all()
    return all(part.select(fits).collect().item() for part in (cells.head(1), cells))


def _count(cells: pl.LazyFrame) -> dict[str, int]:
    dmy, mdy, ymd = pl.col("dmy"), pl.col("mdy"), pl.col("ymd")
    moments = {order: dates.moment(CELL, order) for order in ("dmy", "mdy", "ymd")}
    counts = cells.with_columns(**moments).select(
        dmy=rows(dmy.is_not_null()),
        mdy=rows(mdy.is_not_null()),
        ymd=rows(ymd.is_not_null()),
        either=rows(pl.coalesce(dmy, mdy, ymd).is_not_null()),
        years=dmy.dt.year().n_unique(),
        first_years=ymd.dt.year().n_unique(),
        differ=rows(dmy != mdy),
        dotted=rows(CELL.str.contains(r"^[0-9]+\.")),
        times=rows(dates.time_of_day(CELL).is_not_null()),
        spans=rows(dates.duration(CELL).is_not_null()),
        seconds=rows(CELL.str.contains(":.*:")),
        clocks=rows(CELL.str.contains(dates.HAS_CLOCK)),
        zones=rows(CELL.str.contains(dates.HAS_ZONE)),
    )
    return counts.collect().row(0, named=True)
