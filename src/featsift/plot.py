"""The report's pictures, on matplotlib axes.

Each function takes a result and returns the axes that it drew on. Without ``ax`` it makes a
pyplot figure of a suitable size. Names and levels show as typed, never as mathematical text.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from featsift.errors import InputError, unknown
from featsift.records import Comparison, Ranking, Run, Selection
from featsift.report import palette, terms
from featsift.report.pictures import curve as _curve
from featsift.report.pictures import heatmaps, profiles, traces
from featsift.report.pictures.intervals import draw_intervals
from featsift.report.pictures.lettering import add_legend, name_axis
from featsift.report.worth import close_units, kept_units

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = [
    "association",
    "comparison",
    "cost",
    "curve",
    "methods",
    "pairs",
    "profile",
    "trace",
    "worth",
]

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
    _curve.draw_curve(ax, result, compact=_is_narrow(ax))
    return ax


def cost(result: Selection, ax: Axes | None = None) -> Axes:
    """The held-out score against the price of the list, for a selection made with ``costs``.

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
    >>> result = fs.select(X, X[:, 0] + X[:, 1], model="linear", costs={"x0": 2, "x1": 1})
    >>> fs.plot.cost(result).get_xlabel()
    'price of the list'
    """
    if not isinstance(result, Selection) or not _curve.has_costs(result):
        raise _lacks("curve of costs")
    ax = ax or _subplots(7, 4)
    _curve.draw_costs(ax, result, compact=_is_narrow(ax))
    return ax


def worth(result: Selection, ax: Axes | None = None, *, top: int = 30) -> Axes:
    """The worth of each kept column or family, and of those that were cut, with 95% intervals.

    Parameters
    ----------
    result : Selection
    ax : matplotlib Axes, optional
    top : int, default 30
        The most rows to draw.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> result = fs.select(X, X[:, 0] + 2 * X[:, 1], model="linear")
    >>> [label.get_text() for label in fs.plot.worth(result).get_yticklabels()][:2]
    ['x1', 'x0']
    """
    units = kept_units(result) + close_units(result) if isinstance(result, Selection) else []
    units = [unit for unit in units if terms.known(unit.first.worth)][: _at_least_one(top, "top")]
    if not units:
        raise _lacks("worth of columns")
    ax = ax or _subplots(6.5, 1.3 + ROW_INCHES * len(units))
    key = {"kept": palette.ACCENT, "cut": palette.CONTRAST}
    colours = [key[unit.first.verdict] for unit in units]
    draw_intervals(ax, [unit.name for unit in units], [unit.interval for unit in units], colours)
    name_axis(ax.xaxis, f"worth, in {result.estimate.label}")
    if len(set(colours)) > 1:
        add_legend(ax, list(key.items()))
    return ax


def comparison(result: Comparison, ax: Axes | None = None) -> Axes:
    """Each list's lead over the first, with its 95% interval.

    Parameters
    ----------
    result : Comparison
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> result = fs.compare(X, X[:, 0] + X[:, 1], {"old": ["x0"], "new": ["x0", "x1"]})
    >>> fs.plot.comparison(result).get_xlabel()
    'R², less that of old'
    """
    if not isinstance(result, Comparison) or len(result.entries) < 2:
        raise _lacks("comparison of lists")
    first, *others = result.entries
    ax = ax or _subplots(6.5, 1.3 + ROW_INCHES * len(others))
    leads = [(each.difference_low, each.difference, each.difference_high) for each in others]
    draw_intervals(ax, [each.name for each in others], leads, [palette.ACCENT] * len(others))
    name_axis(ax.xaxis, f"{result.label}, less that of {first.name}")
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

    A number shows as its median and quartiles, classes as their shares of the rows, a count as
    its rate, times to an event as Kaplan-Meier curves, and several targets as their means.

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

    run, drawn = result.run, held[name]
    if key := profiles.shared_key(result) or profiles.own_key(run, drawn):
        add_legend(ax, key, ncols=min(len(key), 5 if run.classes else 2))
    along, across = (ax.yaxis, ax.xaxis) if profiles.in_rows(run, drawn) else (ax.xaxis, ax.yaxis)
    name_axis(along, f"{run.target}, by {name}" if run.task == "survival" else name)
    name_axis(across, _summary_label(run))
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
    >>> result = fs.select(X, X[:, 0] + X[:, 1], model="linear", method="boruta")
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
        The target. By default, the table's column of the same name as the result's target, or
        as the first of several.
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
    roles: dict[str, Any] = {key: run.options.get(key) for key in ("event", "exposure", "positive")}
    data = make_dataset(
        table,
        (run.targets or [run.target])[0] if y is None else y,
        task=None if run.targets else run.task,
        **{key: value for key, value in roles.items() if not isinstance(value, dict)},
        categorical=run.options.get("categorical"),
        random_state=run.seed,
        reading=ReadOptions(**run.reading),
    )
    if data.target.parts:
        rows, first = data.target.parts[0]
        data = data.take(rows).with_target(first)
    sample = data.rng("pairs").permutation(data.n_rows)[: _at_least_one(max_rows, "max_rows")]
    data = data.take(np.sort(sample), data.find(names, "pairs"))

    side = len(names)
    inches = 1.5 + 1.8 * side
    grid = np.atleast_2d(_subplots(inches, inches, side) if axes is None else axes)
    if grid.shape != (side, side):
        raise InputError(f"axes must be {side} x {side}, one for each pair, not {grid.shape}")
    draw_pairs(grid, data)
    return grid


def _is_narrow(ax: Axes) -> bool:
    return ax.bbox.width / ax.figure.dpi < 5


def _summary_label(run: Run) -> str:
    """What a profile shows of the target."""
    if len(run.classes) == 2:
        return f"share with {run.target} = {run.classes[1]}"
    labels = {
        "classification": f"share by {run.target}",
        "count": f"rate of {run.target}",
        "survival": "share without the event",
        "several": "mean, on each target's own scale",
    }
    return labels.get(run.task, run.target)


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
