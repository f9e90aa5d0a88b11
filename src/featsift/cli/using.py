"""The commands that take a selection to other tables."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from featsift.atomic import refuse_overwrite
from featsift.cli import options, outputs
from featsift.cli.options import Data, Flag, Names, split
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
    from featsift.results import Selection
    from featsift.workflow.drift import drift_warnings

    refuse_overwrite(out, [selection])
    chosen = Selection.load(selection)
    if not chosen.kept:
        raise InputError(f"{os.fspath(selection)!r} keeps no column, so there is none to write")
    kept, run = set(chosen.kept), chosen.run
    names = [column.name for column in chosen.columns if column.name in kept]
    roles = [run.options.get(role) for role in ("exposure", "event")]
    outcome = [name for name in roles if isinstance(name, str)] + (run.targets or [run.target])
    read_with = _reading_for(chosen, data, reading.options())
    with _rereadable(data) as path:
        rows, names = copy_columns(path, out, names, read_with, optional=outcome)
        outputs.say(f"Wrote {rows:,} rows of {len(names):,} columns to {os.fspath(out)}")
        for sentence in drift_warnings(chosen, path, reading=read_with):
            outputs.say(f"Warning: {sentence}")


def drift(
    old: Data,
    new: Data,
    /,
    *,
    categorical: Names | None = None,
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
    from featsift.data.cluster import connected
    from featsift.workflow.drift import drift

    outputs.check(out, outputs.DRIFT_FILES, old, new, reading.join)
    labels = split(categorical or []) or None
    with connected(machine.scheduler):
        result = drift(
            old, new, categorical=labels, reading=reading.options(), **machine.keywords()
        )
    outputs.deliver(result, json, out, outputs.DRIFT_FILES)


@contextmanager
def _rereadable(data: str) -> Iterator[str]:
    """A path that can be read twice: a pipe's content is kept in a temporary file."""
    if data != "-" and not Path(data).is_fifo():
        yield data
        return
    with tempfile.TemporaryDirectory(prefix="featsift-") as folder:
        path = os.path.join(folder, "piped input")
        with (
            open(sys.stdin.fileno() if data == "-" else data, "rb") as pipe,
            open(path, "wb") as copy,
        ):
            shutil.copyfileobj(pipe, copy)
        yield path


def _reading_for(selection: Any, data: str, given: Any) -> Any:
    """How `apply` reads a table. The file that was selected from is read as it was then."""
    run = selection.run
    paths = [run.source or "", data]
    if all(map(os.path.exists, paths)) and os.path.samefile(*paths):
        unsaid = [name for name in run.reading if getattr(given, name, ()) is None]
        given = replace(given, **{name: run.reading[name] for name in unsaid})
    labels = run.options.get("categorical") or ()
    labels = (labels,) if isinstance(labels, str) else labels
    return replace(given, categorical=tuple(name for name in labels if name in selection.kept))
