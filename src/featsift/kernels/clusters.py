"""The tests of `exchange` for rows that are independent only by whole units.

``unit`` numbers each row's unit, and ``by_unit`` holds the units' sums of ``facts``.
"""

import math

import numpy as np
from numpy import uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.exchange import (
    MOST_CELLS,
    ROWS,
    SQUARED_RR,
    SUM,
    WEIGHT,
    Entries,
    cell_of,
    entries_of,
    origin_and_unit,
)
from featsift.kernels.saddlepoint import atoms_of, is_lopsided, log_tails, misleads, shape

# After ROWS, WEIGHT and SUM, a unit's sums of wa, wa², war and (wr)²/m, for a column a.
A, AA, AR, RR = range(3, 7)
# The fewest units of which a test by signs can reach 0.05.
FEWEST_UNITS = 6
# Stretches of time are lengthened while neighbours' terms are more correlated than this.
LEAK = 0.04


@helper
def _unit_sums(
    entries: Entries, j: int, facts: np.ndarray, unit: np.ndarray, by_unit: np.ndarray
) -> np.ndarray:
    """The sums of the units that have the column, with it and the residuals centred."""
    values, rows = entries_of(entries, j)
    sums, rest = np.zeros((len(by_unit), RR + 1)), entries.rest[j]
    origin, scale = origin_and_unit(values, rest)
    for i in range(len(values)):
        if values[i] == values[i]:
            fact, into = facts[uint32(rows[i])], sums[uint32(unit[uint32(rows[i])])]
            a = (values[i] - origin) * scale
            for field in range(A):
                into[field] += fact[field]
            into[A] += fact[WEIGHT] * a
            into[AA] += fact[WEIGHT] * a * a
            into[AR] += fact[SUM] * a
            into[RR] += fact[SQUARED_RR]
    used, weight, total_a, total_r = 0, 0.0, 0.0, 0.0
    for g in range(len(sums)):
        if rest == rest:
            for field in range(A):
                sums[g, field] = by_unit[g, field]
            sums[g, RR] = by_unit[g, SQUARED_RR]
        weight, total_a = weight + sums[g, WEIGHT], total_a + sums[g, A]
        total_r += sums[g, SUM]
        for field in range(RR + 1):
            sums[used, field] = sums[g, field]
        used += sums[g, ROWS] > 0
    mean_a, mean_r = total_a / weight, total_r / weight
    for own in sums[:used]:
        own[RR] -= mean_r * (2 * own[SUM] - mean_r * own[WEIGHT]) * own[WEIGHT] / own[ROWS]
        own[SUM] -= mean_r * own[WEIGHT]
        own[AR] -= mean_r * own[A] + mean_a * own[SUM]
        own[AA] -= mean_a * (2 * own[A] - mean_a * own[WEIGHT])
        own[A] -= mean_a * own[WEIGHT]
    return sums[:used]


@helper
def _neighbours(sums: np.ndarray, field: int) -> float:
    lagged = squares = 0.0
    for g in range(len(sums)):
        lagged += sums[g, field] * sums[g - 1, field] * (g > 0)
        squares += sums[g, field] ** 2
    return lagged / squares + 1 / len(sums)  # centring takes that much away


@helper
def _leak(sums: np.ndarray) -> float:
    """The correlation of neighbouring stretches' terms, by Bartlett's product rule."""
    return min(max(_neighbours(sums, A) * _neighbours(sums, SUM), 0.0), 0.9)


@helper
def _lengthened(sums: np.ndarray) -> np.ndarray:
    """Stretches joined in pairs until the column or the residuals forget their neighbours."""
    while len(sums) >= 2 * FEWEST_UNITS and _leak(sums) > LEAK:
        joined = np.zeros((len(sums) // 2, RR + 1))
        for g in range(len(sums)):
            for field in range(RR + 1):
                joined[g * len(joined) // len(sums), field] += sums[g, field]
        sums = joined
    return sums


@kernel
def line_tests(
    entries: Entries, facts: np.ndarray, unit: np.ndarray, by_unit: np.ndarray, in_order: bool
) -> np.ndarray:
    """Rows of the number of units, the slope's jackknife t, a test by exchange, and t's freedom.

    The second test exchanges whole units, and rows within them. It is given as a correlation, the
    number of rows that it is worth, and a log p-value that is -inf unless skew matters.
    """
    out, ones = np.zeros((6, len(entries.count))), np.empty(0)
    for j in range(len(entries.count)):
        sums = _unit_sums(entries, j, facts, unit, by_unit)
        sums = _lengthened(sums) if in_order else sums
        units, total = len(sums), np.zeros(RR + 1)
        for own in sums:
            for field in range(RR + 1):
                total[field] += own[field]
        out[0, j], out[4, j] = units, -np.inf
        if units < 2 or not total[AA] * total[RR] > 0:
            continue
        slope, spread = total[AR] / total[AA], 0.0
        a, r, between_a, between_r = np.empty(units), np.empty(units), 0.0, 0.0
        aa = total[AA] * total[ROWS] / total[WEIGHT]
        for g in range(units):
            own = sums[g]
            others = total[WEIGHT] - own[WEIGHT]
            left = total[AA] - own[AA] - own[A] ** 2 / others
            without = (total[AR] - own[AR] - own[A] * own[SUM] / others) / left
            spread += (slope - (without if left > 1e-9 * total[AA] else 0.0)) ** 2
            a[g] = own[A] / own[WEIGHT] * math.sqrt(own[ROWS])
            r[g] = own[SUM] / math.sqrt(own[ROWS])
            between_a, between_r = between_a + a[g] ** 2, between_r + r[g] ** 2
            aa += a[g] ** 2 - own[A] ** 2 / own[WEIGHT] * total[ROWS] / total[WEIGHT]
        within = max(aa - between_a, 0.0) * max(total[RR] - between_r, 0.0)
        variance = between_a * between_r / (units - 1) + within / max(total[ROWS] - units, 1.0)
        leak = _leak(sums) if in_order else 0.0
        worth = (1 - leak) / (1 + leak)  # of a stretch, in independent ones
        spread, out[5, j] = spread / worth, (units - 1) * worth
        out[1, j] = slope / math.sqrt(spread * (units - 1) / units)
        out[2, j], out[3, j] = total[AR] / math.sqrt(aa * total[RR]), 1 + aa * total[RR] / variance
        z = total[AR] / math.sqrt(variance)
        n, _, _, r_skewness, r_kurtosis = shape(r, ones)
        _, _, _, skewness, kurtosis = shape(a, ones)
        share = between_a * between_r / (units - 1) / variance
        skewness *= r_skewness * share**1.5 / math.sqrt(n)
        kurtosis *= r_kurtosis * share**2 / n
        if is_lopsided(n, r_skewness, r_kurtosis) and misleads(z, skewness, kurtosis):
            out[4, j] = log_tails(z, atoms_of(a, ones), atoms_of(r, ones), n)
    return out


@kernel
def cell_tests(
    entries: Entries,
    cuts: np.ndarray,
    facts: np.ndarray,
    unit: np.ndarray,
    by_unit: np.ndarray,
    parts: np.ndarray,
) -> np.ndarray:
    """Rows of two statistics of the residuals' sums by cell, over ``parts`` runs of units.

    The first is χ² with each cell's variance under exchange. The second is Σ xₘ·xₙ over pairs of
    units' contributions, in standard deviations under a change of their signs.
    """
    out = np.zeros((2, len(cuts)))
    for j in range(len(cuts)):
        values, rows = entries_of(entries, j)
        units, spare = parts[j], cell_of(entries.rest[j], cuts[j])
        width = spare + 1
        for value in values:
            width = max(width, min(cell_of(value, cuts[j]) + 1, MOST_CELLS))
        # The rows, then the residuals, of each cell and unit; the last cell is the whole unit.
        table = np.zeros((2, width + 1, units))
        n = squares = between = 0.0
        for g in range(len(by_unit)):
            for cell in (spare, width):
                table[0, cell, g * units // len(by_unit)] += by_unit[g, ROWS]
                table[1, cell, g * units // len(by_unit)] += by_unit[g, SUM]
            n, squares = n + by_unit[g, ROWS], squares + by_unit[g, SQUARED_RR]
        for i in range(len(values)):
            cell, g = cell_of(values[i], cuts[j]), unit[rows[i]] * units // len(by_unit)
            for k, field in enumerate((ROWS, SUM)):
                table[k, cell, g] += facts[rows[i], field]
                table[k, spare, g] -= facts[rows[i], field]
        for g in range(units):
            between += table[1, width, g] ** 2 / table[0, width, g]
        within = max(squares - between, 0.0) / max(n - units, 1.0)
        x, own, pairs, products = np.zeros((width, units)), np.zeros(units), 0.0, 0.0
        for cell in range(width):
            size = total = bunched = 0.0
            for g in range(units):
                size, total = size + table[0, cell, g], total + table[1, cell, g]
            if not 1e-9 < size / n < 1 - 1e-9:
                continue
            for g in range(units):
                whole = table[0, width, g]
                bunched += (table[0, cell, g] - whole * size / n) ** 2 / whole / (1 - size / n)
                x[cell, g] = (table[1, cell, g] - table[1, width, g] * size / n) / math.sqrt(size)
                own[g] += x[cell, g] ** 2
            out[0, j] += total**2 / (bunched * between / (units - 1) + (size - bunched) * within)
            pairs += total**2 / size
            for other in range(cell + 1):
                product = 0.0
                for g in range(units):
                    product += x[cell, g] * x[other, g]
                products += product**2 * (1 + (other < cell))
        for g in range(units):
            pairs, products = pairs - own[g], products - own[g] ** 2
        out[1, j] = pairs / math.sqrt(2 * products) if products > 0 else 0.0
    return out
