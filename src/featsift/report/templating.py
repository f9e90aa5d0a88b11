"""The Jinja environment, in which everything a template prints is escaped."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

from featsift.records.selection import format_score
from featsift.report import palette

if TYPE_CHECKING:
    from jinja2 import Template

BLANK = "–"


@functools.cache
def template(name: str) -> Template:
    """One of the files in the templates folder."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("featsift.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _score, "number": _number, "counted": _counted}
    environment.tests["known"] = _known
    environment.globals["palette"] = palette
    return environment.get_template(name)


def _known(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def _score(value: float) -> str:
    return format_score(value) if _known(value) else BLANK


def _number(value: float | None, spec: str = ",") -> str:
    return format(value, spec) if _known(value) else BLANK


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
