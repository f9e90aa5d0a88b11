"""Linear relations among columns: which are sums of a few others, exactly or nearly."""

import numpy as np

from featsift import parallel
from featsift.models.linear.gram import Gram, Rows
from featsift.models.linear.inverse import invert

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
    return usable[varies], _standardized(values, np.ones(len(values))).products


def forward(
    gram: np.ndarray, targets: np.ndarray, among: np.ndarray, most: int, least_gain: float
) -> tuple[list[list[int]], np.ndarray]:
    """Forward regression of each target, all at once: its terms, and the share that they explain.

    ``gram`` holds correlations. A term joins if it explains ``least_gain`` more.
    """
    link, each = gram[np.ix_(targets, among)], np.arange(len(targets))
    left, factors = np.ones(link.shape), np.empty((len(each), 0, len(among)))
    terms: list[list[int]] = [[] for _ in each]
    shares = np.zeros(len(each))
    for _ in range(min(most, len(among))):
        gains = np.square(link) / np.where(left > 1e-9, left, np.inf)
        best = gains.argmax(axis=1)
        helps = gains[each, best] >= least_gain
        scale = helps / np.sqrt(np.maximum(left[each, best], 1e-9))
        known = np.einsum("it,itc->ic", factors[each, :, best], factors)
        row = (gram[np.ix_(among[best], among)] - known) * scale[:, np.newaxis]
        step = link[each, best] * scale
        factors = np.concatenate([factors, row[:, np.newaxis]], axis=1)
        link, left, shares = link - row * step[:, np.newaxis], left - row**2, shares + step**2
        for i in np.flatnonzero(helps).tolist():
            terms[i].append(int(among[best[i]]))
    return terms, shares


def explain(gram: np.ndarray, target: int, candidates: np.ndarray) -> tuple[list[int], float]:
    """A few candidates that predict the target, and the share of its variance that they leave.

    Columns are added while they gain anything, and then any that became needless is removed.
    """
    chosen = forward(gram, np.array([target]), candidates, 2 * MOST_TERMS, 1e-12)[0][0]
    while chosen:
        inverse = invert(gram[np.ix_(chosen, chosen)], np.ones(len(chosen)))[0]
        losses = np.square(inverse @ gram[chosen, target]) / np.diag(inverse)
        if losses.min() > EXACT / 100 and len(chosen) <= MOST_TERMS:
            return chosen, float(1 - gram[target, chosen] @ inverse @ gram[chosen, target])
        del chosen[losses.argmin()]
    return [], 1.0


def inflating(
    values: np.ndarray, weights: np.ndarray, order: np.ndarray, threshold: float
) -> dict[int, list[int]]:
    """Admit columns in order while no variance inflation factor passes the threshold.

    Returns each of the others, with the main terms of its regression on those before it. The
    factors are the diagonal of the inverse correlation matrix, which grows a row at a time.
    """
    gram, room = _standardized(values, weights), min(values.shape)
    tall = room == gram.width
    lines, inverse = np.empty((room, gram.width)), np.zeros((room, room))
    admitted, refused = np.empty(0, np.int64), {}
    for j in order.tolist():
        parallel.checkpoint()
        links = lines[: (k := len(admitted)), j].copy()
        slopes = inverse[:k, :k] @ links
        unexplained = max(1 - links @ slopes, 1e-300)
        factor = np.max(inverse.diagonal()[:k] + slopes**2 / unexplained, initial=1 / unexplained)
        if k and (k == room or factor > min(threshold, 1e10)):
            main = np.argsort(-(sizes := np.abs(slopes)), kind="stable")[:10]
            refused[j] = admitted[main[sizes[main] >= 0.1 * sizes[main[0]]]].tolist()
            continue
        border = np.append(slopes, -1)
        inverse[: k + 1, : k + 1] += np.outer(border, border / unexplained)
        lines[k] = gram.products[j] if tall else gram.lines(np.array([j]))[0]
        admitted = np.append(admitted, j)
    return refused


def _standardized(values: np.ndarray, weights: np.ndarray) -> Gram:
    return Rows.of([values], values[:, :0], weights).standardized()
