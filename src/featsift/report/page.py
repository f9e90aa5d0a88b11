"""The self-contained HTML page."""

from collections import Counter
from typing import Any

from featsift.atomic import PathLike, refuse_overwrite, whole_file
from featsift.records import Ranking, Selection
from featsift.report import rows
from featsift.report.reproduce import recipe
from featsift.report.templating import template


def render_report(result: Selection | Ranking) -> str:
    """The report as the text of one HTML page, which needs no other file and no network.

    Parameters
    ----------
    result : Selection or Ranking

    Returns
    -------
    str

    Examples
    --------
    >>> from featsift.records import Ranking, Run
    >>> run = Run("price", "regression", n_rows=90, n_columns=1, seed=0)
    >>> ranking = Ranking(["area"], {"lasso": [1.0]}, [1.0], ["high"], [""], 1.0, run)
    >>> render_report(ranking).splitlines()[0]
    '<!doctype html>'
    """
    from featsift.report.figures import draw_figures

    is_selection = isinstance(result, Selection)
    return template("selection.html" if is_selection else "ranking.html").render(
        result=result,
        run=result.run,
        figures=draw_figures(result),
        recipe=recipe(result),
        **_tables(result),
    )


def write_report(result: Selection | Ranking, path: PathLike) -> None:
    """Write the report, whole or not at all.

    Parameters
    ----------
    result : Selection or Ranking
    path : str or path

    Raises
    ------
    InputError
        If ``path`` cannot be written, or is the file that the table was read from.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from featsift.records import Ranking, Run
    >>> run = Run("price", "regression", n_rows=90, n_columns=1, seed=0)
    >>> ranking = Ranking(["area"], {"lasso": [1.0]}, [1.0], ["high"], [""], 1.0, run)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(ranking, pathlib.Path(folder, "report.html"))
    ...     [path.name for path in pathlib.Path(folder).iterdir()]
    ['report.html']
    """
    refuse_overwrite(path, [result.run.source] if result.run.source else [])
    page = render_report(result)
    with whole_file(path) as scratch:
        # A file name that is not valid Unicode arrives with lone surrogates.
        scratch.write_bytes(page.encode(errors="backslashreplace"))


def _tables(result: Selection | Ranking) -> dict[str, Any]:
    if isinstance(result, Ranking):
        return {"ranking": result, "ranking_rows": rows.ranking_rows(result)}
    counts = Counter(column.verdict for column in result.columns)
    return {
        "ranking": result.ranking,
        "ranking_rows": rows.ranking_rows(result.ranking, result.kept) if result.ranking else [],
        "verdict_rows": rows.verdict_rows(result),
        "verdict_counts": {verdict: counts[verdict] for verdict in rows.VERDICTS},
    }
