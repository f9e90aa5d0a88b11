"""From a drawing to SVG that can sit inside an HTML page."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from featsift.report import palette

FONT_SIZE = 12
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "featsift",
    "text.parse_math": False,
    "font.size": FONT_SIZE,
    "text.color": palette.INK,
    "axes.labelcolor": palette.MUTED,
    "axes.edgecolor": palette.FAINT,
    "xtick.labelcolor": palette.MUTED,
    "ytick.labelcolor": palette.MUTED,
}
_settings_lock = threading.Lock()


def framed(
    width: float,
    height: float,
    left: float = 58,
    right: float = 14,
    top: float = 8,
    bottom: float = 44,
) -> Axes:
    """Axes in a picture of this size, in CSS pixels. Fixed margins spare a layout pass."""
    figure = Figure((width / 72, height / 72), dpi=72, frameon=False)
    inner = (width - left - right) / width, (height - top - bottom) / height
    return figure.add_axes((left / width, bottom / height, *inner))


@contextmanager
def page_settings() -> Iterator[None]:
    """Draw with matplotlib's defaults whatever the caller's style is, and then restore that."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _settings_lock, matplotlib.rc_context(defaults | _SETTINGS), warnings.catch_warnings():
        # The browser draws the text, with fonts that matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def inline_svg(ax: Any, name: str, label: str) -> Markup:
    """Call under `page_settings`. ``name`` keeps ids apart; ``label`` is for screen readers."""
    document = io.StringIO()
    FigureCanvasSVG(ax.figure).print_svg(document)
    # What comes before the figure includes a style sheet, which would apply to the whole page.
    body = document.getvalue().partition('<g id="figure_1">')[2]
    body = re.sub(r"<[^>]+>", lambda tag: _local(tag[0], name), body)
    opening = Markup('<svg viewBox="0 0 {:g} {:g}" role="img" aria-label="{}"><g>')
    return opening.format(*ax.figure.bbox.size, label) + Markup(re.sub(r">\n\s*<", "><", body))


def _local(tag: str, name: str) -> str:
    """A tag whose ids belong to one picture, and whose font and colours are the page's."""
    tag = re.sub(r"(?<=: )#[0-9a-f]{6}", lambda colour: palette.themed(colour[0]), tag)
    tag = re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tag)
    return re.sub(r"font-family: [^;\"]*;? ?", "", tag)
