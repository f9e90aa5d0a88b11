"""The row of totals that a spreadsheet has under its data."""

import polars as pl

from featsift.files import numerals
from featsift.files.job import Job

_LABEL = r"(?i)^\s*((grand )?totals?|summe|sum|[合总總][计計]|итого)[ :：]*$"


def without_totals(frame: pl.LazyFrame, job: Job) -> pl.LazyFrame:
    """Drop a last row that is labelled as the total and holds the sum of some column."""
    labels = (pl.selectors.by_index(range(3), require_all=False) & pl.selectors.string()).last()
    if not any(map(pl.Series.any, frame.select(labels.str.contains(_LABEL)).collect())):
        return frame
    digits = numerals.bare(pl.nth(range(50), strict=False).cast(pl.String).str.strip_chars())
    for decimal in ".,":
        values = numerals.plain(digits, decimal).cast(pl.Float64, strict=False)
        total = values.last()
        adds_up = (total != 0) & (values.sum() - total).is_close(total, rel_tol=1e-3)
        if any(frame.select(adds_up).collect().row(0)):
            job.note("skipped a row of totals")
            return frame.head(frame.select(pl.len()).collect().item() - 1)
    return frame
