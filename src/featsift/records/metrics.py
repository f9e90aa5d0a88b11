"""How a metric and its scores are written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

BLANK = "–"
LABELS = {
    "r2": "R²",
    "roc_auc": "AUC",
    "d2": "D²",
    "c_index": "C-index",
    "mean_score": "mean score",
}


def metric_label(metric: str) -> str:
    return LABELS.get(metric, metric)


@dataclass(frozen=True)
class ScoreFormat:
    """Writes one result's scores, with more digits if they are as small as ``size``."""

    size: float

    @classmethod
    def of(cls, metric: str, scores: Sequence[float]) -> Self:
        # Only a scorer that was asked for by name can have the target's units.
        return cls(1.0 if metric in LABELS else largest(scores))

    def __call__(self, score: float | None) -> str:
        if score is None or math.isnan(score):
            return BLANK
        if self.size < 0.1:
            return format(score, three_digits(self.size))
        return format(score, ",.0f" if abs(score) >= 1000 else "z.3f")

    def signed(self, score: float) -> str:
        return "+" * (score > 0) + self(score)

    def span(self, low: float | None, high: float | None) -> str:
        return f"{self(low)} to {self(high)}"


def largest(values: Sequence[float]) -> float:
    return max((abs(value) for value in values if math.isfinite(value)), default=0.0) or 1.0


def three_digits(size: float) -> str:
    """The format that gives three digits of a number of this size."""
    return f"z.{max(0, 2 - math.floor(math.log10(size)))}f" if 1e-4 < size < 1e7 else "z.2e"
