"""Steps on sorted columns that the rank-based kernels share. An empty ``weights`` means ones."""

import numpy as np
from numpy import int32, uint32, uint64

from featsift.kernels.compile import helper
from featsift.kernels.sorting import Ranks


@helper
def column(ranks: Ranks, j: int) -> tuple[np.ndarray, np.ndarray]:
    """Column j's rows in ascending order, and their levels."""
    first, end = ranks.start[j], ranks.start[j] + ranks.count[j]
    return ranks.order[first:end], ranks.level[first:end]


@helper
def tie_sizes(
    order: np.ndarray, level: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """The weight of each level, in the front of ``out``."""
    sizes = out[: level[-1] + 1 if len(level) else 0]
    sizes[:] = 0.0
    if len(weights):
        for i in range(len(order)):
            sizes[uint32(level[i])] += weights[uint32(order[i])]
    else:  # marking where each level ends is quicker than counting into one cell
        for i in range(len(level)):
            sizes[uint32(level[i])] = i + 1.0
        before = 0.0
        for k in range(len(sizes)):
            end = max(sizes[k], before)
            sizes[k], before = end - before, end
    return sizes


@helper
def column_sizes(
    ranks: Ranks, j: int, weights: np.ndarray, total: float, out: np.ndarray
) -> np.ndarray:
    """`tie_sizes` of column j, where unstored zeros make the weight up to ``total``."""
    order, level = column(ranks, j)
    sizes = out[: ranks.levels[j]]
    if len(sizes) == len(order) and not len(weights) and ranks.zero[j] < 0:
        sizes[:] = 1.0
        return sizes
    sizes[len(tie_sizes(order, level, weights, out)) :] = 0.0
    if ranks.zero[j] >= 0:
        sizes[ranks.zero[j]] = total - sizes.sum()
    return sizes


@helper
def centre_ranks(sizes: np.ndarray) -> tuple[float, float]:
    """Replace tie sizes by mid-ranks less their mean. Returns the weight and the sum of squares."""
    total = 0.0
    for k in range(len(sizes)):
        total += sizes[k]
    below, squares = 0.0, 0.0
    for k in range(len(sizes)):
        size = sizes[k]
        sizes[k] = below + (size - total) / 2
        squares += size * sizes[k] ** 2
        below += size
    return total, squares


@helper
def equal_frequency(sizes: np.ndarray, wanted: int, bin_of: np.ndarray) -> int:
    """Cut levels into at most ``wanted`` bins of even weight, never splitting one (Reshef 2011).

    Fills ``bin_of`` for each level and returns the number of bins.
    """
    unplaced = 0.0
    for k in range(len(sizes)):
        unplaced += sizes[k]
    current, held, aim = 0, 0.0, unplaced / wanted
    for k in range(len(sizes)):
        if held > 0 and abs(held + sizes[k] - aim) >= abs(held - aim) and current + 1 < wanted:
            unplaced -= held
            current, held = current + 1, 0.0
            aim = unplaced / (wanted - current)
        bin_of[k] = current
        held += sizes[k]
    return current + 1


@helper
def bin_levels(sizes: np.ndarray, wanted: int, bin_of: np.ndarray) -> int:
    """One bin a level where they fit, and otherwise even bins, with a dominant level on its own."""
    if len(sizes) <= wanted:
        for k in range(len(sizes)):
            bin_of[k] = k
        return len(sizes)
    spike, total, below = 0, 0.0, 0.0
    for k in range(len(sizes)):
        if sizes[k] > sizes[spike]:
            spike, below = k, total
        total += sizes[k]
    if sizes[spike] * wanted < 2 * total or wanted < 3:
        return equal_frequency(sizes, wanted, bin_of)
    used = 0
    if spike > 0:
        share = int((wanted - 1) * below / (total - sizes[spike]) + 0.5)
        used = equal_frequency(sizes[:spike], min(max(share, 1), wanted - 2), bin_of)
    bin_of[spike] = used
    used += 1
    if spike + 1 == len(sizes):
        return used
    above = equal_frequency(sizes[spike + 1 :], wanted - used, bin_of[spike + 1 :])
    for k in range(spike + 1, len(sizes)):
        bin_of[k] += used
    return used + above


@helper
def spread(order: np.ndarray, values: np.ndarray, by_row: np.ndarray) -> None:
    """Write values that are in sorted order to their rows."""
    for i in range(len(order)):
        by_row[uint32(order[i])] = values[i]


@helper
def gather(by_row: np.ndarray, order: np.ndarray) -> np.ndarray:
    """``by_row[order]``, without the checks."""
    values = np.empty(len(order), by_row.dtype)
    for i in range(len(order)):
        values[i] = by_row[uint32(order[i])]
    return values


@helper
def restrict(
    order: np.ndarray, level: np.ndarray, rows: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """A sorted column on only some of its rows, with the levels numbered afresh."""
    if len(rows) == len(order):
        return order, level
    wanted = np.zeros(n, np.uint8)
    for i in range(len(rows)):
        wanted[uint32(rows[i])] = 1
    kept_order, kept_level = np.empty(len(rows) + 1, int32), np.empty(len(rows) + 1, int32)
    kept = 0
    for i in range(len(order)):
        kept_order[uint32(kept)], kept_level[uint32(kept)] = order[i], level[i]
        kept += wanted[uint32(order[i])]
    current, previous = -1, -1
    for i in range(kept):
        current += kept_level[i] != previous
        previous, kept_level[i] = kept_level[i], current
    return kept_order[:kept], kept_level[:kept]


@helper
def _all_distinct(level: np.ndarray) -> bool:
    ties, later = 0, level[1:]
    for i in range(len(later)):
        ties += later[i] == level[i]
    return ties == 0


@helper
def break_ties(order: np.ndarray, level: np.ndarray, by: np.ndarray, n: int) -> np.ndarray:
    """``order`` with each tie put in the sequence that its rows have in ``by``."""
    if len(order) == 0 or _all_distinct(level):
        return order
    spare = level[-1] + 1  # collects the rows of ``by`` that the column lacks
    level_at = np.full(n, spare, int32)
    spread(order, level, level_at)
    place = np.empty(spare + 1, int32)
    for i in range(len(level) - 1, -1, -1):
        place[uint32(level[i])] = i
    place[spare] = len(order)
    result = np.empty(len(order) + 1, int32)
    for i in range(len(by)):
        tie = uint32(level_at[uint32(by[i])])
        result[uint32(place[tie])] = by[i]
        place[tie] += tie != spare
    return result[:-1]


@helper(inline="always")
def draw(state: int, count: int) -> tuple[int, int]:
    """The next state of Knuth's 64-bit generator, and from it a number below ``count``."""
    state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
    return state, np.int64((state >> uint64(32)) * uint64(count) >> uint64(32))


@helper
def shuffle_ties(order: np.ndarray, level: np.ndarray, seed: int) -> np.ndarray:
    """Ties in a random order. The column's values join the seed, so equal columns get the same."""
    if len(order) == 0 or _all_distinct(level):
        return order
    state, first, result = uint64(seed), 0, np.empty(len(order), int32)
    for i in range(len(order)):
        state += uint64((order[i] * 40503 ^ level[i] * 30011) & 0xFFFFFF)
    for i in range(len(order)):
        first = first if level[i] == level[uint32(first)] else i
        state, place = draw(state, i - first + 1)
        result[i] = result[uint32(first + place)]
        result[uint32(first + place)] = order[i]
    return result
