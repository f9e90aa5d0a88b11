"""One column against the target, drawn to suit the two kinds."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from featsift.records import Profile, Ranking, Selection
from featsift.report import palette
from featsift.report.pictures import scales
from featsift.report.pictures.lettering import ROOM

Direction = Literal["horizontal", "vertical"]


def drawable(result: Selection | Ranking) -> list[Profile]:
    """The profiles that have a step to draw."""
    return [profile for profile in result.evidence.profiles if np.isfinite(profile.summary).any()]


def draw_profile(
    ax: Axes, result: Selection | Ranking, profile: Profile, room: float = ROOM
) -> None:
    """Quartiles or class shares, along a column's values or in a row for each of its levels."""
    classes, summary = result.run.classes, scales.finite(profile.summary)
    by_level = profile.positions is None
    if by_level:
        _levels(ax, profile, summary, classes, room)
    else:
        _ranges(ax, profile, summary, classes)

    axis: Axis = ax.xaxis if by_level else ax.yaxis
    (scales.share_axis if classes else scales.number_axis)(axis, 3 if by_level else 5)
    (ax.set_xlim if by_level else ax.set_ylim)(*_target_range(result))
    if len(classes) == 2:
        overall = np.nansum(summary[:, 1] * profile.counts) / max(sum(profile.counts), 1)
        rule = ax.axvline if by_level else ax.axhline
        rule(overall, color=palette.MUTED, ls=(0, (4, 3)), lw=1)


def _target_range(result: Selection | Ranking) -> tuple[float, float]:
    """One scale for all of a result's profiles, so that a weak column looks weak."""
    n_classes = len(result.run.classes)
    if n_classes > 2:
        return 0.0, 1.0
    steps = scales.finite([step for profile in drawable(result) for step in profile.summary])
    if n_classes:
        return 0.0, 1.06 * np.nanmax(steps[:, -1], initial=0) or 1.0
    low, high = np.nanmin(steps), np.nanmax(steps)
    margin = 0.05 * (high - low or abs(high) or 1.0)
    return low - margin, high + margin


def _levels(
    ax: Axes, profile: Profile, summary: np.ndarray, classes: list[str], room: float
) -> None:
    rows = np.arange(len(summary))
    if classes:
        _bars(ax, rows, summary, classes, min(0.7, 0.16 * len(rows)), "horizontal")
    else:
        ax.hlines(rows, summary[:, 0], summary[:, 2], color=palette.HEAT[3], lw=7)
        ax.plot(summary[:, 1], rows, "o", color=palette.ACCENT, ms=5)
    scales.rows_axis(ax, profile.labels, room)
    beside = ax.get_yaxis_transform()
    for row, count in enumerate(profile.counts):
        rounded = scales.short_number(count, 1 if count < 10_000 else 10 ** (len(str(count)) - 2))
        ax.text(
            1.03, row, rounded, transform=beside, va="center", size="small", color=palette.MUTED
        )


def _ranges(ax: Axes, profile: Profile, summary: np.ndarray, classes: list[str]) -> None:
    positions = scales.finite(profile.positions or [])
    known = ~np.isnan(positions)
    x, steps = positions[known], summary[known]
    low, high = (x.min(), x.max()) if len(x) else (0.0, 0.0)
    span = high - low or abs(high) or 1.0
    ticks = scales.value_ticks(x, profile.kind == "date", 5 if known.all() else 4)
    if len(x) < 2:
        _lone_steps(ax, x, steps, classes, span / 12)
    elif len(classes) > 2:
        shares, colours = _stacks(steps, classes)
        ax.stackplot(x, shares.T, colors=colours, lw=0)
    else:
        if not classes:
            ax.fill_between(x, steps[:, 0], steps[:, 2], color=palette.ACCENT, alpha=0.18, lw=0)
        # Column 1 is the median of a number, and the share of the second of two classes.
        ax.plot(x, steps[:, 1], "o-", color=palette.ACCENT, ms=4, lw=1.6, clip_on=False)
    if not known.all():
        aside = high + 0.3 * span
        _lone_steps(ax, np.array([aside]), summary[~known][:1], classes, span / 12)
        ticks[aside], high = "missing", aside + 0.07 * span
    scales.quiet(ax, "y")
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_xlim(low - 0.06 * span, high + 0.06 * span)


def _lone_steps(
    ax: Axes, x: np.ndarray, steps: np.ndarray, classes: list[str], width: float
) -> None:
    """Steps that no line runs through."""
    if len(classes) > 2:
        _bars(ax, x, steps, classes, width, "vertical")
        return
    if not classes:
        ax.vlines(x, steps[:, 0], steps[:, 2], color=palette.HEAT[3], lw=7)
    ax.plot(x, steps[:, 1], "o", color=palette.ACCENT, ms=5, clip_on=False)


def _stacks(summary: np.ndarray, classes: list[str]) -> tuple[np.ndarray, list[str]]:
    """The shares to stack and their colours. Of two classes, the second says it all."""
    if len(classes) == 2:
        return np.nan_to_num(summary[:, 1:]), [palette.HEAT[6]]
    colours = [colour for _, colour in palette.class_key(classes)]
    return np.add.reduceat(np.nan_to_num(summary), np.arange(len(colours)), axis=1), colours


def _bars(
    ax: Axes,
    places: np.ndarray,
    summary: np.ndarray,
    classes: list[str],
    width: float,
    direction: Direction,
) -> None:
    """Stacked bars as one artist a class, which draws far faster than one a bar."""
    shares, colours = _stacks(summary, classes)
    edges = (places[:, np.newaxis] + [-width / 2, width / 2, np.nan]).ravel()
    ends = shares.cumsum(axis=1).repeat(3, axis=0).T
    fill = ax.fill_betweenx if direction == "horizontal" else ax.fill_between
    for end, share, colour in zip(ends, shares.repeat(3, axis=0).T, colours, strict=True):
        fill(edges, end - share, end, color=colour, lw=0)
