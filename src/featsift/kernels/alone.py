"""One column alone: a shrunken tree on its histogram, and that tree's held-out R² or AUC.

A histogram is bins x 3: the weight, Σ weight·y and Σ weight·y². Each step of the tree is shrunk
by 1 - (what noise would gain) / (what it gains), as James and Stein shrink a mean.
"""

import numpy as np
from numpy import uint32

from featsift.kernels.compile import helper, kernel

DEPTH = 5
LEAF_WEIGHT = 3.0
NOISE_GAIN = 3.0
"""About what the best cut of pure noise gains, in variances."""


@kernel
def fit_and_score(
    codes: np.ndarray,
    category: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    ranked: bool,
    predicted: np.ndarray,
) -> np.ndarray:
    """Fill ``predicted``, columns x bins, and return each column's R², or its AUC if ``ranked``."""
    n_bins = predicted.shape[1]
    histogram, below = np.empty((n_bins, 3)), np.zeros((n_bins + 1, 3))
    stack, scores = np.empty((2 * DEPTH, 3), np.int64), np.empty(len(codes))
    for j in range(len(codes)):
        _count(codes[j], train, y, weights, histogram)
        for b in range(n_bins):
            for k in range(3):
                below[b + 1, k] = below[b, k] + histogram[b, k]
        _shrink_levels(histogram, below[n_bins], n_bins if category[j] else 1, predicted[j])
        if not category[j]:
            _grow(below, stack, predicted[j])
        _count(codes[j], test, y, weights, histogram)
        scores[j] = _auc(histogram, predicted[j]) if ranked else _r2(histogram, predicted[j])
    return scores


@helper
def _count(
    codes: np.ndarray, rows: np.ndarray, y: np.ndarray, weights: np.ndarray, histogram: np.ndarray
) -> None:
    for b in range(len(histogram)):
        histogram[b, 0] = histogram[b, 1] = histogram[b, 2] = 0
    for i in range(len(rows)):
        row = uint32(rows[i])
        code, weighted = codes[row], weights[row] * y[row]
        histogram[code, 0] += weights[row]
        histogram[code, 1] += weighted
        histogram[code, 2] += weighted * y[row]


@helper
def _shrink_levels(histogram: np.ndarray, total: np.ndarray, count: int, out: np.ndarray) -> None:
    """The first ``count`` bins' means as random effects, and the other bins' common mean."""
    mean, between, levels, squares = total[1] / total[0], 0.0, 0, 0.0
    for b in range(count):
        weight = histogram[b, 0]
        if weight > 0:
            between += (histogram[b, 1] - weight * mean) ** 2 / weight
            levels, squares = levels + 1, squares + weight * weight
    noise = max(total[2] - total[1] * mean - between, 0.0) / max(total[0] - levels, 1.0)
    spread = max(between - levels * noise, 0.0) / max(total[0] - squares / total[0], 1.0)
    if count == 1:  # a number's blanks
        spread = max(between - noise, 0.0) / max(histogram[0, 0], 1.0)
    rest, rest_weight = total[1], total[0]
    for b in range(count):
        weight = histogram[b, 0]
        step = (histogram[b, 1] - weight * mean) * spread / (weight * spread + noise + 1e-300)
        out[b], rest, rest_weight = mean + step, rest - weight * (mean + step), rest_weight - weight
    for b in range(count, len(out)):
        out[b] = rest / rest_weight if rest_weight > 1e-9 * total[0] else mean


@helper
def _grow(below: np.ndarray, stack: np.ndarray, out: np.ndarray) -> None:
    """Add the tree's steps to the bins from 1 on. ``below`` is the cumulative histogram."""
    stack[0, 0], stack[0, 1], stack[0, 2], size = 1, len(out), 1, 1
    while size:
        size -= 1
        first, end, depth = stack[size, 0], stack[size, 1], stack[size, 2]
        weight, total = below[end, 0] - below[first, 0], below[end, 1] - below[first, 1]
        mean, best, cut = total / weight, 0.0, 0
        for b in range(first + 1, end):
            left = below[b, 0] - below[first, 0]
            if min(left, weight - left) >= min(LEAF_WEIGHT, below[-1, 0] / 15):
                gain = (below[b, 1] - below[first, 1] - left * mean) ** 2 / (left * (weight - left))
                if gain > best:
                    best, cut = gain, b
        if not cut:
            continue
        best, left = best * weight, below[cut, 0] - below[first, 0]
        noise = max(below[end, 2] - below[first, 2] - total * mean - best, 0) / max(weight - 2, 1)
        kept = max(1 - min(NOISE_GAIN, end - first - 1) * noise / best, 0.0)
        surplus = kept * (below[cut, 1] - below[first, 1] - left * mean)
        for b in range(first, end):
            out[b] += surplus / left if b < cut else -surplus / (weight - left)
        for low, high in ((first, cut), (cut, end)):
            if depth < DEPTH and high - low > 1:
                stack[size, 0], stack[size, 1], stack[size, 2] = low, high, depth + 1
                size += 1


@helper
def _r2(histogram: np.ndarray, predicted: np.ndarray) -> float:
    weight = total = squares = gained = 0.0
    for b in range(len(predicted)):
        weight, total = weight + histogram[b, 0], total + histogram[b, 1]
        squares += histogram[b, 2]
        gained += predicted[b] * (2 * histogram[b, 1] - predicted[b] * histogram[b, 0])
    whole = squares - total * total / weight
    return 1 - (squares - gained) / whole if whole > 1e-12 * squares else np.nan


@helper
def _auc(histogram: np.ndarray, predicted: np.ndarray) -> float:
    """For a y of 0 and 1."""
    ones = zeros = lead = 0.0
    for a in range(len(predicted)):
        ones, zeros = ones + histogram[a, 1], zeros + (histogram[a, 0] - histogram[a, 1])
        for b in range(len(predicted) if histogram[a, 1] else 0):
            side = int(predicted[a] > predicted[b]) - int(predicted[a] < predicted[b])
            lead += side * histogram[a, 1] * (histogram[b, 0] - histogram[b, 1])
    return 0.5 + lead / (2 * ones * zeros) if ones > 0 and zeros > 0 else np.nan
