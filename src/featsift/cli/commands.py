"""The commands. Each imports what it needs when it runs, which keeps --help quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from featsift._version import __version__
from featsift.cli import outputs, printing
from featsift.cli.options import Names, Reading, Roles, Running, split
from featsift.errors import InputError

app = App(
    name="featsift",
    help="Which columns matter, how sure that is, and what is lost by dropping the rest.",
    version=__version__,
    help_format="plaintext",
)

Flag = Annotated[bool, Parameter(negative=())]
Data = Annotated[str, Parameter(allow_leading_hyphen=True)]
READING, ROLES, RUNNING = Reading(), Roles(), Running()


@app.command(sort_key=0)
def select(
    data: Data,
    /,
    *,
    target: str,
    out: Path | None = None,
    json: Flag = False,
    method: str = "auto",
    k: Annotated[int | None, Parameter(name=["--k", "-k"])] = None,
    tolerance: float | None = None,
    model: Literal["lightgbm", "linear"] = "lightgbm",
    scoring: str | None = None,
    cv: int | None = None,
    max_rows: int = 50_000,
    roles: Roles = ROLES,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Choose the columns that matter, with a held-out score.

    Parameters
    ----------
    data
        CSV or other delimited text, Parquet, Arrow, JSON Lines or Excel; - for standard input.
    target
        The column to predict.
    out
        A folder for selection.json, columns.csv and report.html.
    json
        Print selection.json's content, and nothing else.
    method
        auto, any score, consensus, boruta, rfe, rfecv, forward, backward, stability, mrmr, jmi
        or cmim.
    k
        How many columns to keep. By default the fewest that score about as well as any list.
    tolerance
        The score that a shorter list may give up. By default 1% of the gain over no columns.
    model
        The model that the list is for.
    scoring
        A scikit-learn scorer's name. By default AUC for classes and R² for numbers.
    cv
        The number of folds. By default 5.
    max_rows
        A taller table is sampled down to about this many rows.
    """
    from featsift.data.cluster import connected
    from featsift.workflow.select import select

    outputs.check(out, outputs.SELECTION_FILES, data)
    with connected(running.scheduler):
        result = select(
            data,
            target,
            method=method,
            k=k,
            tolerance=tolerance,
            model=model,
            scoring=scoring,
            cv=cv,
            max_rows=max_rows,
            reading=reading.options(),
            **roles.keywords(),
            **running.keywords(),
        )
    printing.show(result, json)
    outputs.write(result, out)


@app.command(sort_key=1)
def rank(
    data: Data,
    /,
    *,
    target: str,
    methods: Names | None = None,
    method_weights: Names | None = None,
    out: Path | None = None,
    json: Flag = False,
    roles: Roles = ROLES,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Rank the columns by several methods, side by side.

    Parameters
    ----------
    data
        The table, as for select.
    target
        The column to predict.
    methods
        Scores, as a,b. By default linear, monotone, nonlinear and model-based ones.
    method_weights
        How much each method counts, as 2,1.
    out
        A folder for ranking.csv and report.html.
    json
        Print the ranking as JSON, and nothing else.
    """
    from featsift.data.cluster import connected
    from featsift.workflow.rank import rank

    outputs.check(out, outputs.RANKING_FILES, data)
    with connected(running.scheduler):
        result = rank(
            data,
            target,
            methods and split(methods),
            weights=method_weights and split(method_weights),
            reading=reading.options(),
            **roles.keywords(),
            **running.keywords(),
        )
    printing.show(result, json)
    outputs.write(result, out)


@app.command(sort_key=2)
def apply(selection: Path, data: Data, /, *, out: Path, reading: Reading = READING) -> None:
    """Copy a table's kept columns, and its target if it has one, with cells as they were.

    Parameters
    ----------
    selection
        A selection.json.
    data
        The table, as for select.
    out
        The file to write: .csv, .tsv, .parquet or .xlsx.
    """
    from featsift.atomic import refuse_overwrite
    from featsift.files import copy_columns
    from featsift.results import Selection

    refuse_overwrite(out, [selection])
    chosen = Selection.load(selection)
    if not chosen.kept:
        raise InputError(f"{os.fspath(selection)!r} found no signal, and keeps no column to write")
    options = outputs.reading_for(chosen, data, reading.options())
    rows, names = copy_columns(data, out, chosen.kept, options, optional=[chosen.run.target])
    print(
        printing.printable(f"Wrote {rows:,} rows of {len(names):,} columns to {os.fspath(out)}"),
        file=sys.stderr,
    )


@app.command(sort_key=3)
def methods() -> None:
    """List the scores, and what each can take."""
    from featsift.search.catalogue import method_table

    printing.show_methods(method_table())
