"""Running the search in each fold, on its training rows and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.records import Trace
from featsift.scores.cutoffs import significant
from featsift.search.choice import Choice, Goal
from featsift.search.fold_model import FoldModel
from featsift.search.shortlist import affordable

LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50)
OWN_SIZE = -1
CLIPPED_SHARE = 0.02

Search = Callable[[FoldModel, Goal], list[Choice]]
"""Returns one or more rival choices, the likeliest first."""
Candidate = tuple[int, int]
"""Which rival, and at what size. OWN_SIZE stands for the size that a method settles itself."""


@dataclass(frozen=True)
class Plan:
    """What every fold does. ``cautious`` clips the target's extremes and restrains LightGBM."""

    search: Search
    model: Any
    forced: np.ndarray
    k: int | None
    cautious: bool = False


@dataclass(frozen=True)
class Trial:
    """One fold's candidates and their predictions for its held-out rows, if it has any.

    ``evident`` counts the columns that look informative one by one.
    """

    rows: np.ndarray
    subsets: dict[Candidate, np.ndarray]
    predictions: dict[Candidate, np.ndarray]
    everything: np.ndarray
    nothing: np.ndarray
    pool: np.ndarray
    trace: Trace | None = None
    evident: int = 0


def ladder(width: int, fewest: int, k: int | None) -> list[int]:
    """The sizes to try, ascending: every one at first, then ever wider steps up to all columns."""
    sizes = [size for size in LADDER if size < 0.8 * width]
    sizes += [100 * 2**step for step in range(20) if 100 * 2**step < width / (1.5 + 2 * step)]
    sizes += [width, fewest, min(k or 0, width)]
    sizes += range(width) if width <= 10 else []
    return sorted({size for size in sizes if max(fewest, 1) <= size <= width})


def run_trial(fold: Fold | None, data: Dataset, plan: Plan) -> Trial:
    """Search on a fold's training rows, or with no fold on all rows."""
    train = data if fold is None else data.take(fold[0])
    held_out = np.empty(0, np.int64) if fold is None else fold[1]
    pool = affordable(train, plan.forced, data.n_rows, plan.k or 0)
    if len(pool) < data.n_columns or data.source.on_disk:
        data = data.take(columns=pool)
        data = data if data.is_sparse else data.in_memory()
        train = data if fold is None else data.take(fold[0])
    if plan.cautious and not train.target.n_classes:
        y = train.target.values
        low, high = np.quantile(y, [CLIPPED_SHARE, 1 - CLIPPED_SHARE])
        train = (
            train.with_target(replace(train.target, values=y.clip(low, high)))
            if low < high
            else train
        )
    model = FoldModel(
        plan.model, train, None if fold is None else data.take(held_out), plan.cautious
    )
    forced, sizes = np.searchsorted(pool, plan.forced), ladder(len(pool), len(plan.forced), plan.k)
    rivals = plan.search(model, Goal(sizes, forced, plan.k))
    subsets = {}
    for number, choice in enumerate(rivals):
        for size in sizes:
            subsets[number, size] = _with_forced(choice, size, forced)
        if choice.size is not None:
            own = choice.best(choice.size)
            subsets[number, OWN_SIZE] = np.concatenate([forced, own[~np.isin(own, forced)]])
    in_table = {candidate: pool[subset.astype(np.int64)] for candidate, subset in subsets.items()}
    if fold is None:
        return Trial(held_out, in_table, {}, held_out, held_out, pool, rivals[0].trace)
    predictions = {candidate: model.predictions(subset) for candidate, subset in subsets.items()}
    everything, nothing = model.predictions(np.arange(len(pool))), model.predictions(pool[:0])
    independent = train.resampler.n_units == train.n_rows
    evident = len(significant(model.marginal, 0.2, family_wise=False)) if independent else 0
    return Trial(held_out, in_table, predictions, everything, nothing, pool, evident=evident)


def _with_forced(choice: Choice, size: int, forced: np.ndarray) -> np.ndarray:
    best = np.asarray(choice.best(size), np.int64)
    absent = forced[~np.isin(forced, best)]
    optional = ~np.isin(best, forced)
    return np.concatenate([absent, best[~optional | (np.cumsum(optional) <= size - len(forced))]])
