"""The held-out score against the number of columns."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from featsift.records import Selection
from featsift.report import palette
from featsift.report.pictures.lettering import add_legend, name_axis
from featsift.report.pictures.scales import finite, number_axis, quiet


def has_curve(selection: Selection) -> bool:
    """Whether there is a point to draw."""
    return selection.curve is not None and bool(np.isfinite(selection.curve.scores).any())


def draw_curve(ax: Axes, selection: Selection, compact: bool = False) -> None:
    """The curve in its band, with the chosen size and the scores to compare it with."""
    curve, estimate, chosen = selection.curve, selection.estimate, len(selection.kept)
    assert curve is not None
    sizes, low = curve.sizes, finite(curve.low)
    band = ax.fill_between(sizes, low, finite(curve.high), color=palette.ACCENT, alpha=0.14, lw=0)
    (line,) = ax.plot(sizes, finite(curve.scores), "o-", color=palette.ACCENT, ms=4, lw=1.8)
    entries: list[tuple[str, Artist]] = [("held-out score", line), ("95% band", band)]
    if np.isfinite(estimate.all_features):
        level = ax.axhline(estimate.all_features, color=palette.MUTED, ls=(0, (4, 3)), lw=1.2)
        entries.append(("all columns", level))
    # Far below a good curve, this line would only flatten the part that matters.
    if np.isfinite(estimate.no_features) and (not chosen or (low <= estimate.no_features).any()):
        level = ax.axhline(estimate.no_features, color=palette.INK, ls=":", lw=1.4)
        entries.append(("no columns", level))
    if chosen:
        entries.append((f"{chosen:,} kept", ax.axvline(chosen, color=palette.CONTRAST, lw=1.5)))

    quiet(ax, "y")
    logarithmic = min(sizes) > 0 and max(sizes) > 15 * min(sizes)
    if logarithmic:
        ax.set_xscale("log")
    ax.minorticks_off()
    ticks = _spaced([chosen, sizes[-1], *sizes], logarithmic, 0.15 if compact else 0.06)
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    number_axis(ax.yaxis, 6)
    name_axis(ax.xaxis, "number of columns" + (" (log scale)" if logarithmic else ""))
    name_axis(ax.yaxis, estimate.label, 16)
    add_legend(ax, entries, ncols=2 if compact else len(entries))


def _spaced(wanted: list[int], logarithmic: bool, gap: float) -> list[int]:
    """The sizes that keep ``gap`` of the axis between them. Earlier ones have priority."""
    sizes = [size for size in wanted if size > 0] or [0]
    places = np.log(sizes) if logarithmic else np.array(sizes, float)
    taken: dict[int, float] = {}
    for size, place in zip(sizes, places, strict=True):
        if all(abs(place - other) > gap * np.ptp(places) for other in taken.values()):
            taken[size] = place
    return sorted(taken)
