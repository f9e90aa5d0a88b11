"""Coordinate descent for the lasso, on a Gram matrix."""

import numpy as np

from featsift.kernels.compile import REGROUP, kernel


@kernel(fastmath=REGROUP)
def descend(
    gram: np.ndarray,
    gradient: np.ndarray,
    coefficients: np.ndarray,
    penalties: np.ndarray,
    tolerances: np.ndarray,
    patience: float,
    most: int,
    path: np.ndarray,
) -> int:
    """Minimise ½‖Y − XB‖² + λ·Σⱼ‖Bⱼ‖ for each penalty λ in turn (Friedman et al., 2010).

    ``gram`` is X'X. ``coefficients`` (B') and ``gradient`` ((Y − XB)'X) are outputs x columns, and
    are updated in place. With d = gramⱼⱼ and z = gradientⱼ + d·Bⱼ, Bⱼ ← max(0, 1 − λ/‖z‖)·z/d.
    A penalty is solved when no step moves the gradient by its tolerance, or after ``patience``
    operations. Each solution goes into ``path``, until one has ``most`` columns in use; returns
    how many there are.
    """
    outputs, width = coefficients.shape
    for step in range(len(penalties)):
        penalty, work, moved, used = penalties[step], 0.0, True, 0
        while moved and work < patience:
            moved, used = False, 0
            work += 8 * outputs * width
            for j in range(width):
                curvature, pull, size = gram[j, j], 0.0, 0.0
                for k in range(outputs):
                    z = gradient[k, j] + curvature * coefficients[k, j]
                    pull += z * z
                    size += abs(coefficients[k, j])
                shrink = 0.0
                if pull > penalty * penalty and curvature > 0:
                    shrink = (1 - penalty / np.sqrt(pull)) / curvature
                elif size == 0:
                    continue
                distance = 0.0
                for k in range(outputs):
                    z = gradient[k, j] + curvature * coefficients[k, j]
                    change = curvature * (shrink * z - coefficients[k, j])
                    distance += change * change
                if shrink > 0 and distance <= tolerances[step] * tolerances[step]:
                    used += size > 0
                    continue
                moved, row = True, gram[j]
                used += shrink > 0
                work += outputs * width
                for k in range(outputs):
                    slopes = gradient[k]
                    updated = shrink * (slopes[j] + curvature * coefficients[k, j])
                    change = updated - coefficients[k, j]
                    coefficients[k, j] = updated
                    for other in range(width):
                        slopes[other] -= change * row[other]
        for k in range(outputs):
            for j in range(width):
                path[step, k, j] = coefficients[k, j]
        if used >= most:
            return step + 1
    return len(penalties)
