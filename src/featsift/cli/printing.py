"""Results on the terminal. Users' text is always printed as text."""

from __future__ import annotations

import codecs
import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

    from featsift.report.cautions import Result
    from featsift.report.digest import Digest

MOST_ROWS = 40
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that none can steer the terminal."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def suit_console() -> None:
    """Let any text print, whatever the console's encoding."""
    codecs.register_error("featsift", _respell)
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="featsift")


def _respell(error: Any) -> tuple[str, int]:
    """A letter that the console lacks, in its plain form if it has one (R² as R2), or its code."""
    plain = unicodedata.normalize("NFKC", error.object[error.start]).replace("–", "-")
    return plain.encode("ascii", "backslashreplace").decode(), error.start + 1


def show(result: Any, as_json: bool) -> None:
    """Print a selection, a ranking, a comparison, or the scores of drift."""
    from featsift.records import Scores
    from featsift.records.plain import to_json
    from featsift.report.digest import digests
    from featsift.report.judgement import scores_headline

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
    _table(_console(), headings, [[row[key] for key in headings] for row in rows])


def _show_judgement(console: Console, result: Result) -> None:
    from featsift.report import terms
    from featsift.report.judgement import judge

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
        _table(console, digest.headings, digest.rows, digest.numeric)
    if digest.left_out:
        _say(console, f"… and {digest.left_out:,} more; --json gives them all")
    if digest.caption:
        _say(console, digest.caption, "dim" if digest.rows else "")


def _console() -> Console:
    from rich.console import Console

    suit_console()
    return Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )


def _say(
    console: Console, text: str, style: str = "", label: str = "", label_style: str = "bold"
) -> None:
    from rich.text import Text

    line = Text.assemble((printable(label and f"{label}: "), label_style), (printable(text), style))
    console.print(line, soft_wrap=not console.is_terminal)


def _table(
    console: Console, headings: list[str], rows: list[list[str]], numeric: Sequence[str] = ()
) -> None:
    from featsift.cli.tables import print_table

    titles, *cells = ([printable(text) for text in row] for row in [headings, *rows])
    print_table(console, titles, cells, [heading in numeric for heading in headings])
