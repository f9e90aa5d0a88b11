"""The default search: a good order first, then a closer look at the small subsets."""

import numpy as np

from featsift.scores.engine import compute
from featsift.search.choice import Choice, Goal
from featsift.search.fold_model import FoldModel
from featsift.search.refine import refine
from featsift.search.shortlist import forest_gains, merged
from featsift.search.surrogates import ForestLoss, Linear

FEW, SHORTLIST = 8, 30
PROMISING = 1.1
TREE_POOL, LINEAR_POOL = 20, 60


def auto_search(model: FoldModel, goal: Goal) -> list[Choice]:
    """Rivals suited to the model. The caller's own estimator gets those of both kinds."""
    linear = Linear(model.train)
    rivals = [] if model.built_in == "linear" else _for_trees(model, goal, linear)
    return rivals if model.built_in == "lightgbm" else rivals + _for_linear(model, goal, linear)


def _for_trees(model: FoldModel, goal: Goal, linear: Linear) -> list[Choice]:
    """Three rivals: refined subsets, elimination by LightGBM's gain, and forward regression.

    Among many columns gain overlooks some, so the first cut also hears a forest, a marginal test
    and the regression.
    """
    data, forced = model.train, goal.forced
    straight = linear.forward(len(forced) + FEW, forced)
    opinions = [
        straight,
        *(np.argsort(key, kind="stable") for key in (-forest_gains(data), model.marginal)),
    ]
    order = np.arange(data.n_columns)
    eliminated = [size for size in goal.sizes if size >= min(len(forced) + FEW, data.n_columns)]
    for size in eliminated[::-1]:
        front = order[:size]
        gains = np.where(np.isin(front, forced), np.inf, model.gains(front))
        order[:size] = front[np.argsort(-gains, kind="stable")]
        if size == data.n_columns > SHORTLIST:
            order = merged(forced, order, *opinions)
    suggested = merged(forced, order[::2], order[1::2], *(opinion[:6] for opinion in opinions))
    pool = np.unique(np.concatenate([suggested[:TREE_POOL], order[: goal.refined_up_to], straight]))
    loss = ForestLoss(data.take(columns=pool), np.searchsorted(pool, order[: len(forced) + 4]))
    refined = refine(loss, pool, order, goal, thorough=False)

    def is_promising(subset: np.ndarray) -> bool:
        """Whether a subset is worth a fit. With few rows the forest is too unsure to say."""
        its, best = (
            loss(np.searchsorted(pool, np.sort(s))) for s in (subset, refined.best(len(subset)))
        )
        return its < PROMISING * best or data.n_rows < 200

    fronts = [straight[:size] for size in goal.sizes if size <= len(straight)]
    rivals = (
        [order[:size] for size in goal.sizes if size in eliminated or size == goal.k],
        [front for front in fronts if is_promising(front)],
    )
    return [
        refined,
        *(Choice(order, subsets=refined.subsets | {len(s): s for s in rival}) for rival in rivals),
    ]


def _for_linear(model: FoldModel, goal: Goal, linear: Linear) -> list[Choice]:
    """Forward regression, and the lasso's order, which is steadier where columns outnumber rows."""
    data, forced = model.train, goal.forced
    ridge, lasso = (
        np.nan_to_num(compute(data, name).strength, nan=-1) for name in ("ridge", "lasso")
    )
    shrunken = np.lexsort((-ridge, -lasso))
    order = merged(linear.forward(len(forced) + LINEAR_POOL, forced), shrunken)
    pool = np.union1d(merged(forced, order, shrunken)[:LINEAR_POOL], order[: goal.refined_up_to])
    loss = linear.loss_within(pool)
    refined = refine(lambda places: loss(pool[places]), pool, order, goal, thorough=True)
    return [refined, Choice(shrunken)]
