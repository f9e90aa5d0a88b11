"""The Jinja environment, in which everything a template prints is escaped."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

from featsift.report import palette, terms

if TYPE_CHECKING:
    from jinja2 import Environment, Template
    from markupsafe import Markup

FILTERS = (terms.number, terms.amount, terms.counted)


def template(name: str) -> Template:
    """One of the files in the templates folder."""
    return _environment().get_template(name)


@functools.cache
def _environment() -> Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("featsift.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in FILTERS}
    environment.filters["marking"] = _marking
    environment.tests["known"] = terms.known
    environment.globals |= {"palette": palette, "terms": terms}
    return environment


def _marking(sentence: str, doubted: set[str]) -> Markup | str:
    """A sentence in which each of these names is marked, where it is quoted."""
    from markupsafe import Markup

    # A warning may name thousands of columns, and a page has a sentence for each of its rows.
    if "'" not in sentence or not (names := sorted(filter(sentence.__contains__, doubted))):
        return sentence
    parts = re.split(f"'({'|'.join(map(re.escape, names))})'", sentence)
    return Markup().join(
        Markup("<mark>{}</mark>").format(part) if i % 2 else part for i, part in enumerate(parts)
    )
