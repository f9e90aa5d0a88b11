"""The default search: a good order first, then a closer look at the small subsets."""

import numpy as np

from featsift.scores.engine import compute
from featsift.scores.marginal import marginal_log_pvalues
from featsift.search.choice import Choice, Goal
from featsift.search.fold_model import FoldModel
from featsift.search.refine import refine
from featsift.search.shortlist import forest_gains, interleave
from featsift.search.surrogates import ForestLoss, Linear

SHORTLIST = 30
TREE_POOL, LINEAR_POOL = 20, 60


def auto_search(model: FoldModel, goal: Goal) -> list[Choice]:
    """Rivals suited to the model. The caller's own estimator gets those of both kinds."""
    linear = Linear(model.train)
    rivals = [] if model.built_in == "linear" else _for_trees(model, goal, linear)
    return rivals if model.built_in == "lightgbm" else rivals + _for_linear(model, goal, linear)


def _for_trees(model: FoldModel, goal: Goal, linear: Linear) -> list[Choice]:
    """Eliminate by LightGBM's gain, which alone would miss what it cannot see among many columns."""
    data, forced = model.train, goal.forced
    opinions = [linear.forward(len(forced) + 8, forced)]
    opinions += [
        np.argsort(-forest_gains(data), kind="stable"),
        np.argsort(marginal_log_pvalues(data), kind="stable"),
    ]
    order = np.arange(data.n_columns)
    for size in goal.sizes[::-1]:
        front = order[:size]
        gains = np.where(np.isin(front, forced), np.inf, model.gains(front))
        order[:size] = front[np.argsort(-gains, kind="stable")]
        if size == data.n_columns > SHORTLIST:
            order = np.concatenate([forced, interleave([order, *opinions], forced)])
    pool = interleave([order[::2], order[1::2], *(opinion[:6] for opinion in opinions)], forced[:0])
    pool = np.union1d(pool[:TREE_POOL], order[: goal.refined_up_to])
    refined = refine(ForestLoss(data.take(columns=pool)), pool, order, goal, thorough=False)
    return [refined, Choice(order)]


def _for_linear(model: FoldModel, goal: Goal, linear: Linear) -> list[Choice]:
    """Forward regression, and the lasso's order, which is steadier where columns outnumber rows."""
    data, forced = model.train, goal.forced
    ridge, lasso = (
        np.nan_to_num(compute(data, name).strength, nan=-1) for name in ("ridge", "lasso")
    )
    shrunken = np.lexsort((-ridge, -lasso))
    order = interleave(
        [np.concatenate([linear.forward(LINEAR_POOL, forced), shrunken])], forced[:0]
    )
    pool = np.union1d(
        interleave([order, shrunken], forced[:0])[:LINEAR_POOL], order[: goal.refined_up_to]
    )
    loss = linear.loss_within(pool)
    refined = refine(lambda places: loss(pool[places]), pool, order, goal, thorough=True)
    return [refined, Choice(shrunken)]
