"""Tables that come on their side, or in two files."""

import polars as pl

from featsift.errors import InputError, listed
from featsift.files import limits
from featsift.files.header import name_columns
from featsift.files.job import Job

_KEY = "\0key"  # a name that no file's column has


def transposed(frame: pl.LazyFrame, job: Job) -> pl.LazyFrame:
    """The first column as the names, and the names as the first column, unless all is numbers."""
    rows = frame.select(pl.len()).collect().item()
    limits.check_shape(len(frame.collect_schema()), rows, "the transposed table")
    first, *rest = frame.collect()
    corner, *samples = (job.headings.get(column.name, column.name) for column in (first, *rest))
    if not any(samples) and first.cast(pl.Float64, strict=False).count() == first.count():
        return pl.DataFrame([first, *rest]).transpose(column_names=name_columns([""] * rows)).lazy()
    names = name_columns([corner, *first.cast(pl.String).fill_null("")], "the first column")
    body = pl.DataFrame(rest).transpose(column_names=names[1:])
    job.typed &= all(column.dtype.is_numeric() for column in rest)
    return body.insert_column(0, pl.Series(names[0], samples, pl.String)).lazy()


def joined(frame: pl.LazyFrame, other: pl.LazyFrame, job: Job) -> pl.LazyFrame:
    """Every row of ``frame``, beside the row of ``other`` that has the same first cell."""
    source = repr(job.options.join)
    text = pl.first().cast(pl.String).str.strip_chars().replace("", None)
    key = text.str.replace(r"^([0-9]+)\.0$", "$1").alias(_KEY)  # pandas makes 7.0 of 7.
    ours, theirs = (table.select(key).collect().to_series() for table in (frame, other))
    for keys, where in (ours.drop_nulls(), "the table"), (theirs.drop_nulls(), source):
        if len(repeated := keys.filter(keys.is_duplicated()).unique(maintain_order=True)):
            raise InputError(
                f"--join needs one row for each key, but {where} repeats {listed(repeated)}"
            )
    if not (matched := ours.is_in(theirs.implode()).sum()):
        raise InputError(
            f"--join matches rows by their first column, but the table has {listed(ours[:3])} "
            f"and {source} has {listed(theirs[:3])}"
        )
    other = other.select(key, ~pl.selectors.first())
    if shared := sorted({*frame.collect_schema()} & {*other.collect_schema()}):
        raise InputError(f"both the table and {source} have {listed(shared)}; rename or remove one")
    job.note(f"matched {matched:,} of {len(ours):,} rows with the {len(theirs):,} of {source}")
    return frame.with_columns(key).join(other, _KEY, "left", maintain_order="left").drop(_KEY)
