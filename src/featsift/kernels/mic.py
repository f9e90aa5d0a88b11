"""The characteristic matrix behind MIC and TIC, from the definitions of Reshef et al.

One axis is cut into q rows of even size, and the other into the columns that tell most about the
row. Columns are runs of clumps, and a run of m points, m_i of them in row i, costs
m log m - Σ m_i log m_i. ``counts[i, t]`` is the number of points of row i in the first t clumps,
with a last row of totals.
"""

import numpy as np
from numpy import int32, uint32

from featsift.kernels.compile import helper, kernel
from featsift.kernels.sorting import Ranks
from featsift.kernels.ties import column, equal_frequency, gather, restrict, spread, tie_sizes

# Costs run to n log n, so differences below this are rounding error.
SLACK = 1e-7
MANY_COLUMNS = 8


@kernel
def paired_levels(ranks: Ranks, j: int, target: Ranks, n: int) -> np.ndarray:
    """For x order and then y order: the sorted axis's levels, and the other axis's beside them."""
    order, level = column(ranks, j)
    y_order, y_level = restrict(target.order, target.level, order, n)
    x_at, y_at, out = np.empty(n, int32), np.empty(n, int32), np.empty((2, 2, len(order)), int32)
    spread(order, level, x_at)
    spread(y_order, y_level, y_at)
    for i in range(len(order)):
        out[0, 0, i], out[0, 1, i] = level[i], y_at[order[i]]
        out[1, 0, i], out[1, 1, i] = y_level[i], x_at[y_order[i]]
    return out


@kernel
def score_grids(
    pairs: np.ndarray,
    xlogx: np.ndarray,
    budget: float,
    clump_factor: float,
    row_counts: tuple[int, int],
    equicharacteristic: bool,
    best: float,
) -> tuple[float, float]:
    """The largest normalised information, and the sum, over grids with these numbers of rows.

    With ``best`` at 0 or more only the largest is wanted, and grids that cannot pass it are
    skipped. ``equicharacteristic`` keeps to grids whose evenly cut axis has the more bins.
    """
    n, total, only_best = pairs.shape[2], 0.0, best >= 0
    ones, row_of = np.empty(0), np.empty(n, int32)
    sizes = (
        tie_sizes(pairs[1, 0], pairs[1, 0], ones, np.empty(n)),
        tie_sizes(pairs[0, 0], pairs[0, 0], ones, np.empty(n)),
    )
    for rows in range(*row_counts):
        for axis in range(2):
            most = int(budget / rows)
            clumps = max(int(clump_factor * most), 1)
            # Of a square grid's two orientations, the one with x cut evenly counts.
            most = min(most, rows - 1 + axis) if equicharacteristic else most
            if most < 2 or best >= 1:
                continue
            q = equal_frequency(sizes[axis], rows, row_of)
            counts = _clump_counts(pairs[axis, 0], gather(row_of, pairs[axis, 1]), q, clumps)
            if q < 2 or counts.shape[1] < 3:
                continue
            if only_best:
                best = _improve(counts, xlogx, most, best)
                continue
            costs = _least_costs(counts, xlogx, most)
            for width in range(2, most + 1):
                total += (costs[1] - costs[width]) / (n * np.log(min(width, q)))
    return best, total


@helper
def _clump_counts(level: np.ndarray, row: np.ndarray, q: int, most: int) -> np.ndarray:
    n = len(row)
    label = row
    if level[-1] + 1 < n:  # a tie that spans several rows is a clump of its own
        label, mixed = row.copy(), np.zeros(level[-1] + 1, np.uint8)
        for i in range(1, n):
            same = level[uint32(i)] == level[uint32(i - 1)]
            if same & (row[uint32(i)] != row[uint32(i - 1)]):
                mixed[uint32(level[i])] = 1
        for i in range(n):
            label[i] = -1 - level[i] if mixed[uint32(level[i])] else row[i]
    ends, k = np.empty(n, int32), 0
    for i in range(1, n):
        ends[uint32(k)] = i
        k += label[uint32(i)] != label[uint32(i - 1)]
    ends[k] = n
    k += 1
    if k > most:
        sizes, merged = np.empty(k), np.empty(k, int32)
        sizes[0] = ends[0]
        for t in range(1, k):
            sizes[uint32(t)] = ends[uint32(t)] - ends[uint32(t - 1)]
        k = equal_frequency(sizes, most, merged)
        for t in range(len(merged)):
            ends[uint32(merged[t])] = ends[t]
    counts, running = np.zeros((q + 1, k + 1), int32), np.zeros(q + 1, int32)
    for t in range(k):
        for i in range(running[q], ends[t]):
            running[uint32(row[uint32(i)])] += 1
        running[q] = ends[t]
        for i in range(q + 1):
            counts[i, t + 1] = running[i]
    return counts


@helper(inline="always")
def _cost(counts: np.ndarray, xlogx: np.ndarray, s: int, t: int) -> float:
    q, s, t = len(counts) - 1, uint32(s), uint32(t)
    cost = xlogx[uint32(counts[q, t] - counts[q, s])]
    for i in range(q):
        cost -= xlogx[uint32(counts[i, t] - counts[i, s])]
    return cost


@helper(fastmath=True)
def _least_costs(counts: np.ndarray, xlogx: np.ndarray, most: int) -> np.ndarray:
    """The least cost of at most 1, 2, ... ``most`` columns, by dynamic programming."""
    q, k = len(counts) - 1, counts.shape[1] - 1
    least, cost = np.zeros((most + 1, k + 1)), np.empty(k)
    for t in range(1, k + 1):
        layers = most if t == k else most - 1
        starts = t if layers > 1 else 1
        for s in range(starts):
            cost[s] = xlogx[uint32(counts[q, t] - counts[q, s])]
        for i in range(q):
            row, end = counts[i], counts[i, t]
            for s in range(starts):
                cost[s] -= xlogx[uint32(end - row[s])]
        least[1, t] = cost[0]
        for width in range(2, layers + 1):
            fewer, low = least[width - 1], cost[0]
            for s in range(t):
                low = min(low, fewer[s] + cost[s])
            least[width, t] = low
    return least[:, k].copy()


@helper
def _improve(counts: np.ndarray, xlogx: np.ndarray, most: int, best: float) -> float:
    """The larger of ``best`` and these grids' scores, computing only what bounds leave open."""
    q, k = len(counts) - 1, counts.shape[1] - 1
    n, whole, floor = counts[q, k], _cost(counts, xlogx, 0, k), 0.0
    for t in range(k):
        floor += _cost(counts, xlogx, t, t + 1)
    exact_up_to = min(most, k)
    if most >= max(q, MANY_COLUMNS):
        # From q columns on the divisor is fixed, so the widest grid is the best of those.
        enough = whole - best * n * np.log(q)
        cost, bound, price = _priced_search(counts, xlogx, most, whole, floor, enough)
        best = max(best, (whole - cost) / (n * np.log(q)))
        exact_up_to = min(q - 1, k)
    else:
        bound, price = floor, 0.0
    while exact_up_to > 1:
        lowest = max(floor, bound + price * (most - exact_up_to))
        if whole - lowest + SLACK > best * n * np.log(min(exact_up_to, q)):
            break
        exact_up_to -= 1
    if exact_up_to > 1:
        costs = _least_costs(counts, xlogx, exact_up_to)
        for width in range(2, exact_up_to + 1):
            best = max(best, (whole - costs[width]) / (n * np.log(min(width, q))))
    return best


@helper
def _priced_search(
    counts: np.ndarray, xlogx: np.ndarray, most: int, whole: float, floor: float, enough: float
) -> tuple[float, float, float]:
    """The least cost of ``most`` columns if it is below ``enough``, a lower bound, and its price.

    Charging a price for each column in place of the limit gives a quick problem, whose optimum
    less the price of ``most`` columns bounds the true one from below (Lagrangian relaxation).
    """
    q, k = len(counts) - 1, counts.shape[1] - 1
    if k <= most:
        return floor, floor, 0.0
    few, few_cost, many, many_cost = 1, whole, k, floor
    price, bound, best_price = 1.2 + 0.8 * q, floor, 0.0
    for _ in range(30):
        total, width, _ = _priced_columns(counts, xlogx, price, 0.0, 0)
        if total - price * most > bound:
            bound, best_price = total - price * most, price
        if width <= most:
            stalled, few, few_cost = width == few, width, total - price * width
        else:
            stalled, many, many_cost = width == many, width, total - price * width
        if bound - SLACK > enough or few == most:
            return few_cost, bound, best_price
        next_price = (few_cost - many_cost) / (many - few)
        if few_cost - bound < price or (stalled and abs(next_price - price) < SLACK):
            break
        price = (
            min(max(next_price, price / 1.3), price * 1.3) if many == k or few == 1 else next_price
        )
    gap = min(few_cost, enough) - bound + SLACK
    return (
        min(few_cost, _priced_columns(counts, xlogx, best_price, gap, most)[2]),
        bound,
        best_price,
    )


@helper(fastmath={"nnan", "nsz", "reassoc"})
def _priced_columns(
    counts: np.ndarray, xlogx: np.ndarray, price: float, gap: float, most: int
) -> tuple[float, int, float]:
    """The least cost plus price, its number of columns, and the least cost of ``most`` columns
    among the grids within ``gap`` of that optimum.

    Splitting a column never raises its cost, so a start that has fallen a whole price behind
    can never catch up, and is dropped (Killick et al. 2012).
    """
    k = counts.shape[1] - 1
    total, width = np.zeros(k + 1), np.zeros(k + 1, int32)
    least = np.full((k + 1, most + 1), np.inf)
    least[0] = 0.0
    starts, cost, alive = np.zeros(k + 1, int32), np.empty(k + 1), 1
    for t in range(1, k + 1):
        low, chosen = np.inf, 0
        for c in range(alive):
            s = uint32(starts[c])
            cost[c] = _cost(counts, xlogx, s, t)
            chosen = starts[c] if total[s] + cost[c] < low else chosen
            low = min(low, total[s] + cost[c])
        total[t], width[t] = low + price, width[chosen] + 1
        kept = 0
        for c in range(alive):
            s = uint32(starts[c])
            behind = total[s] + cost[c] - low
            if most and behind <= gap:
                fewer, here = least[s], least[t, 1:]
                for w in range(most):
                    here[w] = min(here[w], fewer[w] + cost[c])
            starts[uint32(kept)] = s
            kept += behind <= price + gap
        starts[kept], alive = t, kept + 1
    return total[k], width[k], least[k, most]
