"""Dates and times as people write them."""

import polars as pl

_MONTH = r"(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})\.?"
_YEAR = r"([0-9]{4}|[0-9]{2})\b"
_YEAR_FIRST = r"^([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?"
_YEAR_LAST = rf"^([0-9]{{1,2}})[-/.]([0-9]{{1,2}})[-/.]{_YEAR}"
_SHORT_YEAR_FIRST = r"^([0-9]{2})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})\b"
_ORDERS = {"dmy": "${3}~${2}~${1} ", "mdy": "${3}~${1}~${2} ", "ymd": "${1}~${2}~${3} "}
_DAY_THEN_NAME = rf"^([0-9]{{1,2}})\.?[- /]?{_MONTH}[- /,]*{_YEAR}"
_NAME_THEN_DAY = rf"^{_MONTH}[- ]([0-9]{{1,2}})(?:st|nd|rd|th)?,?[- ]{_YEAR}"
_CLOCK = r"^-?[0-9]{1,6}:[0-9]{2}"
_VERSION = r"^([0-9]\.[0-9]+|[0-9]+\.[0-9])\.[0-9]{2}$"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

SHAPE = "|".join((_YEAR_FIRST, _YEAR_LAST, _DAY_THEN_NAME, _NAME_THEN_DAY, _CLOCK))
HAS_CLOCK = r"[0-9]:[0-9]{2}"
HAS_ZONE = r":[0-9]{2}(\.[0-9]+)? ?(Z|UTC|GMT|[+-][0-9]{2}(:?[0-9]{2})?)$"
# Layouts that programs write: these need no rewriting.
STANDARD = "%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"


def moment(cell: pl.Expr, order: str) -> pl.Expr:
    """A cell as a Datetime, in UTC if it has an offset, or null. ``order`` settles 03/04/2026."""
    text = (
        cell.str.replace(_VERSION, "")
        .str.replace(_YEAR_FIRST, "${1}~${2}~${3} ")
        .str.replace(_SHORT_YEAR_FIRST if order == "ymd" else _YEAR_LAST, _ORDERS[order])
        .str.replace(_DAY_THEN_NAME, "${3}~${2}~${1} ")
        .str.replace(_NAME_THEN_DAY, "${3}~${1}~${2} ")
        .str.replace_many(_MONTHS, [str(n) for n in range(1, 13)], ascii_case_insensitive=True)
        .str.replace(r"^([0-5][0-9]|6[0-8])~", "20${1}~")
        .str.replace(r"^([0-9]{2})~", "19${1}~")
        .str.replace(r" [ ,T]*", " ")
        .str.replace(r" $", " 0:00")
        .str.replace(r" ?(Z|UTC|GMT)$", "+00:00")
        .str.replace(r"^(\S+ [0-9]{1,2}:[0-9]{2})($|[^:])", "${1}:00${2}")
    )
    clocks = "%H:%M:%S%.f", "%I:%M:%S%.f %p", "%H:%M:%S%.f%#z"
    tries = (text.str.to_datetime(f"%Y~%m~%d {c}", time_unit="us", strict=False) for c in clocks)
    return pl.coalesce(parsed.dt.replace_time_zone(None) for parsed in tries)


def time_of_day(cell: pl.Expr) -> pl.Expr:
    """A cell as a Time, or null."""
    clock = cell.str.replace(r"^([0-9]{2})\.([0-9]{2})\.([0-9]{2})$", "$1:$2:$3")
    return moment("2000-01-01 " + clock, "dmy").dt.time()


def duration(cell: pl.Expr) -> pl.Expr:
    """Hours, minutes and any seconds, such as 36:15:00, as a Duration, or null."""
    parts = cell.str.extract_groups(r"^-?([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?$")
    hours, minutes, seconds = (parts.struct[n].cast(pl.Float64) for n in range(3))
    unit = pl.when(cell.str.starts_with("-")).then(-1e6).otherwise(1e6)
    total = 3600 * hours + 60 * minutes + seconds.fill_null(0)
    return (total * unit).round().cast(pl.Duration("us"))
