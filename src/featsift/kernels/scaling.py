"""Standardising the columns that a model is fitted to."""

import numpy as np

from featsift.kernels.compile import REGROUP, kernel


@kernel(fastmath=REGROUP)
def locate(values: np.ndarray, weights: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> None:
    """Each row of ``values``: its weighted mean, and its standard deviation once NaN is that mean.

    Sums are taken from an observed value, so that a constant has a spread of exactly 0, and in
    units of the mean deviation, so that squares neither overflow nor vanish.
    """
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    for j in range(len(values)):
        column, origin = values[j], 0.0
        for i in range(len(column)):
            if column[i] == column[i]:
                origin = column[i]
                break
        seen = shift = reach = 0.0
        for i in range(len(column)):
            present = column[i] == column[i]
            step = weights[i] * (column[i] - origin) if present else 0.0
            seen += weights[i] if present else 0.0
            shift += step
            reach += abs(step)
        means[j], spreads[j] = origin, 0.0
        if reach > 0:
            mean, unit, squares = origin + shift / seen, seen / reach, 0.0
            for i in range(len(column)):
                deviation = (column[i] - mean) * unit if column[i] == column[i] else 0.0
                squares += weights[i] * deviation * deviation
            means[j], spreads[j] = mean, np.sqrt(squares / total) / unit


@kernel
def rescale(values: np.ndarray, fills: np.ndarray, centers: np.ndarray, scales: np.ndarray) -> None:
    """In each row of ``values``, in place: fill the NaNs, subtract the centre, then scale."""
    for j in range(len(values)):
        column, fill, center, factor = values[j], fills[j], centers[j], 1 / scales[j]
        for i in range(len(column)):
            column[i] = ((column[i] if column[i] == column[i] else fill) - center) * factor
