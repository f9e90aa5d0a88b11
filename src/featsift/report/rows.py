"""The rows of the page's long tables: in reading order, and no more than the page can carry."""

from collections.abc import Iterable
from typing import Any

from featsift.records import Column, Ranking, Selection
from featsift.report.templating import template
from featsift.report.terms import VERDICTS

MOST_BYTES = 4_200_000
OPEN_ROWS = 30
HINTED_ROWS = 1000


def by_verdict(selection: Selection) -> list[Column]:
    """The kept columns, best first, and then each other verdict's by falling frequency."""
    place = {name: i for i, name in enumerate(selection.kept)}
    order = {verdict: i for i, verdict in enumerate(VERDICTS)}

    def key(column: Column) -> tuple[int, int, float]:
        frequency = column.frequency if column.frequency > 0 else 0.0
        return order.get(column.verdict, len(order)), place.get(column.name, 0), -frequency

    return sorted(selection.columns, key=key)


def verdict_rows(selection: Selection, doubted: set[str]) -> list[str]:
    """A row of HTML for each column that fits."""
    row, folded = _macro("verdict_row"), _first_folded(len(selection.columns))
    columns = by_verdict(selection)
    return _fitting(row(column, doubted, i >= folded) for i, column in enumerate(columns))


def ranking_rows(ranking: Ranking, doubted: set[str], kept: Iterable[str] = ()) -> list[str]:
    """A row of HTML for each ranked column that fits, with the kept ones marked.

    In the first rows, pointing at a cell gives the method's own statistic.
    """
    row, folded, marked = _macro("ranking_row"), _first_folded(len(ranking.names)), set(kept)
    return _fitting(
        row(
            ranking,
            i,
            ranking.statistics if i < HINTED_ROWS else {},
            name in marked,
            doubted,
            i >= folded,
        )
        for i, name in enumerate(ranking.names)
    )


def _macro(name: str) -> Any:
    return getattr(template("rows.html").module, name)


def _first_folded(count: int) -> int:
    """Where a table folds until the reader asks for more. A few rows are not worth a click."""
    return count if count <= OPEN_ROWS + 10 else OPEN_ROWS


def _fitting(rows: Iterable[str]) -> list[str]:
    fitting, size = [], 0
    for row in rows:
        size += len(row.encode(errors="backslashreplace")) + 1
        if size > MOST_BYTES:
            break
        fitting.append(row)
    return fitting
