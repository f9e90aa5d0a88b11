"""One column against the target, drawn to suit the two kinds."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from featsift.records import Profile, Ranking, Run, Selection
from featsift.report import palette
from featsift.report.pictures import scales
from featsift.report.pictures.lettering import ROOM
from featsift.report.pictures.survival import curves_key, draw_curves

Key = list[tuple[str, str]]


def drawable(result: Selection | Ranking) -> list[Profile]:
    """The profiles that have a step to draw."""
    return [profile for profile in result.evidence.profiles if np.isfinite(profile.summary).any()]


def in_rows(run: Run, profile: Profile) -> bool:
    """Whether the picture has a row for each of the column's levels."""
    return profile.positions is None and run.task != "survival"


def shared_key(result: Selection | Ranking) -> Key:
    """What the colours mean in all of a result's profiles: its classes, or its targets."""
    run = result.run
    if run.task != "several" or not drawable(result):
        return palette.class_key(run.classes) if len(run.classes) > 2 else []
    ranges = zip(run.targets, *_ranges_of_targets(result), palette.CLASSES, strict=False)
    return [(f"{name}, {low:.4g} to {high:.4g}", colour) for name, low, high, colour in ranges]


def own_key(run: Run, profile: Profile) -> Key:
    """What the colours mean in this profile alone."""
    return curves_key(profile) if run.task == "survival" else []


def draw_profile(
    ax: Axes, result: Selection | Ranking, profile: Profile, room: float = ROOM
) -> None:
    """The target's summary, along a column's values or in a row for each of its levels."""
    run, summary = result.run, scales.finite(profile.summary)
    if run.task == "survival":
        draw_curves(ax, profile, result.evidence.times)
        return
    if run.task == "several":
        low, high = _ranges_of_targets(result)
        summary = (summary - low) / np.where(high > low, high - low, 1)
    by_level = in_rows(run, profile)
    if by_level:
        _levels(ax, profile, summary, run, room)
    else:
        _ranges(ax, profile, summary, run)

    axis: Axis = ax.xaxis if by_level else ax.yaxis
    if run.task == "several":
        axis.set_ticks([0, 1], ["low", "high"])
    else:
        (scales.share_axis if run.classes else scales.number_axis)(axis, 3 if by_level else 5)
    (ax.set_xlim if by_level else ax.set_ylim)(*_target_range(result))
    if len(run.classes) == 2:
        overall = np.nansum(summary[:, 1] * profile.counts) / max(sum(profile.counts), 1)
        rule = ax.axvline if by_level else ax.axhline
        rule(overall, color=palette.MUTED, ls=(0, (4, 3)), lw=1)


def _all_steps(result: Selection | Ranking) -> np.ndarray:
    return scales.finite([step for profile in drawable(result) for step in profile.summary])


def _ranges_of_targets(result: Selection | Ranking) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest mean of each of several targets."""
    steps = _all_steps(result)
    return np.fmin.reduce(steps), np.fmax.reduce(steps)


def _target_range(result: Selection | Ranking) -> tuple[float, float]:
    """One scale for all of a result's profiles, so that a weak column looks weak."""
    run, steps = result.run, _all_steps(result)
    if run.task == "several":
        return -0.05, 1.05
    if len(run.classes) > 2:
        return 0.0, 1.0
    if run.classes or run.task == "count":
        return 0.0, 1.06 * np.nanmax(steps[:, -1], initial=0) or 1.0
    low, high = np.nanmin(steps), np.nanmax(steps)
    margin = 0.05 * (high - low or abs(high) or 1.0)
    return low - margin, high + margin


def _lines(summary: np.ndarray, run: Run) -> list[tuple[np.ndarray, str]]:
    """What to draw as points, with its colour: each target, or a median, a share or a rate."""
    if run.task == "several":
        return list(zip(summary.T, palette.CLASSES, strict=False))
    return [(summary[:, 1 if run.task == "regression" else -1], palette.ACCENT)]


def _levels(ax: Axes, profile: Profile, summary: np.ndarray, run: Run, room: float) -> None:
    rows = np.arange(len(summary))
    if run.classes or run.task == "count":
        _bars(ax.fill_betweenx, rows, summary, run.classes, min(0.7, 0.16 * len(rows)))
    else:
        if run.task == "regression":
            ax.hlines(rows, summary[:, 0], summary[:, 2], color=palette.HEAT[3], lw=7)
        for values, colour in _lines(summary, run):
            ax.plot(values, rows, "o", color=colour, ms=5)
    scales.rows_axis(ax, profile.labels, room)
    beside = ax.get_yaxis_transform()
    for row, count in enumerate(profile.counts):
        rounded = scales.short_number(count, 1 if count < 10_000 else 10 ** (len(str(count)) - 2))
        ax.text(
            1.03, row, rounded, transform=beside, va="center", size="small", color=palette.MUTED
        )


def _ranges(ax: Axes, profile: Profile, summary: np.ndarray, run: Run) -> None:
    positions = scales.finite(profile.positions or [])
    known = ~np.isnan(positions)
    x, steps = positions[known], summary[known]
    low, high = (x.min(), x.max()) if len(x) else (0.0, 0.0)
    span = high - low or abs(high) or 1.0
    ticks = scales.value_ticks(x, profile.kind == "date", 5 if known.all() else 4)
    if len(x) < 2:
        _lone_steps(ax, x, steps, run, span / 12)
    elif len(run.classes) > 2:
        shares, colours = _stacks(steps, run.classes)
        ax.stackplot(x, shares.T, colors=colours, lw=0)
    else:
        if run.task == "regression":
            ax.fill_between(x, steps[:, 0], steps[:, 2], color=palette.ACCENT, alpha=0.18, lw=0)
        for values, colour in _lines(steps, run):
            ax.plot(x, values, "o-", color=colour, ms=4, lw=1.6, clip_on=False)
    if not known.all():
        aside = high + 0.3 * span
        _lone_steps(ax, np.array([aside]), summary[~known][:1], run, span / 12)
        ticks[aside], high = "missing", aside + 0.07 * span
    scales.quiet(ax, "y")
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_xlim(low - 0.06 * span, high + 0.06 * span)


def _lone_steps(ax: Axes, x: np.ndarray, steps: np.ndarray, run: Run, width: float) -> None:
    """Steps that no line runs through."""
    if len(run.classes) > 2:
        _bars(ax.fill_between, x, steps, run.classes, width)
        return
    if run.task == "regression":
        ax.vlines(x, steps[:, 0], steps[:, 2], color=palette.HEAT[3], lw=7)
    for values, colour in _lines(steps, run):
        ax.plot(x, values, "o", color=colour, ms=5, clip_on=False)


def _stacks(summary: np.ndarray, classes: list[str]) -> tuple[np.ndarray, list[str]]:
    """The heights to stack and their colours. A rate, or the second of two classes, is alone."""
    if len(classes) <= 2:
        return np.nan_to_num(summary[:, -1:]), [palette.HEAT[6]]
    colours = [colour for _, colour in palette.class_key(classes)]
    return np.add.reduceat(np.nan_to_num(summary), np.arange(len(colours)), axis=1), colours


def _bars(
    fill: Callable, places: np.ndarray, summary: np.ndarray, classes: list[str], width: float
) -> None:
    """Stacked bars as one artist a class, which draws far faster than one a bar."""
    shares, colours = _stacks(summary, classes)
    edges = (places[:, np.newaxis] + [-width / 2, width / 2, np.nan]).ravel()
    ends = shares.cumsum(axis=1).repeat(3, axis=0).T
    for end, share, colour in zip(ends, shares.repeat(3, axis=0).T, colours, strict=True):
        fill(edges, end - share, end, color=colour, lw=0)
