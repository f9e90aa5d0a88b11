"""Grids of values from 0 to 1: the methods side by side, and association among columns."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from featsift.records import Association, Ranking
from featsift.report import palette
from featsift.report.pictures.lettering import name_ticks
from featsift.report.pictures.scales import finite


def draw_methods(ax: Axes, ranking: Ranking, top: int) -> None:
    """Each method's scaled strength for the first columns, and their rank-sum ratio."""
    values = finite([strengths[:top] for strengths in (*ranking.scaled.values(), ranking.rsr)])
    _heat(ax, values.T, ranking.names[:top], [*ranking.methods, "rank-sum ratio"])
    ax.axvline(len(ranking.methods) - 0.5, color="white", lw=5)


def draw_association(ax: Axes, association: Association) -> None:
    """How closely each pair of columns goes together."""
    _heat(ax, finite(association.matrix), association.names, association.names)


def _heat(ax: Axes, values: np.ndarray, rows: list[str], columns: list[str]) -> None:
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    colours = ListedColormap(palette.HEAT)
    ax.grid(False)
    ax.pcolormesh(*edges, values, cmap=colours, vmin=0, vmax=1, edgecolors="white", lw=0.5)
    for row, column in np.argwhere(~np.isnan(values)):
        value = values[row, column]
        ink = "white" if palette.shade(value) >= palette.FIRST_STRONG else palette.INK
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, size="x-small")
    name_ticks(ax.yaxis, rows)
    name_ticks(ax.xaxis, columns, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.spines[:].set_visible(False)
