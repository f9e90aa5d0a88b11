"""Quick stand-ins for a model's held-out loss on a subset, computed on training rows alone."""

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.inputs import is_sparse
from featsift.data.resampling import HELD_OUT
from featsift.models.design import Design
from featsift.models.forest import Forest

FOREST_ROWS = 6000
LEAF_ROWS = (4, 8, 16, 32)
LINEAR_ROWS = 20_000


class ForestLoss:
    """The out-of-bag squared error of a small forest. Every subset gets the same bags."""

    def __init__(self, data: Dataset, typical: np.ndarray) -> None:
        """The leaves get the size that suits the ``typical`` subset: large for a noisy target."""
        self.data = data = data.sample(FOREST_ROWS)
        base = Forest.on(data, depth=8, tree_rows=FOREST_ROWS // 2)
        self.roles = base.bags(data.rng("surrogate"), int(np.clip(24_000 // data.n_rows, 8, 32)))
        self.rows = np.flatnonzero((self.roles == HELD_OUT).any(axis=0)[base.table.units])
        self.y, self.weights = data.target.indicators()[self.rows], base.table.weights[self.rows]
        forests = [base.shaped(leaf_rows=rows) for rows in LEAF_ROWS]
        self.forest = min(forests, key=lambda forest: self._loss(forest, typical))

    def __call__(self, columns: np.ndarray) -> float:
        return self._loss(self.forest, columns)

    def _loss(self, forest: Forest, columns: np.ndarray) -> float:
        features = forest.features(columns)
        trees = forest.grow(
            features, self.roles, self.data.rng("surrogate trees"), min(len(columns), 6)
        )
        errors = forest.predict_held_out(features, trees)[self.rows] - self.y
        return float(np.einsum("nk,nk,n->", errors, errors, self.weights))


class Linear:
    """Least squares on the standardised, one-hot columns, with classes as 0/1 targets."""

    def __init__(self, data: Dataset) -> None:
        data = data.sample(LINEAR_ROWS)
        design, matrix = Design.learn(data, standardize=True)
        self.owner, self.n = design.owner, data.n_rows
        weights = np.ones(self.n) if data.weights is None else data.weights / data.weights.mean()
        self.root, y = np.sqrt(weights)[:, np.newaxis], data.target.indicators()
        self.y = (y - np.average(y, axis=0, weights=weights)) * self.root
        self.matrix = (
            matrix.multiply(self.root).tocsc() if is_sparse(matrix) else matrix * self.root
        )

    def forward(self, count: int, forced: np.ndarray) -> np.ndarray:
        """Columns in the order of forward regression, each charged for its degrees of freedom."""
        matrix, basis, residual = self.matrix, self.root / np.sqrt(self.n), self.y
        squares = np.ravel(
            (matrix.power(2) if is_sparse(matrix) else np.square(matrix)).sum(axis=0)
        )
        left = squares - np.square(matrix.T @ basis)[:, 0]
        order = forced.tolist()
        for step in range(min(count, self.owner[-1] + 1)):
            parallel.checkpoint()
            if step == len(order):
                free = left > 1e-8 * squares
                gains = np.square(matrix.T @ residual).sum(axis=1) / np.where(free, left, np.inf)
                merit = np.bincount(
                    self.owner, gains - 2 * free * np.square(residual).sum() / self.n
                )
                merit[np.bincount(self.owner, free) == 0] = merit[order] = -np.inf
                if merit.max() == -np.inf or 2 * basis.shape[1] > self.n:
                    break
                order.append(int(merit.argmax()))
            new = self._dense(np.flatnonzero(self.owner == order[step]))
            directions, lengths, _ = np.linalg.svd(
                new - basis @ (basis.T @ new), full_matrices=False
            )
            directions = directions[:, lengths > 1e-6 * np.sqrt(self.n)]
            basis = np.hstack([basis, directions])
            residual = residual - directions @ (directions.T @ residual)
            left = left - np.square(matrix.T @ directions).sum(axis=1)
        return np.array(order, np.int64)

    def loss_within(self, pool: np.ndarray) -> "RidgeLoss":
        places = np.flatnonzero(np.isin(self.owner, pool))
        matrix = self._dense(places)
        matrix = matrix - self.root @ (self.root.T @ matrix) / self.n
        return RidgeLoss(matrix, self.y, self.owner[places])

    def _dense(self, places: np.ndarray) -> np.ndarray:
        return (
            self.matrix[:, places].toarray() if is_sparse(self.matrix) else self.matrix[:, places]
        )


class RidgeLoss:
    """Ridge's generalised cross-validation error, from the Gram matrix."""

    def __init__(self, matrix: np.ndarray, y: np.ndarray, owner: np.ndarray) -> None:
        self.gram, self.links = matrix.T @ matrix + np.eye(len(owner)), matrix.T @ y
        self.total, self.n = np.square(y).sum(), len(y)
        self.places = {j: np.flatnonzero(owner == j) for j in set(owner.tolist())}

    def __call__(self, columns: np.ndarray) -> float:
        places = np.concatenate([self.places[j] for j in columns.tolist()])
        links = self.links[places]
        explained = np.sum(links * np.linalg.solve(self.gram[places][:, places], links))
        return float((self.total - explained) / max(1 - (len(places) + 1) / self.n, 1e-3) ** 2)
