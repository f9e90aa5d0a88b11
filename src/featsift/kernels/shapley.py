"""Exact Shapley values of a decision tree, with absent columns averaged by the rows in each node.

A leaf of value v gives column i the amount v (oᵢ − zᵢ) ∫₀¹ Π_{j≠i} ((1 − t) zⱼ + t oⱼ) dt, where
oⱼ says whether the row meets the path's conditions on column j, and zⱼ is the share of training
rows that do. The integrand is a polynomial, so a few Gauss points give it exactly, and one pass
down the tree and one up serve all the leaves (Lundberg et al. 2020; Yu et al. 2022).
"""

import numpy as np

from featsift.kernels.compile import kernel


@kernel
def tree_paths(
    parent: np.ndarray, column: np.ndarray, cover: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """For the edge into each node, the last one above it on the same column (or 0), and its z.

    A node comes after its parent, and ``column`` is what that parent splits on. Also returns the
    most columns on any path.
    """
    earlier, distinct = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.int64)
    share, most = np.ones(len(parent)), 0
    for node in range(1, len(parent)):
        above = parent[node]
        while above and column[above] != column[node]:
            above = parent[above]
        earlier[node] = above
        share[node] = share[above] * max(cover[node] / cover[parent[node]], 1e-12)
        distinct[node] = distinct[parent[node]] + (above == 0)
        most = max(most, distinct[node])
    return earlier, share, most


@kernel
def add_shapley(
    parent: np.ndarray,
    column: np.ndarray,
    earlier: np.ndarray,
    share: np.ndarray,
    leaf: np.ndarray,
    met: np.ndarray,
    points: np.ndarray,
    masses: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add one tree's values to ``out``, columns x rows. ``leaf`` is 0 for an inner node.

    ``met`` is nodes x rows, and says whether the row meets the edge's own condition. It is
    overwritten with o, which takes in the earlier conditions on the same column.
    """
    nodes, rows = met.shape
    for node in range(1, nodes):
        now, then = met[node], met[earlier[node]]
        for i in range(rows):
            now[i] &= then[i]
    product = np.empty((nodes, rows))
    for k in range(len(points)):
        t = points[k]
        for i in range(rows):
            product[0, i] = 1.0
        for node in range(1, nodes):
            z, before = share[node], share[earlier[node]]
            on = ((1 - t) * z + t) / ((1 - t) * before + t)
            leaving, off = (1 - t) * z / ((1 - t) * before + t), z / before
            own, above, now, then = (
                product[node],
                product[parent[node]],
                met[node],
                met[earlier[node]],
            )
            for i in range(rows):
                own[i] = above[i] * (on if now[i] else leaving if then[i] else off)
        for node in range(nodes):
            own, value = product[node], leaf[node] * masses[k]
            for i in range(rows):
                own[i] *= value
        # Each edge takes back what the earlier one on its column gave to the leaves below it.
        for node in range(nodes - 1, 0, -1):
            z, before = share[node], share[earlier[node]]
            taken = (1 - before) / ((1 - t) * before + t)
            on, leaving = (1 - z) / ((1 - t) * z + t) - taken, -1 / (1 - t) - taken
            own, above, now, then = (
                product[node],
                product[parent[node]],
                met[node],
                met[earlier[node]],
            )
            total = out[column[node]]
            for i in range(rows):
                total[i] += own[i] * (on if now[i] else leaving if then[i] else 0.0)
                above[i] += own[i]
