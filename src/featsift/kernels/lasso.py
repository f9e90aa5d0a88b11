"""Coordinate descent for the lasso, on a Gram matrix."""

import numpy as np

from featsift.kernels.compile import REGROUP, kernel


@kernel(fastmath=REGROUP)
def descend(
    gram: np.ndarray,
    gradient: np.ndarray,
    coefficients: np.ndarray,
    queue: np.ndarray,
    charges: np.ndarray,
    penalties: np.ndarray,
    precision: float,
    most: int,
    path: np.ndarray,
) -> tuple[int, bool]:
    """Minimise ½‖Y − XB‖² + λ·Σⱼ chargeⱼ·‖Bⱼ‖ for each penalty λ in turn (Friedman et al., 2010).

    ``gram`` starts with X'X, whose columns are visited in the order of ``queue``.
    ``coefficients`` (B') and ``gradient`` ((Y − XB)'X) are outputs x columns, and
    are updated in place. With d = gramⱼⱼ and z = gradientⱼ + d·Bⱼ, Bⱼ ← max(0, 1 − λ/‖z‖)·z/d.
    A penalty is solved when no step moves the gradient by ``precision`` times it, and goes into
    ``path``. Returns how many were, and whether the last charges for ``most`` columns. It gives up
    once a penalty has cost as much as solving for the columns in use would.
    """
    outputs, width = coefficients.shape
    earlier = gradient.copy()
    for step in range(len(penalties)):
        # The path is straight until a column enters or leaves, so start further along that line.
        ahead = 0.0
        if step > 1:
            ahead = (penalties[step] - penalties[step - 1]) / (
                penalties[step - 1] - penalties[step - 2]
            )
        for k in range(outputs):
            for j in range(width):
                if step > 1:
                    coefficients[k, j] += ahead * (coefficients[k, j] - path[step - 2, k, j])
                slope = gradient[k, j]
                gradient[k, j], earlier[k, j] = slope + ahead * (slope - earlier[k, j]), slope
        tolerance, work, moved, used = max(precision * penalties[step], 1e-9), 0.0, True, 0.0
        while moved:
            if work > 2e5 + 20 * outputs * width * used + used**3:
                return step, False
            moved, used = False, 0.0
            work += 8 * outputs * width
            for j in queue:
                curvature, penalty, pull, size = gram[j, j], penalties[step] * charges[j], 0.0, 0.0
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
                if shrink > 0 and distance <= tolerance * tolerance:
                    used += charges[j] * (size > 0)
                    continue
                moved, row = True, gram[j]
                used += charges[j] * (shrink > 0)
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
            return step + 1, True
    return len(penalties), False


@kernel(fastmath=True)
def weigh_pulls(
    links: np.ndarray, fitted: np.ndarray, bars: np.ndarray, working: np.ndarray, pull: np.ndarray
) -> int:
    """How many solutions in a row leave no gradient above their bar, outside the working places.

    ``fitted`` is solutions x outputs x places. ``pull`` gets each place's largest gradient among
    the other solutions, as a share of the bar.
    """
    squares, right = np.empty(len(pull)), 0
    for step in range(len(fitted)):
        squares[:] = 0.0
        for k in range(len(links)):
            link, fit = links[k], fitted[step, k]
            for j in range(len(pull)):
                squares[j] += (link[j] - fit[j]) ** 2
        bar, over = bars[step] ** 2, 0
        for j in working:
            squares[j] = min(squares[j], bar)
        for j in range(len(pull)):
            over += squares[j] > bar
        if right == step and not over:
            right += 1
        else:
            for j in range(len(pull)):
                pull[j] = max(pull[j], squares[j] / bar)
    for j in range(len(pull)):
        pull[j] = np.sqrt(pull[j])
    return right
