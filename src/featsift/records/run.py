"""What a run was given, and what it noticed."""

from dataclasses import dataclass, field
from typing import Any

WARNINGS = ("leak", "sentinel", "large_loss", "no_signal", "unstable", "rare_class", "drift")


@dataclass(frozen=True)
class Finding:
    """Something about the table that could make a selection wrong.

    The message names the columns, and the option that acts on it. ``severity`` follows from
    ``kind``: "warning" if it puts the list or the score in doubt, and "note" if featsift has
    dealt with it or only asks.
    """

    kind: str
    columns: list[str]
    message: str
    severity: str = ""

    def __post_init__(self) -> None:
        if not self.severity:
            object.__setattr__(self, "severity", "warning" if self.kind in WARNINGS else "note")


@dataclass(frozen=True)
class Run:
    """How the table was read and split, and what reproduces the result.

    ``source`` is the file's path as it was given, if there was one. ``options`` holds the
    keywords that were not left at their defaults, and ``reading`` those of `read_table`. Options
    that were objects or arrays appear as ``{"object": description}``.

    ``positive`` is the class that counts as yes, where there are two. ``targets`` names several
    targets. ``assumed`` says, a sentence each, what was inferred and how to say otherwise.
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
    positive: str | None = None
    targets: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
