"""The type of each column, decided on all of its cells."""

from dataclasses import dataclass, replace

import polars as pl

from featsift.errors import InputError, listed, unknown
from featsift.files import numerals, spellings
from featsift.files.date_columns import DateColumns
from featsift.files.levels import respellings
from featsift.files.number_columns import NumberColumns
from featsift.files.options import ReadOptions
from featsift.files.survey import Survey, Tally, exactly

Spellings = dict[str, tuple[str, str]]  # a Boolean column's words for false and for true


@dataclass(frozen=True)
class Cells:
    """A table as its format gives it, and what the format says about its text."""

    frame: pl.LazyFrame
    typed: bool = False  # The format has types, so its text is meant as text.
    usual_decimal: str | None = "."  # What the point of 1.234 is when nothing else tells.
    delimited: bool = False  # Any floats were written out, and so show the decimal mark.


def for_analysis(
    cells: Cells, options: ReadOptions, notes: list[str], words: Spellings
) -> pl.LazyFrame:
    """The table with types, one spelling for each level, and nulls for all that is missing."""
    frame = cells.frame
    schema = frame.collect_schema() if options.categorical else pl.Schema()
    for name in options.categorical:
        if name not in schema:
            raise unknown("--categorical column", name, schema.names())
        if not schema[name].is_nested():
            frame = frame.with_columns(exactly(name).cast(pl.String))
    frame = _with_types(frame, cells, options, notes, words, faithful=False)
    if values := numerals.sentinels(options.missing):
        frame = frame.with_columns(_without(pl.selectors.numeric().as_expr(), values))
    if options.missing:
        labels = pl.col(pl.Categorical, pl.Enum)
        frame = frame.with_columns(
            pl.when(~labels.cast(pl.String).is_in(options.missing)).then(labels)
        )
    return frame


def for_copying(cells: Cells, options: ReadOptions) -> pl.LazyFrame:
    """The table with numbers and dates parsed, but with words and whatever is in doubt as is."""
    if cells.typed:
        return cells.frame
    words = tuple(word for word in options.missing if not numerals.sentinels((word,)))
    return _with_types(cells.frame, cells, replace(options, missing=words), [], {}, faithful=True)


def _with_types(
    frame: pl.LazyFrame,
    cells: Cells,
    options: ReadOptions,
    notes: list[str],
    words: Spellings,
    faithful: bool,
) -> pl.LazyFrame:
    dtypes = {type(dtype) for dtype in frame.collect_schema().dtypes()}
    if pl.String not in dtypes:
        return frame
    saw_points = cells.delimited and pl.Float64 in dtypes
    survey = Survey(frame, options.missing)
    parsed = {
        name: tally
        for name, tally in survey.tallies.items()
        if not cells.typed and tally.values and name not in options.categorical
    }
    numbers = NumberColumns(survey, parsed, options, cells.usual_decimal, saw_points)
    dates = DateColumns(survey, parsed, options)

    def column(tally: Tally) -> pl.Expr | None:
        cell = exactly(tally.name)
        if tally.untidy:
            cell = spellings.cleaned(cell, options.missing)
        if tally.name in parsed:
            if (truth := _truth(tally, cell, faithful)) is not None:
                true = spellings.true_words(tally.levels) or []
                usual_first = sorted(tally.levels, key=lambda level: (-tally.levels[level], level))
                false = (
                    w
                    for w in usual_first
                    if w not in true and not spellings.is_undecided(w, usual_first)
                )
                words[tally.name] = (
                    next(false, "False"),
                    next((w for w in usual_first if w in true), "True"),
                )
                return truth
            value = cell
            if tally.placeholders:
                value = pl.when(~spellings.is_placeholder(cell)).then(cell)
            try:
                for kind in dates, numbers:
                    if (typed := kind.parse(tally, value)) is not None:
                        return typed
            except InputError:
                if not faithful:
                    raise
        if faithful:
            return None
        if tally.name not in options.categorical and (usual := respellings(tally.levels)):
            survey.remark("merged spellings of the same level in {}", tally.name)
            return cell.replace(usual)
        return cell if tally.untidy else None

    columns = {name: column(tally) for name, tally in survey.tallies.items()}
    notes.extend(note.format(listed(names, 3)) for note, names in survey.remarks.items())
    return frame.with_columns(new.alias(name) for name, new in columns.items() if new is not None)


def _truth(tally: Tally, cell: pl.Expr, faithful: bool) -> pl.Expr | None:
    if not 0 < len(tally.levels) < 50 or (true := spellings.true_words(tally.levels)) is None:
        return None
    if faithful and {level.lower() for level in tally.levels} - {"true", "false"}:
        return None
    gaps = [level for level in tally.levels if spellings.is_undecided(level, tally.levels)]
    return pl.when(~cell.is_in(gaps)).then(cell.is_in(true)) if gaps else cell.is_in(true)


def _without(numbers: pl.Expr, values: list[float]) -> pl.Expr:
    # Compared one by one, so that -99.9 takes the precision of a Float32 column.
    keep = numbers != values[0]
    for value in values[1:]:
        keep &= numbers != value
    return pl.when(keep).then(numbers)
