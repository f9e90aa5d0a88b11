"""Cox's partial likelihood as least squares, on rows from the longest time to the shortest.

Each row joins those before it in the risk set, where it has a *share* of the risk so far. Its
*surprise* d is its value less their mean by risk. Then a column's score is Σ pull · d and its
information Σ mass · d², as in Welford's running variance. Nothing large is subtracted, and risks
are measured from the largest so far, so an outlier costs the other rows no precision.
"""

import math

import numpy as np

from featsift.kernels.compile import kernel

SHARE, PULL, MASS, EXPECTED = range(4)


@kernel
def risk_sets(
    raw: np.ndarray, weights: np.ndarray, events: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each row's share, pull, mass and expected events, for each row of ``weights``.

    ``last`` marks the last row of each tied time, by Breslow's rule. Also returns the log partial
    likelihood.
    """
    out, likelihood = np.empty((4, len(weights), len(raw))), 0.0
    for j in range(len(weights)):
        share, pull, mass, expected = out[SHARE, j], out[PULL, j], out[MASS, j], out[EXPECTED, j]
        top, total, tied = -np.inf, 0.0, 0.0
        for i in range(len(raw)):
            risk, died = weights[j, i], weights[j, i] * events[i]
            if risk > 0 and raw[i] > top:
                likelihood -= tied * (raw[i] - top) if tied else 0.0
                total, top = total * math.exp(top - raw[i]), raw[i]
            elif risk > 0 and raw[i] < top:
                risk *= math.exp(raw[i] - top)
                likelihood += died * (raw[i] - top)
            unit = 1 / (total + risk) if total + risk > 0 else 0.0
            share[i], mass[i] = risk * unit, total * unit
            pull[i] = died * mass[i] - tied * share[i]
            total, tied = total + risk, tied + died
            expected[i] = tied if last[i] else 0.0
            if last[i] and tied:
                likelihood, tied = likelihood - tied * math.log(total), 0.0
        # The events that are expected of a row and of all before it.
        due = 0.0
        for i in range(len(raw) - 1, -1, -1):
            due += expected[i]
            expected[i] = share[i] * due
            due *= mass[i]
            mass[i] *= expected[i]
    return out, likelihood


@kernel
def surprises(x: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Those of each row of x. ``shares`` has a row for each, or one for all."""
    out = np.empty(x.shape)
    for j in range(len(x)):
        share, mean = shares[j % len(shares)], 0.0
        for i in range(x.shape[1]):
            out[j, i] = x[j, i] - mean
            mean = x[j, i] if share[i] == 1 else mean + share[i] * out[j, i]
    return out


@kernel
def level_surprises(codes: np.ndarray, share: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Rows x levels: those of each level's mark. ``means`` carry over from the rows before."""
    out = np.empty((len(codes), len(means)))
    for i in range(len(codes)):
        code, part = codes[i], share[i]
        for k in range(len(means)):
            out[i, k] = (code == k) - means[k]
            means[k] += part * out[i, k]
    return out
