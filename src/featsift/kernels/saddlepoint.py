"""The far tail of Σ aᵢbᵢ, for fixed a and for b drawn from the values that were seen.

A distribution is held as *atoms*: a row of values above a row of their shares, with mean 0 and
variance 1. Sums are in standard deviations. The tail is Barndorff-Nielsen's form of the
saddlepoint approximation, whose relative error stays small however far out it is.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from featsift.kernels.compile import REGROUP, helper, kernel

ATOMS = 48
# A p-value is mended where it is below the first and wrong by more than a factor of the second.
SUSPECT, TOLERANCE = 0.1, 1.25
SUSPECT_Z, FAR_Z = 1.6, 5.0


@kernel(fastmath=REGROUP)
def shape(values: np.ndarray, counts: np.ndarray) -> tuple[float, float, float, float, float]:
    """The count, mean, deviation, skewness and excess kurtosis. ``counts`` may be empty."""
    n = total = second = third = fourth = 0.0
    for i in range(len(values)):
        count = counts[i] if len(counts) else 1.0
        n += count
        total += count * values[i]
    mean = total / n
    for i in range(len(values)):
        d = values[i] - mean
        square = (counts[i] if len(counts) else 1.0) * d * d
        second += square
        third += square * d
        fourth += square * d * d
    deviation = math.sqrt(second / n)
    return n, mean, deviation, third / n / deviation**3, fourth / n / deviation**4 - 3


@register_jitable
def is_lopsided(n: Any, skewness: Any, kurtosis: Any) -> Any:
    """Whether values are more skewed or heavy-tailed than a normal sample, and enough to matter."""
    error = np.sqrt(6 / n)
    return (np.abs(skewness) > np.maximum(2 * error, 0.2)) | (kurtosis > np.maximum(4 * error, 0.4))


@register_jitable
def misleads(z: Any, skewness: Any, kurtosis: Any) -> Any:
    """Whether a sum of this shape has tails beyond ±z heavier than the normal's (Cramér)."""
    z = np.minimum(np.abs(z), FAR_Z)
    excess = np.cosh(skewness * z**3 / 6) * np.exp(np.maximum(kurtosis, 0.0) * z**4 / 24)
    return (z > SUSPECT_Z) & (excess > TOLERANCE)


@kernel
def atoms_of(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Values pooled in cells that widen away from the mean, so that outliers stay themselves."""
    n, mean, deviation, _, _ = shape(values, counts)
    low = high = 0.0
    for value in values:
        low, high = min(low, value - mean), max(high, value - mean)
    start = math.sqrt(-low)
    scale = (ATOMS - 1) / (start + math.sqrt(high))
    atoms = np.zeros((2, ATOMS))
    for i in range(len(values) if deviation > 0 else 0):
        d, share = values[i] - mean, (counts[i] if len(counts) else 1.0) / n
        cell = int((start + math.copysign(math.sqrt(abs(d)), d)) * scale + 0.5)
        atoms[0, cell] += share * d
        atoms[1, cell] += share
    used, variance = 0, 0.0
    for cell in range(ATOMS):
        if atoms[1, cell] > 0:
            atoms[0, used], atoms[1, used] = atoms[0, cell] / atoms[1, cell], atoms[1, cell]
            variance += atoms[1, used] * atoms[0, used] ** 2
            used += 1
    found = np.empty((2, used))
    for k in range(used):
        found[0, k], found[1, k] = atoms[0, k] / math.sqrt(variance), atoms[1, k]
    return found


@helper
def _cumulants(t: float, a: np.ndarray, b: np.ndarray, n: float) -> tuple[float, float, float]:
    """K(t) = Σᵢ log E exp(t aᵢ b), and its first two derivatives."""
    value = slope = curvature = 0.0
    for i in range(a.shape[1]):
        rate, count = t * a[0, i], n * a[1, i]
        top = max(rate * b[0, 0], rate * b[0, -1])
        mass = first = second = 0.0
        for k in range(b.shape[1]):
            tilted = b[1, k] * math.exp(rate * b[0, k] - top)
            mass += tilted
            first += tilted * b[0, k]
            second += tilted * b[0, k] ** 2
        value += count * (top + math.log(mass))
        slope += count * a[0, i] * first / mass
        curvature += count * a[0, i] ** 2 * (second / mass - (first / mass) ** 2)
    return value, slope, curvature


@helper
def _extreme(sign: float, a: np.ndarray, b: np.ndarray, n: float) -> float:
    """The size of the largest sum that has this sign."""
    total = 0.0
    for i in range(a.shape[1]):
        total += n * a[1, i] * max(sign * a[0, i] * b[0, 0], sign * a[0, i] * b[0, -1])
    return total


@helper
def saddle(s: float, a: np.ndarray, b: np.ndarray, n: float) -> tuple[float, float, float]:
    """The deviance 2(ts - K(t)), |t| and K''(t), where K'(t) = s or as near as K' comes."""
    sign = math.copysign(1.0, s)
    s = min(abs(s), 0.9999 * _extreme(sign, a, b, n))
    t, low, high, value, curvature = s / n, 0.0, np.inf, 0.0, n
    for _ in range(60):
        value, slope, curvature = _cumulants(sign * t, a, b, n)
        gap = s - sign * slope
        if abs(gap) <= 1e-6 * s:
            break
        low, high = (t, high) if gap > 0 else (low, t)
        step = t + gap / curvature
        t = step if low < step < min(high, 4 * t) else min((low + high) / 2, 4 * t)
    return max(2 * (t * s - value), 0.0), t, curvature


@kernel
def deviances(sums: np.ndarray, counts: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each sum of so many values, the deviance that takes the place of sum² / count."""
    out, equal = np.zeros(len(sums)), np.ones((2, 1))
    for k in range(len(sums)):
        if abs(sums[k]) > 1e-9:
            out[k] = saddle(sums[k], equal, b, counts[k])[0]
    return out


@helper
def _spacing(atoms: np.ndarray) -> float:
    least = np.inf
    for k in range(1, atoms.shape[1]):
        least = min(least, atoms[0, k] - atoms[0, k - 1])
    return least


@helper
def log_tails(z: float, a: np.ndarray, b: np.ndarray, n: float) -> float:
    """log P(|Σ aᵢbᵢ| ≥ |z|√n) over n terms, with a correction for the steps that the sum takes."""
    step = _spacing(a) * _spacing(b)
    s, p = abs(z) * math.sqrt(n) - step / 2, 0.0
    if not s > 0.1 * math.sqrt(n):
        return 0.0
    for side in range(2):
        sign = math.copysign(1.0, z) * (1 - 2 * side)
        if side == 0 or s < _extreme(sign, a, b, n):
            deviance, t, curvature = saddle(sign * s, a, b, n)
            w, u = math.sqrt(deviance), 2 * math.sinh(t * step / 2) / step * math.sqrt(curvature)
            tail = math.erfc((w + math.log(u / w) / w) / math.sqrt(2)) / 2
            chernoff = math.exp(-deviance / 2)
            p += tail if tail < chernoff else chernoff
    return math.log(min(p, 1.0))
