"""Which way a model's predictions move with each ordered column, the others held fixed."""

import numpy as np

from featsift.data.dataset import Dataset

STEPS = 8
MOST_COLUMNS, MOST_ROWS = 100, 4000
# An effect has a direction if a curve that only goes that way carries this share of it.
MONOTONE = 0.8


def directions(data: Dataset, rows: np.ndarray, predictions: np.ndarray) -> list[str | None]:
    """For each column "up", "down" or "mixed", from an additive fit to these rows' predictions.

    A category has none. Several outputs give a direction only where they agree.
    """
    every = slice(None, None, -(-len(rows) // MOST_ROWS))
    bins, made = data.bins.take(rows[every], None), predictions[every]
    if made.shape[1] > 1 and data.target.n_classes and data.target.numeric:
        made = made @ np.arange(made.shape[1])[:, np.newaxis]
    made = made - made.mean(axis=0)
    made /= np.where(made.any(axis=0), np.abs(made).mean(axis=0), 1.0)
    spans = np.maximum(bins.counts - 1, STEPS)[:, np.newaxis]
    steps = -(-bins.codes.astype(np.int64) * STEPS // spans)  # 0 is for missing values still
    design = np.zeros((len(made), len(steps) * (STEPS + 1)), np.float32)
    design[np.arange(len(made)), steps + (STEPS + 1) * np.arange(len(steps))[:, np.newaxis]] = 1
    gram = (design.T @ design).astype(float)
    effects = np.linalg.solve(gram + np.eye(len(gram)), design.T @ made.astype(np.float32))
    effects = effects.reshape(len(steps), STEPS + 1, -1)
    sizes = np.diag(gram).reshape(-1, STEPS + 1)
    return [
        None if category else _direction(effect[1:][size[1:] > 0], size[1:][size[1:] > 0])
        for category, effect, size in zip(bins.category, effects, sizes, strict=True)
    ]


def _direction(effects: np.ndarray, sizes: np.ndarray) -> str:
    """``effects`` is steps x outputs, and ``sizes`` counts each step's rows."""
    from scipy.optimize import isotonic_regression

    effects = (effects - sizes @ effects / (sizes.sum() or 1.0)).T
    for name, up in (("up", True), ("down", False)) if len(sizes) > 1 else ():
        curves = [isotonic_regression(own, weights=sizes, increasing=up).x for own in effects]
        if (np.square(curves) @ sizes).sum() > MONOTONE * (np.square(effects) @ sizes).sum():
            return name
    return "mixed"
