"""Exact linear relations: a column that is a weighted sum of a few others."""

import numpy as np

from featsift.models.linear.gram import Rows

EXACT = 1e-4
MOST_TERMS = 6


def correlations(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that vary on enough shared rows, and their correlations on those rows.

    Columns join from the fullest, for as long as half of the rows remain.
    """
    present = np.isfinite(matrix)
    rows, columns = np.ones(len(matrix), bool), []
    for j in np.argsort(-present.sum(axis=0), kind="stable"):
        if 2 * np.count_nonzero(rows & present[:, j]) >= len(rows):
            rows &= present[:, j]
            columns.append(j)
    usable = np.sort(np.array(columns, np.int64))
    if rows.sum() < 5 * MOST_TERMS:
        return usable[:0], np.empty((0, 0))
    values = matrix[np.ix_(rows, usable)]
    varies = np.ptp(values, axis=0) > 0
    values = (values[:, varies] - values[0, varies]) / np.ptp(values[:, varies], axis=0)
    gram = Rows.of([values], values[:, :0], np.ones(len(values))).standardized()
    return usable[varies], gram.products


def explain(gram: np.ndarray, target: int, candidates: np.ndarray) -> tuple[list[int], float]:
    """A few candidates that predict the target, and the share of its variance that they leave.

    Columns are added while they gain anything, and then any that became needless is removed.
    """
    factor = np.empty((0, len(gram)))
    left, link = np.ones(len(gram)), gram[target].copy()
    chosen: list[int] = []
    while len(candidates) and len(chosen) < 2 * MOST_TERMS and left[target] > 1e-12:
        gains = np.square(link[candidates]) / np.where(
            left[candidates] > 1e-9, left[candidates], np.inf
        )
        if gains.max() <= 0:
            break
        j = int(candidates[gains.argmax()])
        row = (gram[j] - factor[:, j] @ factor) / np.sqrt(left[j])
        factor, left, link = np.vstack([factor, row]), left - row**2, link - row * row[target]
        chosen.append(j)
    while chosen:
        inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
        losses = np.square(inverse @ gram[chosen, target]) / np.diag(inverse)
        if losses.min() > EXACT / 100 and len(chosen) <= MOST_TERMS:
            return chosen, float(1 - gram[target, chosen] @ inverse @ gram[chosen, target])
        del chosen[losses.argmin()]
    return [], 1.0
