"""Which way a model's predictions move with each ordered column, the others held fixed."""

import numpy as np

from featsift.data.dataset import Dataset

STEPS = 8
MOST_COLUMNS, MOST_ROWS = 100, 4000
# An effect has a direction if a curve that only goes that way carries this share of it.
MONOTONE = 0.8


def directions(data: Dataset, rows: np.ndarray, predictions: np.ndarray) -> list[str | None]:
    """For each column "up", "down" or "mixed", from an additive fit to these rows' predictions.

    A category has none. Several outputs that have no order among them give "mixed".
    """
    from scipy.optimize import isotonic_regression

    every = slice(None, None, -(-len(rows) // MOST_ROWS))
    bins, made = data.bins.take(rows[every], None), predictions[every]
    target = data.target
    if made.shape[1] > 1 and not (target.n_classes and target.numeric):
        return [None if category else "mixed" for category in bins.category]
    made = made[:, 0] if made.shape[1] == 1 else made @ np.arange(made.shape[1])
    made = made / (np.abs(made).max() or 1.0)
    spans = np.maximum(bins.counts - 1, STEPS)[:, np.newaxis]
    steps = -(-bins.codes.astype(np.int64) * STEPS // spans)  # 0 is for missing values still
    design = np.zeros((len(made), len(steps) * (STEPS + 1)), np.float32)
    design[np.arange(len(made)), steps + (STEPS + 1) * np.arange(len(steps))[:, np.newaxis]] = 1
    gram = (design.T @ design).astype(float)
    effects = np.linalg.solve(gram + np.eye(len(gram)), design.T @ (made - made.mean()))
    found: list[str | None] = []
    for effect, sizes in zip(
        *(a.reshape(-1, STEPS + 1)[:, 1:] for a in (effects, np.diag(gram))), strict=True
    ):
        effect, sizes, direction = effect[sizes > 0], sizes[sizes > 0], "mixed"
        effect = effect - effect @ sizes / (sizes.sum() or 1.0)
        for name, increasing in (("up", True), ("down", False)) if len(sizes) > 1 else ():
            curve = isotonic_regression(effect, weights=sizes, increasing=increasing).x
            direction = name if curve**2 @ sizes > MONOTONE * (effect**2 @ sizes) else direction
        found.append(direction)
    return [None if category else each for category, each in zip(bins.category, found, strict=True)]
