"""The self-contained HTML page."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from featsift.atomic import PathLike, refuse_overwrite, whole_file
from featsift.records import Comparison, Entry, Ranking
from featsift.report import rows
from featsift.report.cautions import Result, doubted
from featsift.report.judgement import judge, lacks_signal, standing_of
from featsift.report.reproduce import recipe
from featsift.report.templating import template
from featsift.report.terms import VERDICTS
from featsift.report.worth import close_units, kept_units


def render_report(result: Result) -> str:
    """The report as the text of one HTML page, which needs no other file and no network.

    Parameters
    ----------
    result : Selection, Ranking or Comparison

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
    marked = doubted(result)
    name, parts = _parts(result, marked)
    return template(name).render(
        result=result,
        run=result.run,
        judgement=judge(result),
        doubted=marked,
        recipe=recipe(result),
        **parts,
    )


def write_report(result: Result, path: PathLike) -> None:
    """Write the report, whole or not at all.

    Parameters
    ----------
    result : Selection, Ranking or Comparison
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


def _parts(result: Result, marked: set[str]) -> tuple[str, dict[str, Any]]:
    """The template for this kind of result, and what it shows beside the judgement."""
    if isinstance(result, Comparison):
        ends = [end for e in result.entries for end in (e.difference_low, e.difference_high)]
        helpers = {"place": _placer(ends), "standing_of": standing_of, "changes": _changes}
        return "comparison.html", helpers | {"score": result.written}
    from featsift.report.figures import draw_figures

    figures = draw_figures(result, marked)
    if isinstance(result, Ranking):
        ranked = rows.ranking_rows(result, marked)
        return "ranking.html", {"figures": figures, "ranking": result, "ranking_rows": ranked}
    kept, close, ranking = kept_units(result), close_units(result), result.ranking
    counts = Counter(column.verdict for column in result.columns)
    return "selection.html", {
        "figures": figures,
        "score": result.estimate.written,
        "has_signal": not lacks_signal(result),
        "kept": kept,
        "close": close,
        "place": _placer([end for unit in kept + close for end in unit.interval]),
        "ranking": ranking,
        "ranking_rows": rows.ranking_rows(ranking, marked, result.kept) if ranking else [],
        "verdict_rows": rows.verdict_rows(result, marked),
        "verdict_counts": {verdict: counts[verdict] for verdict in VERDICTS},
    }


def _placer(values: Iterable[float | None]) -> Callable[[float], float]:
    """From a value to its percentage of a line that takes in all of these, and 0."""
    ends = [0.0, *(value for value in values if value is not None and math.isfinite(value))]
    low, width = min(ends), max(ends) - min(ends) or 1.0
    return lambda value: round(100 * min(max((value - low) / width, 0), 1), 1)


def _changes(first: Entry, other: Entry) -> tuple[list[str], list[str]]:
    """The columns that a list adds to the first, and those that it leaves out."""
    before, after = set(first.columns), set(other.columns)
    added = [name for name in other.columns if name not in before]
    return added, [name for name in first.columns if name not in after]
