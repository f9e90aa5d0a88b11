"""Logarithms of p-values, which stay finite and in order where the p-values underflow."""

from typing import Any

import numpy as np
from scipy import special

from featsift import parallel
from featsift.data.scanning import spans_of

UNDERFLOW = 1e-300
VALUES_A_TASK = 10_000
# From here on, a series gives a p-value to seven digits or more in a tenth of the time.
AMPLE_FREEDOM = 10_000


def log_chi2_tail(statistic: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    """log P(χ² > statistic). The far tail is the first term of the continued fraction."""
    statistic = np.maximum(statistic, 0)
    p = special.erfc(np.sqrt(statistic / 2))
    p = _replaced(p, freedom != 1, special.chdtrc, freedom, statistic)
    log_p = np.log(p)
    if (far := (p < UNDERFLOW) & np.isfinite(statistic)).any():
        a, x = np.broadcast_to(freedom, p.shape)[far] / 2, statistic[far] / 2
        log_p[far] = a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a)
    return log_p


def log_f_tail(statistic: np.ndarray, above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    """log P(F > statistic), through the incomplete beta function in the same way.

    Light rows may be worth too few to leave any freedom ``below``, and then nothing is shown.
    """
    square = (below - 0.5) * np.log1p(statistic / below)  # Hill's (1970) series for t
    p = special.erfc(np.sqrt(square / 2) * (1 + (square + 3) / (48 * (below - 0.5) ** 2)))
    p = _replaced(p, (above != 1) | (below < AMPLE_FREEDOM), special.fdtrc, above, below, statistic)
    log_p = np.log(p := np.where(below <= 0, 1.0, p))
    if (far := p < UNDERFLOW).any():
        a, b = below[far] / 2, np.broadcast_to(above, p.shape)[far] / 2
        x = a / (a + b * statistic[far])
        log_front = a * np.log(x) + b * np.log1p(-x) - np.log(a) - special.betaln(a, b)
        log_p[far] = log_front - np.log1p(-x * (a + b) / (a + 1))
    return log_p


def correlation_test(r: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F = (n - 2) r² / (1 - r²), and its log p-value."""
    f = np.maximum(n - 2, 0) * np.square(r) / ((1 - r) * (1 + r))
    return f, log_f_tail(f, 1.0, n - 2)


def log_count_tail(z: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """log P(Z ≥ z) for the standardised Poisson count that has this skewness."""
    mean = 1 / np.square(skewness)
    count = np.maximum(mean + z * np.sqrt(mean), UNDERFLOW)
    log_p = np.log(special.gammainc(count, mean))
    first_term = count * np.log(mean) - mean - log_factorial(count)
    return np.where(log_p > np.log(UNDERFLOW), log_p, first_term)


def _replaced(p: np.ndarray, where: Any, function: np.ufunc, *arguments: Any) -> np.ndarray:
    """``p`` with a slow function's values in places. On a wide table they need every core."""
    if np.size(p) <= VALUES_A_TASK:
        return function(*arguments, out=np.asarray(p), where=where)
    p, where, *arrays = np.broadcast_arrays(p, where, *arguments)

    def fill(span: slice) -> None:
        function(*(each[span] for each in arrays), out=p[span], where=where[span])

    parallel.run(fill, spans_of(len(p), VALUES_A_TASK) if where.any() else (), local=True)
    return p


def log_normal_tail(z: np.ndarray) -> np.ndarray:
    """log P(Z > z)."""
    return special.log_ndtr(-z)


def log_factorial(n: np.ndarray) -> np.ndarray:
    return special.gammaln(n + 1)
