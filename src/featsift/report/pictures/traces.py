"""A method's own picture: Boruta against its shadows, stability paths, or a search's steps."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from featsift.records import Trace
from featsift.report import palette
from featsift.report.pictures import scales
from featsift.report.pictures.lettering import ROOM, add_legend, literal, name_axis, shorten_all

STATUS = {
    "confirmed": (palette.ACCENT, "o"),
    "tentative": (palette.CONTRAST, "D"),
    "rejected": (palette.FAINT, "X"),
}
MOST_NAMED_PATHS = 14
MOST_NAMED_STEPS = 40


def has_points(trace: Trace) -> bool:
    """Whether there is a point to draw."""
    return bool(_series(trace))


def row_labels(trace: Trace) -> list[str]:
    """The labels of a trace that is drawn in rows, from the top. Empty for one drawn as lines."""
    if trace.kind == "boruta":
        series = _series(trace)
        return sorted(series, key=lambda name: -np.nanmedian(series[name]))
    if trace.kind == "search" and len(trace.steps) == len(trace.x) <= MOST_NAMED_STEPS:
        return [f"{step} ({size:g})" for step, size in zip(trace.steps, trace.x, strict=True)]
    return []


def named_paths(trace: Trace) -> list[str]:
    """The stability paths that get a name: the chosen ones, or failing that the highest."""
    series = _series(trace)
    names = sorted(series, key=lambda name: -np.nanmean(series[name]))
    chosen = [name for name in names if trace.status.get(name) == "confirmed"]
    return chosen[:MOST_NAMED_PATHS] or names[:5]


def draw_trace(ax: Axes, trace: Trace, room: float = ROOM, compact: bool = False) -> None:
    """Draw whichever kind of trace this is."""
    if trace.kind == "boruta":
        _boruta(ax, trace, room, compact)
    elif trace.kind == "stability":
        _stability(ax, trace, room)
    else:
        _search(ax, trace, room)
    in_rows = bool(row_labels(trace))
    whole = not in_rows and all(float(x).is_integer() for x in trace.x)
    scales.number_axis(ax.xaxis, 3 if compact else 8, integer=whole)
    name_axis(ax.xaxis, trace.y_label if in_rows else trace.x_label)
    if not in_rows:
        name_axis(ax.yaxis, trace.y_label)


def _series(trace: Trace) -> dict[str, np.ndarray]:
    arrays = {name: scales.finite(values) for name, values in trace.series.items()}
    return {name: values for name, values in arrays.items() if not np.isnan(values).all()}


def _boruta(ax: Axes, trace: Trace, room: float, compact: bool) -> None:
    """Each column's median and middle 90% over the rounds, beside those of the best shadow."""
    names, series, levels = row_labels(trace), _series(trace), [0.05, 0.5, 0.95]
    low, middle, high = np.array([np.nanquantile(series[name], levels) for name in names]).T
    statuses = np.array([trace.status.get(name, "tentative") for name in names])
    entries: list[tuple[str, Artist]] = []
    for status, (colour, marker) in STATUS.items():
        if len(rows := np.flatnonzero(statuses == status)):
            ax.hlines(rows, low[rows], high[rows], color=colour, lw=2, alpha=0.55)
            entries.append((status, ax.plot(middle[rows], rows, marker, color=colour, ms=5.5)[0]))
    if np.isfinite(trace.bar).any():
        least, usual, most = np.nanquantile(scales.finite(trace.bar), levels)
        ax.axvspan(least, most, color=palette.FAINT, alpha=0.22, lw=0, zorder=0)
        entries.append(("best shadow", ax.axvline(usual, color=palette.MUTED, ls="--", lw=1.2)))
    scales.rows_axis(ax, names, room)
    add_legend(ax, entries, ncols=2 if compact else len(entries))


def _stability(ax: Axes, trace: Trace, room: float) -> None:
    series, named = _series(trace), named_paths(trace)
    colours = {name: palette.CLASSES[i % 6] for i, name in enumerate(named)}
    for name, values in series.items():
        chosen = name in named or trace.status.get(name) == "confirmed"
        colour = colours.get(name, palette.ACCENT if chosen else palette.FAINT)
        ax.plot(trace.x, values, color=colour, lw=1.6 if chosen else 0.7, zorder=2 + chosen)
    if trace.bar:
        (bar,) = ax.plot(trace.x, scales.finite(trace.bar), "--", color=palette.INK, lw=1.2)
        add_legend(ax, [("threshold", bar)])
    scales.quiet(ax, "y")
    scales.share_axis(ax.yaxis)
    ax.set_ylim(-0.02, 1.02)
    ax.margins(x=0)
    if trace.x[0] > trace.x[-1]:
        ax.invert_xaxis()

    ends = {name: series[name][~np.isnan(series[name])][-1] for name in named}
    named = sorted(named, key=lambda name: -ends[name])
    heights = _apart([ends[name] for name in named])
    for name, label, height in zip(named, shorten_all(named, room), heights, strict=True):
        ax.annotate(
            label,
            (1, ends[name]),
            (18, height),
            xycoords=ax.get_yaxis_transform(),
            textcoords=("offset points", "data"),
            va="center",
            arrowprops={"arrowstyle": "-", "color": colours[name], "relpos": (0, 0.5)},
            **literal(name),
        )


def _apart(heights: list[float], gap: float = 0.065) -> np.ndarray:
    """Falling heights from 1 to 0, moved until their labels clear each other."""
    drops = gap * np.arange(len(heights))
    return np.maximum(np.minimum.accumulate(heights + drops) - drops, drops[::-1])


def _search(ax: Axes, trace: Trace, room: float) -> None:
    scores = next(iter(_series(trace).values()))
    if labels := row_labels(trace):
        ax.plot(scores, range(len(labels)), "o-", color=palette.ACCENT, ms=5, lw=1.4)
        scales.rows_axis(ax, labels, room)
    else:
        ax.plot(trace.x, scores, "o-", color=palette.ACCENT, ms=3, lw=1.4)
        scales.quiet(ax, "y")
        scales.number_axis(ax.yaxis)
