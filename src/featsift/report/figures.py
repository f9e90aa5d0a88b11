"""The page's pictures, each in a frame that suits a desk or a phone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes

from featsift.records import Profile, Ranking, Selection, Trace
from featsift.report.pictures import curve, profiles, traces
from featsift.report.pictures.lettering import room_for
from featsift.report.svg import FONT_SIZE, framed, inline_svg, page_settings
from featsift.report.terms import MARK

WIDTHS = {"wide": 880, "narrow": 340}
CARD = 300
ROW = 19
# The room for a name beside a picture, in ems.
NAME_ROOM = {"wide": 22, "narrow": 11, "card": 11.5}


class Card(NamedTuple):
    profile: Profile
    svg: Markup
    key: profiles.Key


@dataclass(frozen=True)
class Figures:
    """SVG for the template. The curves and the trace come once for each of WIDTHS."""

    key: profiles.Key
    curve: dict[str, Markup] = field(default_factory=dict)
    cost: dict[str, Markup] = field(default_factory=dict)
    profiles: list[Card] = field(default_factory=list)
    trace: dict[str, Markup] = field(default_factory=dict)


def draw_figures(result: Selection | Ranking, doubted: set[str]) -> Figures:
    """Every picture that the result has the data for, with the ``doubted`` columns marked."""
    figures, trace = Figures(profiles.shared_key(result)), result.evidence.trace
    with page_settings():
        for size in WIDTHS:
            if isinstance(result, Selection) and curve.has_curve(result):
                ax = _curve(curve.draw_curve, result, size)
                label = "Held-out score against the number of columns"
                figures.curve[size] = inline_svg(ax, f"curve-{size}", label)
            if isinstance(result, Selection) and curve.has_costs(result):
                ax = _curve(curve.draw_costs, result, size)
                figures.cost[size] = inline_svg(ax, f"cost-{size}", "Held-out score against price")
            if trace is not None and traces.has_points(trace):
                ax = _trace(_marked(trace, doubted), size)
                figures.trace[size] = inline_svg(ax, f"trace-{size}", trace.y_label)
        for i, profile in enumerate(profiles.drawable(result)):
            label = f"{result.run.target} against {profile.name}"
            svg = inline_svg(_profile(result, profile), f"profile-{i}", label)
            figures.profiles.append(Card(profile, svg, profiles.own_key(result.run, profile)))
    return figures


def _curve(draw: Callable[..., None], selection: Selection, size: str) -> Axes:
    ax = framed(WIDTHS[size], 300, left=64, top=30 if size == "wide" else 66)
    draw(ax, selection, compact=size == "narrow")
    return ax


def _profile(result: Selection | Ranking, profile: Profile) -> Axes:
    room = NAME_ROOM["card"]
    if profiles.in_rows(result.run, profile):
        height = max(190, 15 * len(profile.labels) + 34)
        ax = framed(CARD, height, left=_margin(profile.labels, room), right=44, bottom=26)
    else:
        ax = framed(CARD, 190, left=48, right=16, bottom=26)
    profiles.draw_profile(ax, result, profile, room)
    return ax


def _marked(trace: Trace, doubted: set[str]) -> Trace:
    def mark(name: str) -> str:
        return name + MARK * (name in doubted)

    return replace(
        trace,
        series={mark(name): values for name, values in trace.series.items()},
        status={mark(name): status for name, status in trace.status.items()},
        steps=[step + MARK * (step[2:] in doubted) for step in trace.steps],
    )


def _trace(trace: Trace, size: str) -> Axes:
    width, room = WIDTHS[size], NAME_ROOM[size]
    if labels := traces.row_labels(trace):
        top = 8 if trace.kind == "search" else 30 if size == "wide" else 48
        height = top + 44 + ROW * max(len(labels), 4)
        ax = framed(width, height, left=_margin(labels, room), right=20, top=top)
    elif trace.kind == "stability":
        ax = framed(width, 340, right=_margin(traces.named_paths(trace), room) + 10, top=30)
    else:
        ax = framed(width, 300, left=64)
    traces.draw_trace(ax, trace, room, compact=size == "narrow")
    return ax


def _margin(labels: list[str], room: float) -> float:
    return FONT_SIZE * room_for(labels, room) + 14
