"""What a run was given, and what it noticed."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    """Something about the table that could make a selection wrong.

    ``kind`` is leak, identifier, duplicate_rows, sentinel, time_order, rare_class, no_signal or
    unstable. The message names the columns, and the option that acts on it.
    """

    kind: str
    columns: list[str]
    message: str


@dataclass(frozen=True)
class Run:
    """How the table was read and split, and what reproduces the result.

    ``source`` is the file's path as it was given, if there was one. ``options`` holds the
    keywords that were not left at their defaults, and ``reading`` those of `read_table`. Options
    that were objects or arrays appear as ``{"object": description}``.
    """

    target: str
    task: str
    n_rows: int
    n_columns: int
    seed: int
    classes: list[str] = field(default_factory=list)
    source: str | None = None
    notes: list[str] = field(default_factory=list)
    split: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
