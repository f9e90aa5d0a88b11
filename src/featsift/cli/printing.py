"""Results on the terminal. Users' text is always printed as text."""

import sys
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from featsift.cli.tables import print_table
from featsift.cli.terminal import printable, suit_console
from featsift.records import Scores
from featsift.records.plain import to_json
from featsift.report import terms
from featsift.report.cautions import Result
from featsift.report.digest import Digest, digests
from featsift.report.judgement import judge, scores_headline

MOST_ROWS = 40


def show(result: Any, as_json: bool) -> None:
    """Print a selection, a ranking, a comparison, or the scores of drift."""
    is_scores = isinstance(result, Scores)
    if as_json:
        text = (
            to_json({"method": result.method, "columns": result.table.to_dicts()})
            if is_scores
            else result.to_json()
        )
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        return
    console = _console()
    if is_scores:
        _say(console, scores_headline(result), "bold")
    else:
        _show_judgement(console, result)
    for digest in digests(result, MOST_ROWS):
        console.print()
        _show_digest(console, digest)


def show_methods(rows: Sequence[dict[str, str]]) -> None:
    headings = ["name", "target", "takes", "what it measures"]
    print_table(_console(), headings, [[row[key] for key in headings] for row in rows])


def _show_judgement(console: Console, result: Result) -> None:
    judgement, run = judge(result), result.run
    _say(console, judgement.headline, "bold red" if judgement.warnings else "bold")
    for warning in judgement.warnings:
        console.print()
        _say(console, warning.message, label=f"WARNING. {warning.title}", label_style="bold red")
        if warning.advice:
            _say(console, warning.advice)
        for line in warning.command.split("\n") if warning.command else ():
            # The terminal wraps it, since a break of ours would be pasted with the command.
            console.print("    " + printable(line), style="cyan", soft_wrap=True)
    console.print()
    size = f"{terms.counted(run.n_rows, 'row')}, {terms.counted(run.n_columns, 'column')}"
    _say(console, "; ".join([size, *run.notes]), label=run.source or "Standard input")
    target = f"{terms.targets(run)}, {terms.target_kind(run)}"
    _say(console, "; ".join(filter(None, [target, run.split])), label="Target")
    for sentence in run.assumed:
        _say(console, sentence, label="Assumed")
    for note in judgement.notes:
        _say(console, note.message, label=note.title)
    console.print()
    _say(console, result.verdict, "bold")
    for label, paragraph in judgement.points.items():
        _say(console, paragraph, label=label)


def _show_digest(console: Console, digest: Digest) -> None:
    if digest.rows:
        print_table(console, digest.headings, digest.rows, digest.numeric)
    if digest.left_out:
        _say(console, f"… and {digest.left_out:,} more; --json gives them all")
    if digest.caption:
        _say(console, digest.caption, "dim" if digest.rows else "")


def _console() -> Console:
    suit_console()
    return Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )


def _say(
    console: Console, text: str, style: str = "", label: str = "", label_style: str = "bold"
) -> None:
    line = Text.assemble((printable(label and f"{label}: "), label_style), (printable(text), style))
    console.print(line, soft_wrap=not console.is_terminal)
