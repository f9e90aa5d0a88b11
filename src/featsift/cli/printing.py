"""Results on the terminal. Users' text is always printed as text."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

MOST_ROWS = 40
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that none can steer the terminal."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def show(result: Any, as_json: bool) -> None:
    """Print a selection or a ranking."""
    if as_json:
        sys.stdout.buffer.write(result.to_json().encode())
        return
    console, run = _console(), result.run
    size = f"{run.n_rows:,} rows, {run.n_columns:,} columns"
    _say(console, f"{run.source or 'Standard input'}: {'; '.join([size, *run.notes])}")
    classes = f", {len(run.classes)} classes" if run.classes else ""
    _say(
        console, "; ".join(filter(None, [f"Target {run.target!r}: {run.task}{classes}", run.split]))
    )
    for finding in result.findings:
        console.print()
        _say(console, f"! {finding.kind}: {finding.message}", "yellow")
    console.print()
    _say(console, result.verdict, "bold")
    console.print()
    if hasattr(result, "kept"):
        _show_kept(console, result)
    else:
        _show_ranking(console, result)


def show_methods(rows: Sequence[dict[str, str]]) -> None:
    headings = ["name", "target", "takes", "what it measures"]
    _table(_console(), headings, ([row[key] for key in headings] for row in rows))


def _show_kept(console: Any, selection: Any) -> None:
    columns = {column.name: column for column in selection.columns}
    covered: dict[str, list[str]] = {name: [] for name in selection.kept}
    for column in selection.columns:
        if len(column.stand_ins) == 1 and "adds too little" not in column.reason:
            covered.get(column.stand_ins[0], []).append(column.name)
    rows = (
        [
            name,
            columns[name].kind,
            f"{columns[name].frequency:.0%}",
            ", ".join(covered[name][:3]) + ", …" * (len(covered[name]) > 3),
        ]
        for name in selection.kept
    )
    if selection.kept:
        _table(console, ["kept", "kind", "folds", "stands in for"], rows, len(selection.kept))
        console.print()
    others = Counter(column.verdict for column in selection.columns if column.verdict != "kept")
    if others:
        _say(
            console,
            "Not kept: "
            + ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(others.items())),
        )


def _show_ranking(console: Any, ranking: Any) -> None:
    def figure(value: float) -> str:
        return f"{value:.2f}" if value == value else "-"

    rows = (
        [
            name,
            figure(ranking.rsr[i]),
            ranking.grades[i],
            *(figure(values[i]) for values in ranking.scaled.values()),
        ]
        for i, name in enumerate(ranking.names)
    )
    headings = ["name", "rsr", "grade", *(name.replace("_", " ") for name in ranking.methods)]
    _table(console, headings, rows, len(ranking.names))


def _console() -> Any:
    from rich.console import Console

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )


def _say(console: Any, text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=not console.is_terminal)


def _table(console: Any, headings: list[str], rows: Iterable[list[str]], total: int = 0) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False
    )
    for _, row in zip(range(MOST_ROWS), rows, strict=False):
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(table)
    if total > MOST_ROWS:
        _say(console, f"… and {total - MOST_ROWS:,} more; --out or --json gives them all")
