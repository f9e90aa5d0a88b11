"""Handing over a result: on the terminal, and as the files that --out asks for."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from featsift.atomic import refuse_overwrite, whole_file
from featsift.cli.printing import printable, show
from featsift.errors import InputError

SELECTION_FILES = ("selection.json", "columns.csv", "report.html")
RANKING_FILES = ("ranking.csv", "report.html")
COMPARISON_FILES = ("comparison.csv", "report.html")
DRIFT_FILES = ("drift.csv",)


def check(folder: Path | None, names: tuple[str, ...], *inputs: str | None) -> None:
    """Refuse, before any work is done, a folder that cannot take these files."""
    if folder is None:
        return
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"--out: {os.fspath(nearest)!r} is not a folder that can be written to")
    for name in names:
        refuse_overwrite(folder / name, filter(None, inputs))


def deliver(result: Any, as_json: bool, folder: Path | None, names: tuple[str, ...]) -> None:
    """Print a result, and write its files even if nobody reads what is printed."""
    try:
        show(result, as_json)
    finally:
        if folder is not None:
            _write(result, folder, names)


def say(text: str) -> None:
    """Print a line on standard error."""
    print(printable(text), file=sys.stderr)


def _write(result: Any, folder: Path, names: tuple[str, ...]) -> None:
    """No file appears until all are complete."""
    import polars as pl

    from featsift.files import write_csv

    with ExitStack() as files:
        for name in names:
            path = files.enter_context(whole_file(folder / name))
            if name.endswith(".csv"):
                lists = pl.col(pl.List(pl.String))
                write_csv(result.table.with_columns(lists.list.join("; ")), path)
            else:
                (result.report if name.endswith(".html") else result.save)(path)
    say(f"Wrote {', '.join(names)} in {os.fspath(folder)}")
