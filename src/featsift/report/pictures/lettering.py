"""Users' text in a picture: never markup, never wider than its room, in a font that has it."""

import functools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Patch

ROOM = 20.0
CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC"),
    *("Hiragino Sans GB", "Microsoft YaHei", "SimHei", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Arial Unicode MS", "Droid Sans Fallback", "Yu Gothic", "Malgun Gothic"),
)


def literal(*texts: str) -> dict[str, Any]:
    """The text properties under which these texts show as typed."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if any(_is_wide(letter) for text in texts for letter in text):
        properties["fontfamily"] = [*matplotlib.rcParams["font.family"], *_cjk_font()]
    return properties


def shorten(text: str, room: float = ROOM, front: float = 0.6) -> str:
    """One line of at most ``room`` ems, of which the share ``front`` is the text's start.

    The middle goes, since names often differ at the end.
    """
    text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    widths = [_width(letter) for letter in text]
    if sum(widths) <= room:
        return text
    head = sum(used <= front * (room - 1) for used in accumulate(widths))
    tail = sum(used <= (1 - front) * (room - 1) for used in accumulate(reversed(widths)))
    return f"{text[:head]}…{text[len(text) - tail :]}"


def shorten_all(texts: Sequence[str], room: float = ROOM) -> list[str]:
    """`shorten` for texts that are shown together, so that different ones stay different."""
    labels = {text: shorten(text, room) for text in texts}
    for group in _alike(labels):
        # Resume at the word where they part, since what differs is what the reader needs.
        shared = os.path.commonprefix(group)  # noqa: RUF071, these are no paths
        start = len(re.sub(r"[^\W_]{0,4}$", "", shared))
        head = shorten(shared[:start], 0.5 * room).partition("…")[0]
        left = room - 1 - sum(map(_width, head))
        gap = "…" * (len(head) < start)
        labels |= {text: head + gap + shorten(text[start:], left, 1) for text in group}
    for i, text in enumerate(chain(*_alike(labels)), 1):
        labels[text] = f"{shorten(labels[text], room - 2.6)} #{i}"
    return [labels[text] for text in texts]


def _alike(labels: dict[str, str]) -> list[list[str]]:
    """The groups of texts that share a label."""
    groups = defaultdict(list)
    for text, label in labels.items():
        groups[label].append(text)
    return [group for group in groups.values() if len(group) > 1]


def room_for(texts: Sequence[str], room: float) -> float:
    """The width in ems of the widest text, once shortened."""
    return max((sum(map(_width, label)) for label in shorten_all(texts, room)), default=0.0)


def name_axis(axis: Axis, text: str, room: float = 2 * ROOM) -> None:
    """Label an axis."""
    axis.set_label_text(shorten(text, room), **literal(text))


def name_ticks(axis: Axis, texts: Sequence[str], room: float = ROOM, **style: Any) -> None:
    """Label the positions 0, 1, 2, ... of an axis."""
    axis.set_ticks(range(len(texts)), shorten_all(texts, room), **literal(*texts), **style)
    axis.set_tick_params(length=0)


def add_legend(ax: Axes, entries: Sequence[tuple[str, Any]], **placing: Any) -> None:
    """Add a legend of labels with their artists or colours, by default in a row above the axes."""
    above = {"loc": "lower right", "bbox_to_anchor": (1, 1.01), "ncols": len(entries)}
    spacing = {"borderaxespad": 0, "borderpad": 0.2, "handlelength": 1.5, "handletextpad": 0.5}
    # The labels go in afterwards, because a legend may drop one that starts with an underscore.
    legend = ax.legend(
        [Patch(color=mark) if isinstance(mark, str) else mark for _, mark in entries],
        ["-"] * len(entries),
        **{"frameon": False, "columnspacing": 1.2, **spacing, **above, **placing},
    )
    labels = shorten_all([label for label, _ in entries])
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **literal(label))


@functools.cache
def _cjk_font() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in CJK_FONTS if name in installed][:1]


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"


def _width(letter: str) -> float:
    """A letter's width in ems, on the generous side, since the reader's font is not known."""
    if _is_wide(letter) or letter in "mwMW@%…":
        return 1.0
    if letter in "fijlrtI .,:;|!'()[]/-":
        return 0.38
    return 0.84 if letter in "<>=+#&~^" else 0.75 if letter.isupper() else 0.64
