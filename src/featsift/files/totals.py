"""The row of totals that a spreadsheet has under its data."""

import polars as pl

from featsift.files import numerals
from featsift.files.survey import exactly

_LABELS = {
    "total",
    "totals",
    "grand total",
    "sum",
    "合计",
    "总计",
    "合計",
    "總計",
    "итого",
    "summe",
}


def without_totals(frame: pl.LazyFrame, notes: list[str]) -> pl.LazyFrame:
    """Drop a last row that is labelled as the total and holds the sum of some column."""
    schema = frame.select(pl.nth(*range(50), strict=False)).collect_schema()
    names = schema.names()
    text = [name for name in names[:3] if schema[name] == pl.String]
    if not text:
        return frame
    labels = frame.select(exactly(*text).last()).collect().row(0)
    if not any((label or "").strip(" :：").lower() in _LABELS for label in labels):
        return frame
    digits = numerals.bare(exactly(*names).cast(pl.String).str.strip_chars())
    for decimal in ".,":
        values = numerals.plain(digits, decimal).cast(pl.Float64, strict=False)
        total = values.last()
        adds_up = (total != 0) & (values.sum() - total).is_close(total, rel_tol=1e-3)
        if any(frame.select(adds_up).collect().row(0)):
            notes.append("skipped a row of totals")
            return frame.head(frame.select(pl.len()).collect().item() - 1)
    return frame
