"""Walking each tree's held-out rows down it."""

import numpy as np
from numpy import int32, int64, uint8, uint32, uint64

from featsift.kernels.compile import helper, kernel
from featsift.kernels.forest import HELD_OUT, Features, Table, Trees, with_role

BATCH = 512


@helper
def _descend(table: Table, features: Features, trees: Trees, t: int, node: int, row: int) -> int:
    f = uint32(trees.feature[t, node])
    code = table.codes[
        uint64(features.column[f]), uint32(features.donors[uint64(features.seen_in[f]), row])
    ]
    side = (trees.right[t, node, code >> uint8(6)] >> uint64(code & uint8(63))) & uint64(1)
    return uint32(trees.child[t, node] + int64(side))


@kernel
def permutation_losses(
    table: Table,
    features: Features,
    trees: Trees,
    depth: int,
    donors: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Fill zeroed trees x features with the rise in held-out error from taking ``donors``' values.

    Only a feature on a row's path can change its leaf, and only from its first node on. So for
    each level, the rows that meet a new feature there walk down again with the donor's value.
    """
    n, squares = len(table.y), np.empty(trees.value.shape[1])
    rows, path = np.empty(n + 1, int32), np.empty((depth + 1, BATCH), int32)
    again, at = np.empty(BATCH + 1, int32), np.empty(BATCH + 1, int32)
    swapped = np.empty(BATCH + 1, int32)
    for t in range(len(trees.roles)):
        for node in range(len(squares)):
            squares[node] = 0.0
            for k in range(trees.value.shape[2]):
                squares[node] += trees.value[t, node, k] ** 2
        held_out, weight = with_role(table, trees.roles[t], HELD_OUT, rows), 0.0
        for first in range(0, held_out, BATCH):
            batch = rows[first : min(first + BATCH, held_out)]
            for i in range(len(batch)):
                path[0, i], weight = 0, weight + table.weights[uint32(batch[i])]
            for level in range(depth):
                for i in range(len(batch)):
                    node, row = uint32(path[level, i]), uint32(batch[i])
                    path[level + 1, i] = _descend(table, features, trees, t, node, row)
            for level in range(depth):
                count = 0
                for i in range(len(batch)):
                    node = uint32(path[level, i])
                    f, new = trees.feature[t, node], path[level + 1, i] != node
                    for above in range(level):
                        new &= trees.feature[t, uint32(path[above, i])] != f
                    slot = uint32(count)
                    again[slot], at[slot], swapped[slot], count = i, node, f, count + new
                for _ in range(level, depth):
                    for m in range(count):
                        node, row = uint32(at[m]), uint32(batch[uint32(again[m])])
                        donor = uint32(donors[row])
                        taken = donor if trees.feature[t, node] == swapped[m] else row
                        at[m] = _descend(table, features, trees, t, node, taken)
                for m in range(count):
                    row, end = uint32(batch[uint32(again[m])]), uint32(at[m])
                    leaf, output = uint32(path[depth, uint32(again[m])]), uint32(table.output[row])
                    shift = trees.value[t, end, output] - trees.value[t, leaf, output]
                    rise = squares[end] - squares[leaf] - 2 * table.y[row] * shift
                    losses[t, uint32(swapped[m])] += table.weights[row] * rise
        for f in range(losses.shape[1]):
            losses[t, f] /= weight if weight else 1.0
