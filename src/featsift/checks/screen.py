"""Columns that no method should see, found without looking at the target."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featsift.checks.naming import names_a_measure, names_a_numbering
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.view import View
from featsift.errors import InputError, listed
from featsift.records import Finding

FEWEST_ROWS = 10
# Fewer shuffled, consecutive numbers than this may well be the settings of an experiment.
SHUFFLED_ROWS = 50
IDENTIFIER, FREE_TEXT, COUNTER = "an identifier", "free text", "a row counter"
YEARS = range(1500, 2200)


@dataclass(frozen=True)
class Screened:
    """Positions of the usable columns and of the forced ones, and why each other is excluded."""

    usable: np.ndarray
    forced: np.ndarray
    reasons: dict[int, str]
    twins: dict[int, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def dataset(self, data: Dataset) -> Dataset:
        """The usable columns."""
        if not len(self.usable):
            why = "; ".join(
                f"{data.names[j]!r}: {self.reasons[j]}" for j in sorted(self.reasons)[:8]
            )
            raise InputError(f"no column is usable ({why})")
        return data.take(columns=self.usable)


def screen(data: Dataset, keep: Any = None, drop: Any = None, duplicates: bool = True) -> Screened:
    """Exclude empty, constant, identifier, free-text, dropped and, if asked, duplicate columns."""
    forced = data.find(keep, "keep")
    # Groups, time and weights are out already, so dropping them too does no harm.
    aside = {name for _, name in data.roles} - set(data.covariates.names)
    dropped = data.find([name for name in data.named(drop, "drop") if name not in aside], "drop")
    if len(both := np.intersect1d(forced, dropped)):
        raise InputError(f"{listed(data.names[j] for j in both)} cannot be in both keep and drop")
    parts = data.scan(_examine, label="Screening", dense=False)
    found = [reason for reasons, _ in parts for reason in reasons]
    reasons = {j: reason for j, reason in enumerate(found) if reason}
    reasons |= dict.fromkeys(dropped.tolist(), "dropped on request")
    for j in forced.tolist():
        reasons.pop(j, None)
    twins = (
        _twins(data, np.hstack([prints for _, prints in parts]), reasons, forced)
        if duplicates
        else {}
    )
    reasons |= {j: f"a duplicate of {data.names[twin]!r}" for j, twin in twins.items()}
    named = [
        data.names[j] for j in sorted(reasons) if reasons[j] in (IDENTIFIER, FREE_TEXT, COUNTER)
    ]
    message = (
        f"Excluded {listed(named)}: identifiers, row counters and free text name a row rather "
        "than describe it. To use one anyway, name it in keep (--keep)."
    )
    findings = [Finding("identifier", named, message)] if named else []
    usable = np.delete(np.arange(data.n_columns), list(reasons))
    return Screened(usable, forced, reasons, twins, findings)


def _examine(block: Block) -> tuple[list[str], np.ndarray]:
    """Why each column is of no use, if it is, and a fingerprint that equal columns share."""
    data, n = block.data, block.data.n_rows
    low, high = block.extremes
    marks = block.once(_marks)
    if block.stored is not None:
        counts, prints = np.full(data.n_columns, n), block.stored.T @ marks
    else:
        finite = np.isfinite(block.values)
        filled = block.values if finite.all() else np.where(finite, block.values, np.pi)
        counts, prints = np.count_nonzero(finite, axis=1), (filled * marks).sum(axis=1)
    reasons = np.full(data.n_columns, "", object)
    if n >= FEWEST_ROWS:
        with np.errstate(invalid="ignore"):
            wide = (data.kinds == Kind.NUMBER) & (high - low >= 0.99 * n - 1) & (low % 1 == 0)
        for j in np.flatnonzero(wide & (counts == n)).tolist():
            reasons[j] = _numbers_rows(data.names[j], block.column(j))
        for j in np.flatnonzero(block.category & (counts >= FEWEST_ROWS)).tolist():
            reasons[j] = _names_rows(data, j, block.values[j], counts[j])
    # One value and blanks make a tick box, which varies.
    reasons[(low == high) & (counts == n)] = "constant"
    reasons[counts == 0] = "empty"
    reasons[data.kinds == Kind.OTHER] = "holds neither numbers, dates nor text"
    return reasons.tolist(), np.array([prints, low, high, block.category])


def _marks(data: Dataset) -> np.ndarray:
    return np.random.default_rng(0).random(data.n_rows)


def _numbers_rows(name: str, values: np.ndarray) -> str:
    """Whole numbers name rows if they count them off, or are distinct under a key's name."""
    if (values[:100] % 1).any() or (values % 1).any():
        return ""
    is_key = names_a_numbering(name)
    are_years = int(values.min()) in YEARS and int(values.max()) in YEARS
    if not is_key and (are_years or names_a_measure(name)):
        return ""
    distinct = len(np.unique(values))
    if distinct == len(values) and np.ptp(values) < 2 * len(values):
        if (np.diff(values) > 0).all():
            return COUNTER
        if len(values) >= SHUFFLED_ROWS:
            return IDENTIFIER
    return IDENTIFIER if distinct >= 0.95 * len(values) and is_key else ""


def _names_rows(data: View, column: int, codes: np.ndarray, count: int) -> str:
    used = np.flatnonzero(np.bincount(codes[np.isfinite(codes)].astype(np.int64)))
    if len(used) < max(0.5 * count, FEWEST_ROWS):
        return ""
    labels = data.levels(column)
    if np.mean([len(labels[code].split()) for code in used[:200]]) >= 3.5:
        return FREE_TEXT
    return IDENTIFIER if len(used) >= 0.9 * count else ""


def _twins(
    data: Dataset, prints: np.ndarray, excluded: dict[int, str], forced: np.ndarray
) -> dict[int, int]:
    """For each column that repeats another, that other: a forced one, or else the first."""
    _, group, sizes = np.unique(prints[0], return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(sizes[group] > 1)
    first: dict[bytes, int] = {}
    twins: dict[int, int] = {}
    for j in suspects[np.argsort(~np.isin(suspects, forced), kind="stable")].tolist():
        twin = j if j in excluded else first.setdefault(prints[:, j].tobytes(), j)
        if twin != j and j not in forced:
            one, other = data.matrix([j, twin]).T
            twins |= {j: twin} if np.array_equal(one, other, equal_nan=True) else {}
    return twins
