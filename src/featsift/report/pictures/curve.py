"""The held-out score against the number of columns, or their price."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from featsift.records import Selection
from featsift.report import palette
from featsift.report.judgement import lacks_signal
from featsift.report.pictures.lettering import add_legend, name_axis
from featsift.report.pictures.scales import finite, number_axis, quiet
from featsift.report.worth import kept_units


def has_curve(selection: Selection) -> bool:
    """Whether there is a point to draw."""
    return selection.curve is not None and bool(np.isfinite(selection.curve.scores).any())


def has_costs(selection: Selection) -> bool:
    """Whether the points have prices."""
    return has_curve(selection) and selection.curve is not None and bool(selection.curve.costs)


def draw_curve(ax: Axes, selection: Selection, compact: bool = False) -> None:
    """The score by size, with the chosen size and the scores to compare it with."""
    assert selection.curve is not None
    # Sizes count a family once.
    sizes, chosen = selection.curve.sizes, len(kept_units(selection))
    entries = _scores(ax, selection, np.array(sizes))
    if chosen:
        entries.append((f"{chosen:,} kept", ax.axvline(chosen, color=palette.CONTRAST, lw=1.5)))
    logarithmic = min(sizes) > 0 and max(sizes) > 15 * min(sizes)
    if logarithmic:
        ax.set_xscale("log")
    ax.minorticks_off()
    ticks = _spaced([chosen, sizes[-1], *sizes], logarithmic, 0.15 if compact else 0.06)
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    what = "columns and families" if any(c.family for c in selection.columns) else "columns"
    name_axis(ax.xaxis, f"number of {what}" + (" (log scale)" if logarithmic else ""))
    add_legend(ax, entries, ncols=2 if compact else len(entries))


def draw_costs(ax: Axes, selection: Selection, compact: bool = False) -> None:
    """The score by price, with the list's own price and the budget."""
    assert selection.curve is not None
    entries = _scores(ax, selection, finite(selection.curve.costs))
    if selection.kept and selection.cost is not None:
        entries.append(("kept", ax.axvline(selection.cost, color=palette.CONTRAST, lw=1.5)))
    if (budget := selection.run.options.get("budget")) is not None:
        entries.append(("budget", ax.axvline(budget, color=palette.INK, ls="-.", lw=1)))
    number_axis(ax.xaxis, 4 if compact else 8)
    name_axis(ax.xaxis, "price of the list")
    add_legend(ax, entries, ncols=2 if compact else len(entries))


def _scores(ax: Axes, selection: Selection, places: np.ndarray) -> list[tuple[str, Artist]]:
    """Draw the curve's points at these places, in their band, and return the legend so far."""
    curve, estimate, order = selection.curve, selection.estimate, np.argsort(places, kind="stable")
    assert curve is not None
    x, (low, scores, high) = places[order], finite([curve.low, curve.scores, curve.high])[:, order]
    band = ax.fill_between(x, low, high, color=palette.ACCENT, alpha=0.14, lw=0)
    (line,) = ax.plot(x, scores, "o-", color=palette.ACCENT, ms=4, lw=1.8)
    entries: list[tuple[str, Artist]] = [("held-out score", line), ("95% interval", band)]
    if np.isfinite(estimate.all_features):
        level = ax.axhline(estimate.all_features, color=palette.MUTED, ls=(0, (4, 3)), lw=1.2)
        entries.append(("all columns", level))
    # Far below a good curve, this line would only flatten the part that matters.
    is_near = lacks_signal(selection) or (low <= estimate.no_features).any()
    if np.isfinite(estimate.no_features) and is_near:
        level = ax.axhline(estimate.no_features, color=palette.INK, ls=":", lw=1.4)
        entries.append(("no columns", level))
    quiet(ax, "y")
    number_axis(ax.yaxis, 6)
    name_axis(ax.yaxis, estimate.label, 16)
    return entries


def _spaced(wanted: list[int], logarithmic: bool, gap: float) -> list[int]:
    """The sizes that keep ``gap`` of the axis between them. Earlier ones have priority."""
    sizes = [size for size in wanted if size > 0] or [0]
    places = np.log(sizes) if logarithmic else np.array(sizes, float)
    taken: dict[int, float] = {}
    for size, place in zip(sizes, places, strict=True):
        if all(abs(place - other) > gap * np.ptp(places) for other in taken.values()):
            taken[size] = place
    return sorted(taken)
