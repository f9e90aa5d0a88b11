"""`drift`: how far each column of a new table has moved from an old one, or from a selection."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featsift import parallel, records
from featsift.data.dataset import Dataset
from featsift.data.inputs import open_source
from featsift.data.intake import make_dataset
from featsift.data.kinds import Kind
from featsift.data.labels import name_list
from featsift.data.memory import parse_limit
from featsift.data.sources import FrameSource
from featsift.errors import CellError, InputError, listed
from featsift.files import ReadOptions
from featsift.files.spellings import truth_of
from featsift.models.steps import has_levels, needs_declaring
from featsift.records.baseline import Baseline
from featsift.results import Scores
from featsift.scores.drift import Drift, make_baselines, measure_drift


def drift(
    old: Any,
    new: Any,
    *,
    categorical: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory_limit: int | str | None = None,
    reading: ReadOptions | None = None,
) -> Scores:
    """Each column's population stability index, from ``old`` to ``new``.

    The index is Σ (new − old) ln(new / old) over the shares of rows in each step. The steps are
    the old table's tenths, or its values or levels where those are few. Missing values have a step
    of their own, and so have new levels. An empty step counts as a share of 0.0001.

    Parameters
    ----------
    old : table, path or Selection
        A Selection, or the path of its file, stands for the columns that it kept.
    new : table or path
        Columns are matched by name.
    categorical, n_jobs, progress, memory_limit, reading
        As in `select`.

    Returns
    -------
    Scores
        ``notes`` says which columns have changed kind, gone empty, or drifted: by an index of 0.1
        or more that chance does not explain. ``details`` holds each column's ``steps``, with their
        ``old`` and ``new`` shares.

    Examples
    --------
    >>> import featsift as fs, polars as pl
    >>> old = pl.DataFrame({"plan": ["basic"] * 80 + ["plus"] * 20})
    >>> new = pl.DataFrame({"plan": ["basic"] * 50 + ["plus"] * 50})
    >>> fs.drift(old, new).notes
    ["has drifted (stability index 0.42): 'plus' went from 20% of the rows to 50%"]
    """
    with parallel.session(n_jobs, progress):
        selection = _as_selection(old)
        if selection is None:
            before = make_dataset(
                old, categorical=categorical, memory_limit=memory_limit, reading=reading
            )
            baselines = make_baselines(before)
        else:
            baselines = _saved_baselines(selection, categorical)
            reading = reading_for(selection, new, reading or ReadOptions())
        after = _read_like(baselines, new, reading, memory_limit)
        found = {each.name: each for each in measure_drift(baselines, after)}
    names = [each.name for each in baselines]
    lacking = [name for name in names if name not in found]
    if lacking and (selection is not None or not found):
        raise InputError(f"the new table lacks {listed(lacking)}; columns are matched by name")
    return _as_scores(names, found, after.n_rows)


def drift_warnings(
    selection: records.Selection,
    table: Any,
    *,
    reading: ReadOptions | None = None,
    memory_limit: int | str | None = None,
) -> list[str]:
    """A sentence for each kept column that has drifted, changed kind or gone empty in a table.

    A column that cannot be read is named with the cell at fault, and the others are measured.
    """
    if not selection.baselines:
        return []
    try:
        data = _read_like(selection.baselines, table, reading, memory_limit)
        found = measure_drift(selection.baselines, data)
    except InputError as error:
        if isinstance(error, CellError):
            rest = [each for each in selection.baselines if each.name != error.column]
            if len(rest) < len(selection.baselines):
                others = replace(selection, baselines=rest)
                said = drift_warnings(others, table, reading=reading, memory_limit=memory_limit)
                return [error.fault, *said]
        return [f"drift was not measured: {error}"]
    return [each.sentence for each in found if each.sentence]


def reading_for(selection: records.Selection, table: Any, given: ReadOptions) -> ReadOptions:
    """How to read a table for a selection. The file that it was made from is read as it was then.

    Labels and the codes for missing belong to the columns, so they hold in any file.
    """
    run = selection.run
    with suppress(OSError, TypeError):  # either may be gone, or in memory
        if run.source and Path(table).samefile(run.source):
            unsaid = [name for name in run.reading if getattr(given, name, ()) is None]
            given = replace(given, **{name: run.reading[name] for name in unsaid})
    labels = [name for name in name_list(run.options.get("categorical")) if name in selection.kept]
    missing = given.missing or tuple(run.reading.get("missing", ()))
    return replace(given, categorical=tuple(labels), missing=missing)


def _as_selection(old: Any) -> records.Selection | None:
    """The selection that ``old`` is or names. A table may be a JSON file too."""
    if isinstance(old, str | os.PathLike) and Path(old).suffix == ".json" and Path(old).is_file():
        with open(old, "rb") as file:
            if b'"format_version"' in file.read(64):
                return records.Selection.load(old)
    return old if isinstance(old, records.Selection) else None


def _saved_baselines(selection: records.Selection, categorical: Any) -> list[Baseline]:
    if categorical is not None:
        raise InputError("categorical has no use with a selection, which knows its columns' kinds")
    if not selection.kept:
        raise InputError("the selection kept no column, so none can drift")
    if not selection.baselines:
        raise InputError(
            "the selection holds no summaries of its columns, as featsift 0.1.0 saved none; "
            "select again, or give the old table itself"
        )
    return selection.baselines


def _read_like(
    baselines: Sequence[Baseline], table: Any, reading: Any, memory_limit: int | str | None
) -> Dataset:
    """The new table, in which the columns that were categories are so again."""
    text = tuple(each.name for each in baselines if needs_declaring(each.levels))
    limit = parse_limit(memory_limit)
    names = tuple(each.name for each in baselines)
    options = replace(reading or ReadOptions(), categorical=text, only=names)
    source = open_source(table, options, limit)[0]
    if not source.n_rows:
        raise InputError("the new table has no rows")
    for baseline in baselines:
        if (j := source.positions.get(baseline.name)) is None or source.kinds[j] == Kind.OTHER:
            continue
        if has_levels(Kind[baseline.kind.upper()]):
            words = {truth: word for word, truth in truth_of(baseline.levels).items()}
            if len(words) == 2:  # a reader may have turned its yes and no into booleans
                source.spellings = {baseline.name: (words[False], words[True]), **source.spellings}
            if source.kinds[j] != Kind.BOOLEAN or baseline.name not in source.spellings:
                source.kinds[j] = Kind.CATEGORY
        elif isinstance(source, FrameSource) and not isinstance(table, str | os.PathLike):
            with suppress(InputError):  # words among the numbers are a change of kind
                source.parse_text(np.array([j]))
    return Dataset(source, np.arange(len(source.kinds)), memory_limit=limit)


def _as_scores(names: list[str], found: dict[str, Drift], n_rows: int) -> Scores:
    values = np.array([found[name].index if name in found else np.nan for name in names])
    notes = [
        (found[name].problem or "") if name in found else "not in the new table" for name in names
    ]
    details = {
        name: {"steps": each.steps, "old": each.old, "new": each.new}
        for name, each in found.items()
    }
    counts = np.where(np.isnan(values), 0, n_rows)
    return Scores("drift", names, values, values, notes, counts, details=details)
