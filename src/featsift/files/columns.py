"""The type of each column, decided on all of its cells."""

import re
from contextlib import suppress
from itertools import pairwise

import polars as pl

from featsift.errors import InputError
from featsift.files import numerals, spellings
from featsift.files.date_columns import DateColumns
from featsift.files.job import Job
from featsift.files.levels import respellings
from featsift.files.number_columns import NumberColumns
from featsift.files.survey import Survey, Tally, exactly


def with_types(frame: pl.LazyFrame, job: Job) -> pl.LazyFrame:
    """The table with types, one spelling for each level, and nulls for all that is missing.

    A copy gets its numbers and dates, but its words and whatever is in doubt stay as they are.
    """
    missing, schema = job.options.missing, frame.collect_schema()
    if job.copied and job.typed:
        return frame
    text = [n for n in job.options.categorical if n in schema and not schema[n].is_nested()]
    dtypes = set(map(type, schema.values()))
    if text or pl.String in dtypes:
        frame = frame.with_columns(exactly(name).cast(pl.String) for name in text)
        frame = _from_text(frame, job, saw_points=bool(job.delimiter) and pl.Float64 in dtypes)
    if missing and not job.copied:
        labels, numbers = pl.col(pl.Categorical, pl.Enum), pl.selectors.numeric().as_expr()
        frame = frame.with_columns(pl.when(~labels.cast(pl.String).is_in(missing)).then(labels))
        for pair in pairwise(missing if job.decimal == "," else ()):
            _refuse_split_number(frame.select(numbers), ",".join(pair))
        # Compared one by one, so that -99.9 takes the precision of a Float32 column.
        for value in numerals.sentinels(missing, job.decimal):
            frame = frame.with_columns(pl.when(numbers != value).then(numbers))
    return frame


def _refuse_split_number(numbers: pl.LazyFrame, typed: str) -> None:
    """The command splits --missing=-99,9 at the comma, which is wrong if the file holds -99,9."""
    if not re.fullmatch("-?[0-9]+,[0-9]+", typed):
        return
    one = typed.replace(",", ".")
    if numbers.select((pl.all() == float(one)).any()).collect().to_numpy().any():
        raise InputError(
            f"--missing {typed} could be one number or two, as the file has decimal commas; "
            f"write {one} for one, or {typed}.0 for two"
        )


def _from_text(frame: pl.LazyFrame, job: Job, saw_points: bool) -> pl.LazyFrame:
    missing = [w for w in job.options.missing if not (job.copied and numerals.sentinels((w,), "."))]
    survey = Survey(frame, missing)
    parsed = {
        name: tally
        for name, tally in survey.tallies.items()
        if not job.typed and tally.values and name not in job.options.categorical
    }
    kinds = DateColumns(survey, parsed, job), NumberColumns(survey, parsed, job, saw_points)

    def column(name: str, tally: Tally) -> pl.Expr | None:
        cell = spellings.cleaned(exactly(name), missing) if tally.untidy else exactly(name)
        if name in parsed:
            if (truth := _truth(tally, cell, job)) is not None:
                return truth
            known = pl.when(~spellings.is_placeholder(cell)).then(cell)
            with suppress(*[InputError] if job.copied else []):
                for kind in kinds:
                    if (
                        typed := kind.parse(tally, known if tally.placeholders else cell)
                    ) is not None:
                        return typed
        if job.copied:
            return None
        if name not in job.options.categorical and (usual := respellings(tally.levels)):
            job.note("merged spellings of the same level in {}", name)
            return cell.replace(usual)
        return cell if tally.untidy else None

    wanted = {*(job.options.only or survey.tallies)}  # The others still had a say in what 1,234 is.
    columns = {name: column(name, t) for name, t in survey.tallies.items() if name in wanted}
    return frame.with_columns(new.alias(name) for name, new in columns.items() if new is not None)


def _truth(tally: Tally, cell: pl.Expr, job: Job) -> pl.Expr | None:
    if not 0 < len(tally.levels) < 50 or not (meaning := spellings.truth_of(tally.levels)):
        return None
    if job.copied and {level.lower() for level in tally.levels} - {"true", "false"}:
        return None
    by_count = sorted(meaning, key=lambda word: (tally.levels[word], word))
    commonest = {meaning[word]: word for word in by_count}
    job.spellings[tally.name] = commonest.get(False, "False"), commonest.get(True, "True")
    return cell.replace_strict(meaning, default=None, return_dtype=pl.Boolean)
