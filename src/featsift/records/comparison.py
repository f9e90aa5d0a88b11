"""Named lists of columns, scored on the same folds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from featsift.records.metrics import ScoreFormat, metric_label
from featsift.records.plain import to_json
from featsift.records.run import Finding, Run

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Entry:
    """One list's held-out score, and its lead over the first list, each with a 95% interval."""

    name: str
    columns: list[str]
    score: float
    interval: list[float]
    difference: float
    difference_low: float
    difference_high: float


@dataclass(frozen=True, repr=False)
class Comparison:
    """Whether each list of columns predicts better than the first.

    Attributes
    ----------
    metric : str
    entries : list of Entry
        The lists, in the order given.
    run : Run
    findings : list of Finding
    """

    metric: str
    entries: list[Entry]
    run: Run
    findings: list[Finding] = field(default_factory=list)

    @property
    def label(self) -> str:
        return metric_label(self.metric)

    @property
    def written(self) -> ScoreFormat:
        return ScoreFormat.of(self.metric, [entry.score for entry in self.entries])

    @property
    def table(self) -> pl.DataFrame:
        """A polars table of name, score, difference, difference_low and difference_high."""
        import polars as pl

        keys = ("name", "score", "difference", "difference_low", "difference_high")
        return pl.DataFrame({key: [getattr(e, key) for e in self.entries] for key in keys})

    @property
    def verdict(self) -> str:
        """The result in a sentence for each list after the first."""
        first, written, sentences = self.entries[0], self.written, []
        for entry in self.entries[1:]:
            low, high = entry.difference_low, entry.difference_high
            how = "better than" if low > 0 else "worse than" if high < 0 else "not clearly unlike"
            lead = f"{written(entry.difference)} [{written(low)}, {written(high)}]"
            sentences.append(f"{entry.name!r} is {how} {first.name!r}: {self.label} {lead}")
        return "; ".join(sentences)

    def to_json(self) -> str:
        return to_json(self)

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"
