"""Named values in their intervals, against a line at 0."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from featsift.report import palette
from featsift.report.pictures import scales
from featsift.report.pictures.lettering import ROOM


def draw_intervals(
    ax: Axes, names: Sequence[str], intervals: Sequence[Any], colours: Sequence[str]
) -> None:
    """A row for each (low, value, high). The dot is hollow if the interval takes in 0."""
    low, value, high = scales.finite(intervals).T
    rows, is_sure = np.arange(len(names)), (low > 0) | (high < 0)
    ax.axvline(0, color=palette.MUTED, lw=1)
    ax.hlines(rows, low, high, colors=colours, lw=2)
    faces = np.where(is_sure, colours, palette.PAPER)
    ax.scatter(value, rows, 36, faces, edgecolors=colours, linewidths=1.5, zorder=3)
    scales.rows_axis(ax, names, ROOM)
    scales.number_axis(ax.xaxis, 6)
