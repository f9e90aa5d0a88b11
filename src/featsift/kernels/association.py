"""The loops behind the associations of columns."""

import numpy as np

from featsift.kernels.compile import REGROUP, kernel


@kernel(fastmath=REGROUP)
def may_exceed(
    products: np.ndarray, down: np.ndarray, across: np.ndarray, limit: float, found: np.ndarray
) -> None:
    """Mark each row i in which some |products[i, j]| + down[i]·across[j] is over the limit."""
    for i in range(len(down)):
        over, row, tail = False, products[i], down[i]
        for j in range(len(across)):
            over |= abs(row[j]) + tail * across[j] > limit
        found[i] = over


@kernel
def with_category(
    codes: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    present: np.ndarray,
    category: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    fewest: float,
) -> np.ndarray:
    """A category's squared association with each of ``others``, which may come out below 0.

    ``rows`` are those that it has, level after level. With a number it is the adjusted R². With a
    category it is Cramér's V² with Bergsma's correction, over the longer side: to reach 1, each
    must determine the other.
    """
    found = np.zeros(len(others))
    for k in range(len(others)):
        x, has, is_category = values[others[k]], present[others[k]], category[others[k]]
        width = 1
        for i in rows[: len(rows) * is_category]:
            width = max(width, int(x[i]) + 1)
        across, cells = np.zeros(width), np.zeros(width)
        n = total = squares = 0.0
        for i in rows:
            weight = weights[i] * has[i]
            n, total, squares = n + weight, total + weight * x[i], squares + weight * x[i] * x[i]
            across[int(x[i]) if is_category else 0] += weight
        # Σ over the levels of (their sum)² / their weight, for the number or for each indicator.
        explained = size = level_sum = 0.0
        levels = first = 0
        for place in range(len(rows)):
            i = rows[place]
            if has[i]:
                size += weights[i]
                if is_category:
                    cell = int(x[i])
                    level_sum += weights[i] * (2 * cells[cell] + weights[i]) / across[cell]
                    cells[cell] += weights[i]
                else:
                    level_sum += weights[i] * x[i]
            if place + 1 == len(rows) or codes[rows[place + 1]] != codes[i]:
                if size > 0:
                    explained += (level_sum if is_category else level_sum**2) / size
                    levels += 1
                for i in rows[first : (place + 1) * is_category]:
                    cells[int(x[i])] = 0
                size, level_sum, first = 0.0, 0.0, place + 1
        if n < fewest or n <= 1:
            continue
        if is_category:
            r, c = levels - 1, -1
            for weight in across:
                c += weight > 0
            most = max(r - r * r / (n - 1), c - c * c / (n - 1))
            found[k] = (explained - 1 - r * c / (n - 1)) / most if most > 0 else 0
        elif n > levels and squares - total**2 / n > 1e-18:
            found[k] = 1 - (squares - explained) / (squares - total**2 / n) * (n - 1) / (n - levels)
    return found
