"""Columns that all but determine the target."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import listed
from featsift.models.linear.relations import EXACT, correlations, explain
from featsift.records import Finding
from featsift.scores.engine import compute

FEWEST_ROWS = 30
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
    if data.n_rows < FEWEST_ROWS:
        return []
    target, bins, names = data.target, data.bins, data.names
    y = target.indicators() - target.indicators().mean(axis=0)
    if target.n_classes:
        monotone = compute(data, "auc").strength >= 0.4995
    else:
        monotone = np.square(compute(data, "spearman").values) >= NUMBERS_EXPLAINED
    bar = CLASSES_EXPLAINED if target.n_classes else NUMBERS_EXPLAINED
    findings, others = [], []
    for j, codes in enumerate(bins.codes):
        well_filled = np.count_nonzero(codes) >= max(FEWEST_ROWS, len(codes) / 2)
        if not codes.all() and _explained(codes == 0, y) >= BLANKS_EXPLAINED:
            claim = f"Whether {names[j]!r} is missing all but determines {target.name!r}"
            findings.append(leak([names[j]], claim))
        elif (monotone[j] and well_filled) or _explained(codes, y) >= bar:
            findings.append(
                leak([names[j]], f"{names[j]!r} alone all but determines {target.name!r}")
            )
        elif not bins.category[j]:
            others.append(j)
    if target.numeric and others:
        findings += _formulas(data.take(columns=others))
    return findings


def _explained(codes: np.ndarray, y: np.ndarray) -> float:
    """The share of the centred target's variance between bins, adjusted for their number."""
    sizes = np.bincount(codes)
    used, n = sizes > 0, len(codes)
    between = sum((np.bincount(codes, output)[used] ** 2 / sizes[used]).sum() for output in y.T)
    return (
        1 - (1 - between / np.square(y).sum()) * (n - 1) / (n - used.sum())
        if 2 * used.sum() < n
        else 0.0
    )


def _formulas(data: Dataset) -> list[Finding]:
    matrix = np.column_stack([data.matrix(), data.target.values])
    with np.errstate(all="ignore"):
        forms = {"a sum": matrix, "a product or ratio": np.log(matrix)}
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
