"""Kaplan-Meier curves, one for each range or level of a column."""

import numpy as np
from matplotlib.axes import Axes

from featsift.records import Profile
from featsift.report import palette
from featsift.report.pictures import scales

MOST_CURVES = 6


def curves_key(profile: Profile) -> list[tuple[str, str]]:
    """A label and a colour for each curve."""
    return [
        (f"{profile.labels[step]} ({profile.counts[step]:,} rows)", colour)
        for step, colour in _curves(profile)
    ]


def draw_curves(ax: Axes, profile: Profile, times: list[float]) -> None:
    """The share still without the event, from time 0."""
    for step, colour in _curves(profile):
        shares = scales.finite([1.0, *profile.summary[step]])
        ax.step([0.0, *times], shares, where="post", color=colour, lw=1.6)
    scales.quiet(ax, "y")
    scales.share_axis(ax.yaxis, 5)
    scales.number_axis(ax.xaxis, 4)
    ax.set_ylim(-0.04, 1.02)
    ax.margins(x=0)


def _curves(profile: Profile) -> list[tuple[int, str]]:
    """The steps that have the most rows, in their own order, each with its colour."""
    largest = np.argsort(np.negative(profile.counts), kind="stable")[:MOST_CURVES]
    return list(zip(sorted(largest.tolist()), palette.CLASSES, strict=False))
