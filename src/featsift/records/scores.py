"""One method's score for every column."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import polars as pl


def best_first(strength: np.ndarray) -> np.ndarray:
    """Positions by falling strength, without the NaNs. Of equals, the earlier comes first."""
    order = np.argsort(-strength, kind="stable")
    return order[: np.count_nonzero(~np.isnan(strength))]


def log_qvalues(log_pvalues: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment, among the p-values that are not NaN."""
    order = best_first(-log_pvalues)
    raised = log_pvalues[order] + np.log(len(order) / np.arange(1, len(order) + 1))
    adjusted = np.full(len(log_pvalues), np.nan)
    adjusted[order] = np.minimum.accumulate(raised[::-1])[::-1]
    return adjusted


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """A score for each column, in the order of the input.

    Attributes
    ----------
    method : str
    names : list of str
    values : ndarray
        The statistic as defined, sign included. NaN where the column could not be scored.
    strength : ndarray
        What columns are ordered by: larger means more related to the target.
    notes : list of str
        Why a column has no score, or what to know about it. Mostly empty.
    counts : ndarray
        The number of rows that each score rests on.
    log_pvalues : ndarray or None
        Natural logarithms of the p-values, which stay apart where those underflow. None for a
        method without a test, and NaN where the test does not hold.
    errors : ndarray or None
        Standard errors, for the methods that have them.
    task : str or None
    details : dict
        What more the method found, by column name, such as the bins of ``information_value``.
    """

    method: str
    names: list[str]
    values: np.ndarray
    strength: np.ndarray
    notes: list[str]
    counts: np.ndarray
    log_pvalues: np.ndarray | None = None
    errors: np.ndarray | None = None
    task: str | None = None
    details: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def pvalues(self) -> np.ndarray | None:
        return None if self.log_pvalues is None else np.exp(self.log_pvalues)

    @property
    def qvalues(self) -> np.ndarray | None:
        """For each column, the lowest false discovery rate at which it is kept."""
        return None if self.log_pvalues is None else np.exp(log_qvalues(self.log_pvalues))

    @property
    def order(self) -> np.ndarray:
        """Positions of the scored columns, strongest first."""
        return best_first(self.strength)

    def top(self, k: int | None = None) -> list[str]:
        """The names of the ``k`` strongest columns, or of all that have a score."""
        return [self.names[j] for j in self.order[:k]]

    @property
    def table(self) -> pl.DataFrame:
        """The scores as a polars table, strongest first."""
        import polars as pl

        columns = {"name": self.names, self.method: self.values}
        columns |= {"error": self.errors, "pvalue": self.pvalues, "qvalue": self.qvalues}
        columns |= {"rows": self.counts, "note": self.notes}
        table = pl.DataFrame({key: value for key, value in columns.items() if value is not None})
        # Reordering a whole table uses polars' threads, which a forked worker has lost.
        order = np.argsort(-self.strength, kind="stable")
        return pl.DataFrame([column.gather(order) for column in table])

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        best = ", ".join(f"{self.names[j]!r} {self.values[j]:.3g}" for j in self.order[:3])
        return f"<Scores: {self.method} for {len(self):,} columns; best {best or 'none'}>"
