"""Walking each tree's held-out rows down it."""

import numpy as np
from numpy import int32, int64, uint8, uint32, uint64

from featsift.kernels.compile import helper, kernel
from featsift.kernels.forest import HELD_OUT, Features, Table, Trees, with_role


@helper(forceinline=True)
def _descend(table: Table, features: Features, trees: Trees, t: int, node: int, row: int) -> int:
    f = uint32(trees.feature[t, node])
    code = table.codes[
        uint64(features.column[f]), uint32(features.donors[uint64(features.seen_in[f]), row])
    ]
    side = (trees.right[t, node, code >> uint8(6)] >> uint64(code & uint8(63))) & uint64(1)
    return uint32(trees.child[t, node] + int64(side))


@kernel
def predict(table: Table, features: Features, trees: Trees, depth: int, sums: np.ndarray) -> None:
    """Add each tree's held-out predictions to ``sums``: rows x (outputs, then a count)."""
    n, outputs = len(table.y), trees.value.shape[2]
    rows, at = np.empty(n + 1, int32), np.empty(n + 1, int32)
    for t in range(len(trees.roles)):
        count = with_role(table, trees.roles[t], HELD_OUT, rows)
        for i in range(count):
            at[i] = 0
        for _ in range(depth):  # level by level, so that no step waits for the one before
            for i in range(count):
                at[i] = _descend(table, features, trees, t, uint32(at[i]), uint32(rows[i]))
        for i in range(count):
            for k in range(outputs):
                sums[uint32(rows[i]), k] += trees.value[t, uint32(at[i]), k]
            sums[uint32(rows[i]), outputs] += 1


@kernel
def permutation_losses(
    table: Table, features: Features, trees: Trees, donors: np.ndarray, losses: np.ndarray
) -> None:
    """Fill zeroed trees x features with the rise in held-out error from taking ``donors``' values.

    Only a feature on a row's path can change its leaf, and only from its first node on.
    """
    rows, squares = np.empty(len(table.y) + 1, int32), np.empty(trees.value.shape[1])
    last_visit, visit = np.empty(len(features.column), int64), 0
    for f in range(len(last_visit)):
        last_visit[f] = 0
    for t in range(len(trees.roles)):
        for node in range(len(squares)):
            squares[node] = 0.0
            for k in range(trees.value.shape[2]):
                squares[node] += trees.value[t, node, k] ** 2
        weight = 0.0
        for i in range(with_role(table, trees.roles[t], HELD_OUT, rows)):
            row, visit = uint32(rows[i]), visit + 1
            y, output, weight = table.y[row], uint32(table.output[row]), weight + table.weights[row]
            leaf = _leaf(table, features, trees, t, uint32(0), row, -1, row)
            loss, start = squares[leaf] - 2 * y * trees.value[t, leaf, output], uint32(0)
            while start != leaf:
                f = uint32(trees.feature[t, start])
                if last_visit[f] != visit:
                    last_visit[f] = visit
                    end = _leaf(
                        table, features, trees, t, start, row, int64(f), uint32(donors[row])
                    )
                    losses[t, f] += table.weights[row] * (
                        squares[end] - 2 * y * trees.value[t, end, output] - loss
                    )
                start = _descend(table, features, trees, t, start, row)
        for f in range(losses.shape[1]):
            losses[t, f] /= weight if weight else 1.0


@helper(forceinline=True)
def _leaf(
    table: Table,
    features: Features,
    trees: Trees,
    t: int,
    node: int,
    row: int,
    swapped: int,
    donor: int,
) -> int:
    """Where a row ends up from this node, with the donor's value for one feature."""
    while trees.child[t, node] != node:
        node = _descend(
            table, features, trees, t, node, donor if trees.feature[t, node] == swapped else row
        )
    return node
