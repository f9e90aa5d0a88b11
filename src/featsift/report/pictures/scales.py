"""Axes that stay out of the way: a light grid and few, short tick labels."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from featsift.report import palette
from featsift.report.pictures.lettering import name_ticks

DAY = 86_400
STEPS = [1, 2, 5, 10]


def finite(values: Sequence[float] | Sequence[Sequence[float]]) -> np.ndarray:
    """An array with NaN, which matplotlib skips, for whatever is not finite."""
    array = np.array(values, float)
    return np.where(np.isfinite(array), array, np.nan)


def quiet(ax: Axes, grid: Literal["x", "y"]) -> None:
    """Keep one spine, and rule the axis that values are read from."""
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(length=0, pad=5)
    ax.grid(False)
    ax.grid(True, axis=grid, color=palette.RULE, linewidth=0.8)
    ax.set_axisbelow(True)


def rows_axis(ax: Axes, labels: Sequence[str], room: float) -> None:
    """One row for each label, from the top."""
    quiet(ax, "x")
    name_ticks(ax.yaxis, labels, room)
    ax.set_ylim(len(labels) - 0.4, -0.6)


def number_axis(axis: Axis, most: int = 5, integer: bool = False) -> None:
    """At most ``most`` steps between round numbers."""
    axis.set_major_locator(MaxNLocator(most, steps=STEPS, integer=integer))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value, axis)))


def share_axis(axis: Axis, most: int = 5) -> None:
    """Shares from 0 to 1, as percentages."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))


def value_ticks(values: np.ndarray, is_date: bool, most: int = 4) -> dict[float, str]:
    """Labelled positions within the range of some finite values. Dates count seconds from 1970."""
    if not len(values):
        return {}
    low, high = values.min(), values.max()
    if is_date:
        unit: Literal["s", "D"] = "D" if high - low > 3 * DAY else "s"
        places = np.linspace(low, high, 7)[[1, 5]].tolist()
        stamps = {x: np.datetime64(round(x), "s").astype(f"M8[{unit}]") for x in places}
        return {x: str(stamp).replace("T", " ")[:16] for x, stamp in stamps.items()}
    if low == high:
        return {low: short_number(low, abs(low) / 1000 or 1)}
    locator = MaxNLocator(most, steps=STEPS, integer=not (values % 1).any())
    ticks = np.asarray(locator.tick_values(low, high))
    step = ticks[1] - ticks[0]
    inside = ticks[(ticks >= low - step / 20) & (ticks <= high + step / 20)]
    return {x: short_number(x, step, max(-low, high)) for x in inside.tolist()}


def short_number(value: float, step: float, largest: float = 0.0) -> str:
    """A tick's label, with the digits that tell it from a neighbour ``step`` away."""
    largest = max(largest, abs(value))
    if abs(value) < step / 1e6:
        return "0"
    if not 1e-3 <= largest < 1e15:
        return f"{value:.3g}".replace("e-0", "e-").replace("-", "−")
    units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")] if largest >= 1e4 else []
    fitting = (pair for pair in units if pair[0] <= largest and step >= pair[0] / 100)
    unit, suffix = next(fitting, (1.0, ""))
    decimals = max(0, -math.floor(math.log10(step / unit) + 1e-6))
    return f"{value / unit:.{decimals}f}{suffix}".replace("-", "−")


def _tick(value: float, axis: Axis) -> str:
    ticks = np.asarray(axis.get_majorticklocs())
    step = abs(ticks[1] - ticks[0]) if len(ticks) > 1 else 1.0
    return short_number(value, step, np.abs(axis.get_view_interval()).max())
