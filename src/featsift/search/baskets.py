"""Every way to spend a budget on the units in doubt, which no single exchange may reach."""

import itertools
from dataclasses import replace

import numpy as np

from featsift import parallel
from featsift.data.units import first_of_each
from featsift.search.ground import Goal, Ground

# So many units can fill a budget in at most 924 ways, of which the best few go on to all the folds.
IN_DOUBT, FINALISTS = 12, 20


def best_baskets(
    ground: Ground, goal: Goal, order: np.ndarray, chosen: np.ndarray
) -> list[np.ndarray]:
    """The best lists, by one fold, that differ from ``chosen`` only near its edge."""
    forced = ground.units.forced
    affordable = [unit for unit in order.tolist() if goal.allows(np.union1d(forced, [unit]))]
    ranked = first_of_each(forced, order[np.isin(order, chosen)], affordable).tolist()
    sure = max(len(forced), min(len(chosen) - IN_DOUBT // 2, len(ranked) - IN_DOUBT))
    lists = _full_lists(goal, ranked[:sure], ranked[sure : sure + IN_DOUBT])
    one = replace(ground, folds=ground.folds[-1:], pooled=False)
    losses = parallel.run(lambda units: one.losses([units])[0], lists, local=True)
    return [lists[i] for i in np.argsort(losses, kind="stable")[:FINALISTS]]


def _full_lists(goal: Goal, sure: list[int], doubtful: list[int]) -> list[np.ndarray]:
    """The lists within the limits that have no room for one more unit."""
    subsets = (itertools.combinations(doubtful, size) for size in range(len(doubtful) + 1))
    allowed = [some for some in itertools.chain(*subsets) if goal.allows([*sure, *some])]
    roomy = {less for some in allowed[1:] for less in itertools.combinations(some, len(some) - 1)}
    return [np.array([*sure, *some], np.int64) for some in allowed if some not in roomy]
