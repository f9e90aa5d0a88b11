"""What a column looked like when it was chosen, so that its drift can be measured later."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Baseline:
    """A column's rows by step: between ``edges``, or at ``levels`` and then at all others.

    The last of ``counts`` is for missing values.
    """

    name: str
    kind: str
    counts: list[float]
    edges: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
