"""The pair plot: a few columns against each other, coloured by the target."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.report import palette
from featsift.report.pictures import scales
from featsift.report.pictures.lettering import add_legend, literal, name_axis, name_ticks, shorten
from featsift.tasks import Task
from featsift.tasks.survival import Survival

MOST_LEVELS = 8


def draw_pairs(axes: np.ndarray, data: Dataset) -> None:
    """Scatter plots below the diagonal, and each column's histogram by target group on it."""
    groups, key = _groups(data.target)
    colours = np.array([colour for _, colour in key])
    values = data.matrix()
    values[:, data.category] = np.minimum(values[:, data.category], MOST_LEVELS - 1)
    jitter = data.rng("jitter").uniform(-0.3, 0.3, values.shape)
    spread = values + jitter * data.category + 0.4 * jitter * (data.kinds == Kind.BOOLEAN)
    last = data.n_columns - 1
    for (row, column), ax in np.ndenumerate(axes):
        if column > row:
            ax.set_axis_off()
            continue
        if column == row:
            _histogram(ax, values[:, column], groups, colours, data.category[column])
        else:
            ax.scatter(spread[:, column], spread[:, row], 7, colours[groups], alpha=0.6, lw=0)
            ax.set_ylim(_scale(ax.yaxis, data, row, values[:, row], labelled=column == 0))
        ax.set_xlim(_scale(ax.xaxis, data, column, values[:, column], labelled=row == last))
        ax.spines[["top", "right"]].set_visible(False)

    corner, name = axes[0, last], data.target.name
    add_legend(corner, key, loc="upper right", bbox_to_anchor=(1, 1), ncols=1, title=" ")
    corner.get_legend().get_title().set(text=shorten(name), **literal(name))


def _groups(target: Task) -> tuple[np.ndarray, list[tuple[str, str]]]:
    """Each row's group, and a label and colour for each group: classes, or a number's quarters."""
    if isinstance(target, Survival):
        middle = np.median(target.values[target.events])
        labels = ["no event seen", f"event by {middle:,.6g}", "event later"]
        colours = [palette.FAINT, palette.CONTRAST, palette.ACCENT]
        groups = np.where(target.events, 1 + (target.values > middle), 0)
        return groups, list(zip(labels, colours, strict=True))
    if target.classes is not None:
        key = palette.class_key(target.class_names)
        return np.minimum(target.response, len(key) - 1), key
    cuts = np.unique(np.quantile(target.labels, [0.25, 0.5, 0.75]))
    labels = [f"up to {cut:,.6g}" for cut in cuts] + [f"over {cuts[-1]:,.6g}"]
    shades = colormaps["viridis"](np.linspace(0, 0.9, len(labels)), bytes=True)
    colours = ["#" + shade[:3].tobytes().hex() for shade in shades]
    return np.searchsorted(cuts, target.labels), list(zip(labels, colours, strict=True))


def _histogram(
    ax: Axes, values: np.ndarray, groups: np.ndarray, colours: np.ndarray, is_category: bool
) -> None:
    known = ~np.isnan(values)
    levels = np.arange(MOST_LEVELS + 1) - 0.5
    edges = levels if is_category else np.histogram_bin_edges(values[known], 20)
    for group, colour in enumerate(colours):
        counts, _ = np.histogram(values[known & (groups == group)], edges)
        ax.stairs(counts, edges, color=colour, lw=1.4)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def _scale(
    axis: Axis, data: Dataset, column: int, values: np.ndarray, labelled: bool
) -> tuple[float, float]:
    """Put a column's ticks on an axis, and return the limits that every panel gives it."""
    known = values[~np.isnan(values)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
    if data.category[column]:
        levels = data.levels(column)
        if len(levels) > MOST_LEVELS:
            levels = [*levels[: MOST_LEVELS - 1], "(other)"]
        name_ticks(axis, levels, 10, rotation=90 if axis is axis.axes.xaxis else 0)
        limits = (-0.6, len(levels) - 0.4)
    else:
        ticks = scales.value_ticks(known, data.kinds[column] == Kind.DATE)
        axis.set_ticks(list(ticks), list(ticks.values()))
        margin = (0.2 if data.kinds[column] == Kind.BOOLEAN else 0.05) * (high - low or 1.0)
        limits = (low - margin, high + margin)
    axis.set_tick_params(label1On=labelled, labelsize="small")
    if labelled:
        name_axis(axis, data.names[column], 14)
    return limits
