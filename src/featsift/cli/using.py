"""The commands that take a selection to other tables."""

import os
from contextlib import closing
from pathlib import Path

from featsift.atomic import refuse_overwrite
from featsift.cli import options
from featsift.cli.options import Data, Flag, Names
from featsift.cli.outputs import Output
from featsift.cli.terminal import say
from featsift.data.cluster import connected
from featsift.errors import InputError


def apply(
    selection: Path, data: Data, /, *, out: Path, reading: options.Reading = options.READING
) -> None:
    """Copy a table's kept columns, in the fitted table's order, with cells as they were.

    The target follows if the table has it. Kept columns that have drifted, changed kind or gone
    empty are named on standard error.

    Parameters
    ----------
    selection
        A selection.json.
    data
        The table, as for select.
    out
        The file to write: .csv, .tsv, .parquet or .xlsx.
    """
    from featsift.files import copy_columns
    from featsift.files.job import explained
    from featsift.files.scratch import Scratch
    from featsift.results import Selection
    from featsift.workflow.drift import drift_warnings, reading_for

    refuse_overwrite(out, [selection])
    chosen = Selection.load(selection)
    if not chosen.kept:
        raise InputError(f"{os.fspath(selection)!r} keeps no column, so there is none to write")
    kept, run = set(chosen.kept), chosen.run
    names = [column.name for column in chosen.columns if column.name in kept]
    roles = [run.options.get(role) for role in ("exposure", "event")]
    outcome = [name for name in roles if isinstance(name, str)] + (run.targets or [run.target])
    read_with = reading_for(chosen, data, reading.options())
    with explained("read", data), closing(Scratch()) as scratch:
        path = scratch.rereadable(data)
        rows, names = copy_columns(path, out, names, read_with, optional=outcome)
        say(f"Wrote {rows:,} rows of {len(names):,} columns to {os.fspath(out)}")
        for sentence in drift_warnings(chosen, path, reading=read_with):
            say(f"Warning: {sentence}")


def drift(
    old: Data,
    new: Data,
    /,
    *,
    categorical: Names = None,
    out: Path | None = None,
    json: Flag = False,
    reading: options.Reading = options.READING,
    machine: options.Machine = options.MACHINE,
) -> None:
    """Measure how far each column has moved, by the population stability index.

    Parameters
    ----------
    old
        A table, or a selection.json, which stands for the columns that it kept.
    new
        The table to set against it. Columns are matched by name.
    categorical
        Columns whose numbers are really labels.
    out
        A folder for drift.csv.
    json
        Print the indices as JSON, and nothing else.
    """
    from featsift.workflow.drift import drift

    output = Output(out, json, ("drift.csv",))
    output.check(old, new, reading.join)
    given = options.keywords(machine)
    with connected(given.pop("scheduler")):
        output.deliver(drift(old, new, categorical=categorical, reading=reading.options(), **given))
