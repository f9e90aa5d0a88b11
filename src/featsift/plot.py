"""The report's pictures, on matplotlib axes.

Each function takes a result and returns the axes that it drew on. Without ``ax`` it makes a
pyplot figure of a suitable size. Names and levels show as typed, never as mathematical text.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.patches import Patch

from featsift.errors import InputError, unknown
from featsift.records import Ranking, Selection
from featsift.report import palette
from featsift.report.pictures import curve as _curve
from featsift.report.pictures import heatmaps, profiles, traces
from featsift.report.pictures.lettering import add_legend, name_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["association", "curve", "methods", "pairs", "profile", "trace"]

ROW_INCHES = 0.26


def curve(result: Selection, ax: Axes | None = None) -> Axes:
    """The held-out score against the number of columns.

    Shows the 95% band, the chosen size and the score with all columns.

    Parameters
    ----------
    result : Selection
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> result = fs.select(X, X[:, 0] + X[:, 1], model="linear")
    >>> fs.plot.curve(result).get_ylabel()
    'R²'
    """
    if not isinstance(result, Selection) or not _curve.has_curve(result):
        raise _lacks("curve of scores")
    ax = ax or _subplots(7, 4)
    _curve.draw_curve(ax, result, compact=ax.bbox.width / ax.figure.dpi < 5)
    return ax


def methods(result: Selection | Ranking, ax: Axes | None = None, *, top: int = 30) -> Axes:
    """The methods side by side as a heat map, with the rank-sum ratio.

    Parameters
    ----------
    result : Selection or Ranking
    ax : matplotlib Axes, optional
    top : int, default 30
        The most columns to draw. The axis says so when there are more.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> ranking = fs.rank(X, X[:, 0] + X[:, 1], methods=["pearson", "spearman"])
    >>> fs.plot.methods(ranking, top=2).get_ylabel()
    'top 2 of 3 columns'
    """
    ranking = _ranking(result)
    if ranking is None or not ranking.names:
        raise _lacks("ranking")
    shown = min(_at_least_one(top, "top"), len(ranking.names))
    ax = ax or _subplots(3.5 + 0.5 * len(ranking.methods), 1.5 + ROW_INCHES * shown)
    heatmaps.draw_methods(ax, ranking, shown)
    if shown < result.run.n_columns:
        name_axis(ax.yaxis, f"top {shown:,} of {result.run.n_columns:,} columns")
    return ax


def profile(result: Selection | Ranking, column: str | None = None, ax: Axes | None = None) -> Axes:
    """One of the top columns against the target.

    A numeric target shows as its median and quartiles, and classes as their shares of the rows.

    Parameters
    ----------
    result : Selection or Ranking
    column : str, optional
        One of the names in ``result.evidence.profiles``; by default the first.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> ranking = fs.rank(X, X[:, 0] + X[:, 1], methods=["pearson"])
    >>> fs.plot.profile(ranking, "x1").get_xlabel()
    'x1'
    """
    held = {each.name: each for each in profiles.drawable(result)}
    if not held:
        raise _lacks("profiles of columns")
    name = next(iter(held)) if column is None else column
    if name not in held:
        raise unknown("profile of column", name, list(held))
    ax = ax or _subplots(5.5, 3.8)
    profiles.draw_profile(ax, result, held[name])

    target, classes = result.run.target, result.run.classes
    if len(classes) > 2:
        key = [(label, Patch(color=colour)) for label, colour in palette.class_key(classes)]
        add_legend(ax, key, ncols=min(len(key), 5))
    share = f"share with {target} = {classes[1]}" if len(classes) == 2 else f"share by {target}"
    along, across = (ax.yaxis, ax.xaxis) if held[name].positions is None else (ax.xaxis, ax.yaxis)
    name_axis(along, name)
    name_axis(across, share if classes else target)
    return ax


def association(result: Selection | Ranking, ax: Axes | None = None) -> Axes:
    """A clustered heat map of how closely the top columns go together, from 0 to 1.

    Parameters
    ----------
    result : Selection or Ranking
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> ranking = fs.rank(X, X[:, 0] + X[:, 1], methods=["pearson"])
    >>> sorted(label.get_text() for label in fs.plot.association(ranking).get_yticklabels())
    ['x0', 'x1', 'x2']
    """
    held = result.evidence.association
    if held is None or not held.names:
        raise _lacks("association among columns")
    ax = ax or _subplots(3 + 0.36 * len(held.names), 2 + 0.3 * len(held.names))
    heatmaps.draw_association(ax, held)
    return ax


def trace(result: Selection | Ranking, ax: Axes | None = None) -> Axes:
    """The method's own picture: Boruta against its shadows, stability paths, or a search's steps.

    Parameters
    ----------
    result : Selection or Ranking
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> result = fs.select(X, X[:, 0] + X[:, 1], model="linear")
    >>> fs.plot.trace(result).get_legend().get_texts()[-1].get_text()
    'best shadow'
    """
    held = result.evidence.trace
    if held is None or not traces.has_points(held):
        raise _lacks("trace of its method")
    ax = ax or _subplots(7, max(4, 1 + ROW_INCHES * len(traces.row_labels(held))))
    traces.draw_trace(ax, held)
    return ax


def pairs(
    result: Selection | Ranking,
    table: Any,
    y: Any = None,
    *,
    top: int = 4,
    max_rows: int = 2000,
    axes: Any = None,
) -> np.ndarray:
    """The top columns against each other, coloured by the target.

    A result holds no rows, so this picture needs the table.

    Parameters
    ----------
    result : Selection or Ranking
    table : table, array or path
        In any form that `featsift.select` takes.
    y : str or values, optional
        The target. By default, the table's column of the same name as the result's target.
    top : int, default 4
        The most columns to draw: the first that were kept or, if none was, the first ranked.
    max_rows : int, default 2000
        A longer table is sampled, with the result's seed.
    axes : square array of matplotlib Axes, optional
        One row and one column for each column drawn.

    Returns
    -------
    ndarray of matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> y = X[:, 0] + X[:, 1]
    >>> fs.plot.pairs(fs.rank(X, y, methods=["pearson"]), X, y, top=2).shape
    (2, 2)
    """
    from featsift.data.intake import make_dataset
    from featsift.files import ReadOptions
    from featsift.report.pictures.pairs import draw_pairs

    run, ranking = result.run, _ranking(result)
    kept = result.kept if isinstance(result, Selection) else []
    names = (kept or (ranking.names if ranking else []))[: _at_least_one(top, "top")]
    if not names:
        raise _lacks("kept or ranked column")
    data = make_dataset(
        table,
        run.target if y is None else y,
        task=run.task,
        categorical=run.options.get("categorical"),
        random_state=run.seed,
        reading=ReadOptions(**run.reading) if isinstance(table, str | os.PathLike) else None,
    )
    sample = data.rng("pairs").permutation(data.n_rows)[: _at_least_one(max_rows, "max_rows")]
    data = data.take(np.sort(sample), data.find(names, "pairs"))

    side = len(names)
    inches = 1.5 + 1.8 * side
    grid = np.atleast_2d(_subplots(inches, inches, side) if axes is None else axes)
    if grid.shape != (side, side):
        raise InputError(f"axes must be {side} x {side}, one for each pair, not {grid.shape}")
    draw_pairs(grid, data)
    return grid


def _subplots(width: float, height: float, side: int = 1) -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(side, side, figsize=(width, height), layout="constrained")[1]


def _ranking(result: Selection | Ranking) -> Ranking | None:
    return result if isinstance(result, Ranking) else result.ranking


def _at_least_one(count: int, option: str) -> int:
    if count < 1:
        raise InputError(f"{option} must be 1 or more, not {count!r}")
    return count


def _lacks(part: str) -> InputError:
    return InputError(f"this result holds no {part} to draw")
