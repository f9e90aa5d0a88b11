"""The files that --out asks for."""

import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from featsift.atomic import refuse_overwrite, whole_file
from featsift.cli.printing import printable
from featsift.errors import InputError

SELECTION_FILES = ("selection.json", "columns.csv", "report.html")
RANKING_FILES = ("ranking.csv", "report.html")


def check(folder: Path | None, names: tuple[str, ...], data: str) -> None:
    """Refuse, before any work is done, a folder that cannot take these files."""
    if folder is None:
        return
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"--out: {os.fspath(nearest)!r} is not a folder that can be written to")
    for name in names:
        refuse_overwrite(folder / name, [data])


def write(result: Any, folder: Path | None) -> None:
    """Write a selection's or a ranking's files. None appears until all are complete."""
    if folder is None:
        return
    import polars as pl

    from featsift.files import write_csv
    from featsift.results import Selection

    names = SELECTION_FILES if isinstance(result, Selection) else RANKING_FILES
    with ExitStack() as files:
        *saved, table, page = (files.enter_context(whole_file(folder / name)) for name in names)
        write_csv(result.table.with_columns(pl.col(pl.List(pl.String)).list.join("; ")), table)
        result.report(page)
        for path in saved:
            result.save(path)
    print(printable(f"Wrote {', '.join(names)} in {os.fspath(folder)}"), file=sys.stderr)


def reading_for(selection: Any, data: str, given: Any) -> Any:
    """How `apply` reads a table. The file that was selected from is read as it was then."""
    source = selection.run.source
    same_file = (
        source
        and os.path.exists(source)
        and os.path.exists(data)
        and os.path.samefile(source, data)
    )
    earlier = {
        name: value
        for name, value in selection.run.reading.items()
        if getattr(given, name, ()) is None
    }
    labels = selection.run.options.get("categorical") or ()
    labels = (labels,) if isinstance(labels, str) else labels
    kept_labels = tuple(name for name in labels if name in selection.kept)
    return replace(given, **(earlier if same_file else {}), categorical=kept_labels)
