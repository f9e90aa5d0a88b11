"""Columns that all but determine the target."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import listed
from featsift.models.linear.relations import EXACT, correlations, explain
from featsift.records import Finding
from featsift.scores.engine import measure

FEWEST_ROWS, FEWEST_IN_CLASS = 30, 5
NUMBERS_EXPLAINED, CLASSES_EXPLAINED, BLANKS_EXPLAINED = 0.98, 0.95, 0.8


def leak(columns: list[str], claim: str) -> Finding:
    """Statistics cannot tell a leak from a law, so the finding leaves the choice to the user."""
    pronoun = "it is" if len(columns) == 1 else "they are"
    advice = (
        f"If {pronoun} not known when you predict, use drop (--drop); until then {pronoun} used."
    )
    return Finding("leak", columns, f"{claim}. {advice}")


def find_leaks(data: Dataset) -> list[Finding]:
    """Single columns, patterns of missing values and exact formulas. ``data`` is in memory."""
    plain = unqualified(data)
    plain.keep_bins(plain.bins)
    found: dict[tuple[str, ...], Finding] = {}
    for rows, aspect in data.target.aspects:
        if len(aspect.values) >= FEWEST_ROWS and np.ptp(aspect.values):
            for finding in _leaks_of(plain.take(rows).with_target(aspect)):
                found.setdefault(tuple(finding.columns), finding)
    return list(found.values())


def unqualified(data: Dataset) -> Dataset:
    """The bare rows. A column gives the target away whatever the weights, units or covariates."""
    return data.changed(weights=None, groups=None, time=None, adjust=(), repeated=False)


def _leaks_of(data: Dataset) -> list[Finding]:
    target, names, n = data.target, data.names, data.n_rows
    sizes, sums, total = _by_bin(data)
    blank = sizes[:, 0]
    whole = _explained(sizes, sums, total)
    by_blanks = _explained(
        np.column_stack([blank, n - blank]), np.stack([sums[..., 0], -sums[..., 0]], -1), total
    )
    # Some column tells a few rows from the rest by chance.
    testable = not target.n_classes or np.sort(np.bincount(target.response))[-2] >= FEWEST_IN_CLASS
    alone = whole >= (CLASSES_EXPLAINED if target.n_classes else NUMBERS_EXPLAINED)
    well_filled = n - blank >= max(FEWEST_ROWS, n / 2)
    if target.n_classes:
        alone |= well_filled & (measure(data, "auc").strength >= 0.4995)
    else:
        alone |= well_filled & (np.square(measure(data, "spearman").values) >= NUMBERS_EXPLAINED)
    missing = by_blanks >= BLANKS_EXPLAINED
    findings = []
    for j in np.flatnonzero((alone | missing) & testable).tolist():
        subject = f"Whether {names[j]!r} is missing" if missing[j] else f"{names[j]!r} alone"
        findings.append(leak([names[j]], f"{subject} all but determines {target.name!r}"))
    others = np.flatnonzero(~(alone | missing | data.category))
    if target.numeric and len(others):
        findings += _formulas(data.take(columns=others))
    return findings


def _by_bin(data: Dataset) -> tuple[np.ndarray, np.ndarray, float]:
    """Rows by column and bin, the centred target's sums by output too, and its sum of squares."""
    target, bins, width = data.target, data.bins, int(data.bins.counts.max())
    if not (k := target.n_classes):
        y = target.facts[0]
        sizes = np.array([np.bincount(codes, minlength=width) for codes in bins.codes])
        sums = np.array([[np.bincount(codes, y, width) for codes in bins.codes]])
        return sizes, sums, float(y @ y)
    first = target.response * width
    cells = np.array([np.bincount(first + codes, minlength=k * width) for codes in bins.codes])
    cells = cells.reshape(-1, k, width).swapaxes(0, 1)
    sizes, shares = cells.sum(axis=0), np.bincount(target.response, minlength=k) / data.n_rows
    total = data.n_rows * float(1 - shares @ shares)
    return sizes, cells - np.multiply.outer(shares, sizes), total


def _explained(sizes: np.ndarray, sums: np.ndarray, total: float) -> np.ndarray:
    """The share of the target's variance between each column's bins, adjusted for their number."""
    n, used = sizes[0].sum(), np.count_nonzero(sizes, axis=1)
    between = (np.square(sums).sum(axis=0) / sizes.clip(1)).sum(axis=1)
    return np.where(2 * used < n, 1 - (1 - between / total) * (n - 1) / (n - used).clip(1), 0)


def _formulas(data: Dataset) -> list[Finding]:
    matrix = np.column_stack([data.matrix(), data.target.values])
    sizes = np.fmax.reduce(np.abs(matrix), axis=0)
    with np.errstate(all="ignore"):
        forms = {"a sum": matrix / sizes}
        if (
            2 * np.count_nonzero(data.target.values > 0) >= data.n_rows
            and data.target.n_classes != 2
        ):
            forms["a product or ratio"] = np.log(matrix)
    for form, values in forms.items():
        usable, gram = correlations(values)
        if len(usable) > 1 and usable[-1] == data.n_columns:
            terms, left = explain(gram, len(usable) - 1, np.arange(len(usable) - 1))
            if left < EXACT:
                names = [data.names[j] for j in np.sort(usable[terms])]
                return [
                    leak(
                        names, f"{data.target.name!r} is all but exactly {form} of {listed(names)}"
                    )
                ]
    return []
