"""Several methods side by side, and their consensus."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from featsift.records.evidence import Evidence
from featsift.records.plain import to_json
from featsift.records.run import Finding, Run

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Ranking:
    """Columns ordered by the rank-sum ratio of several methods, best first.

    Attributes
    ----------
    names : list of str
    scaled : dict
        For each method, each column's strength from 0 (no link) to 1 (the strongest), or NaN.
    rsr : list of float
        The rank-sum ratio, up to 1. NaN for a column that no method could score.
    grades : list of str
        "high", "middle" or "low", relative to the other columns; "" where there is no ratio.
    notes : list of str
    agreement : float
        The mean Spearman correlation between the methods' orders.
    run : Run
    findings : list of Finding
    evidence : Evidence
    statistics : dict
        For each method, its own statistic for each column.
    meanings : dict
        For each method, what it measures.
    """

    names: list[str]
    scaled: dict[str, list[float]]
    rsr: list[float]
    grades: list[str]
    notes: list[str]
    agreement: float
    run: Run
    findings: list[Finding] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    statistics: dict[str, list[float]] = field(default_factory=dict)
    meanings: dict[str, str] = field(default_factory=dict)

    @property
    def methods(self) -> list[str]:
        return list(self.scaled)

    @property
    def table(self) -> pl.DataFrame:
        """A polars table: name, one column a method, rsr, grade and note."""
        import polars as pl

        numbers = {**self.scaled, "rsr": self.rsr}
        columns = {"name": self.names, **numbers, "grade": self.grades, "note": self.notes}
        return pl.DataFrame(columns, schema_overrides=dict.fromkeys(numbers, pl.Float64))

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        sentence = f"{len(self.names):,} columns ranked by {len(self.scaled)} method"
        if len(self.scaled) == 1:
            return sentence
        known = self.agreement == self.agreement
        return sentence + (f"s, which agree at {self.agreement:.2f}" if known else "s")

    def to_json(self) -> str:
        """The rows of `table`, with each method's statistics, the findings and the run."""
        rest = {key: getattr(self, key) for key in ("statistics", "agreement", "findings", "run")}
        return to_json({"methods": self.methods, "columns": self.table.to_dicts(), **rest})

    def __repr__(self) -> str:
        return f"<Ranking: {self.verdict}; first {', '.join(map(repr, self.names[:3]))}>"
