"""Tables that fit the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from featsift.cli.terminal import printable

WIDEST_WORD = 24


def print_table(
    console: Console, headings: list[str], rows: list[list[str]], numeric: Sequence[str] = ()
) -> None:
    """Print a table in which no figure is broken, however narrow the terminal."""
    titles, *rows = ([printable(text) for text in row] for row in [headings, *rows])
    is_figure = [heading in numeric for heading in headings]
    columns = list(zip(*rows, strict=True))
    widths = [_widest([title, *cells]) for title, cells in zip(titles, columns, strict=True)]
    if _total(widths) > console.width:
        widths, key = _squeeze(titles, columns, is_figure, console.width)
        if key:
            console.print(
                ", ".join(f"[{i}] {titles[j]}" for i, j in enumerate(key, 1)), style="dim"
            )
        titles = [f"[{key.index(j) + 1}]" if j in key else t for j, t in enumerate(titles)]
    table = Table(box=None, pad_edge=False, width=_total(widths))
    for title, width, right in zip(titles, widths, is_figure, strict=True):
        side: Any = "right" if right else "left"
        table.add_column(Text(title), width=width, justify=side, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table, crop=False)


def _squeeze(
    titles: list[str], columns: list[tuple[str, ...]], is_figure: list[bool], room: int
) -> tuple[list[int], list[int]]:
    """Widths at which text wraps between words, and the columns whose titles must be numbers."""
    above = [_widest(title.split()) for title in titles]
    below = [
        _widest(cells) if whole else min(_widest(" ".join(cells).split()), WIDEST_WORD)
        for cells, whole in zip(columns, is_figure, strict=True)
    ]
    widths, key = list(map(max, above, below)), []
    if _total(widths) > room:
        key = [j for j, whole in enumerate(is_figure) if whole and above[j] > below[j]]
        widths = [max(below[j], 4) if j in key else width for j, width in enumerate(widths)]
    wordiest = max(range(len(widths)), key=lambda j: _widest(columns[j]) - widths[j])
    widths[wordiest] += max(room - _total(widths), 0)
    return widths, key


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def _total(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)
