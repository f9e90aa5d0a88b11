"""The default search: eliminate by importance, then by refitting, and exchange at a limit."""

from dataclasses import replace

import numpy as np

from featsift.search.baskets import best_baskets
from featsift.search.choice import Choice
from featsift.search.exchange import exchange
from featsift.search.ground import Goal, Ground
from featsift.search.registry import search

# From this many units down, each is judged by a refit without it, and no longer by importance.
REFITTED = 8
# An exchange takes hundreds of fits, so it sees this many rows x outputs, or at least these rows.
# All the rows then judge the list that it ends with.
EXCHANGE_CELLS, EXCHANGE_ROWS = 40_000, 4000


@search("auto")
def descend(ground: Ground, goal: Goal) -> Choice:
    """One order of all the units, and better lists where ``k`` or a budget binds."""
    order = eliminate(ground, goal, ground.candidates)
    if goal.allows(order):
        return Choice(order)
    rows = max(EXCHANGE_CELLS // ground.rows.target.outputs, EXCHANGE_ROWS)
    judge = replace(ground, aside=not goal.affords(order))
    sample = judge.sampled(rows)
    lists = [np.array(goal.front(order, goal.k), np.int64), exchange(sample, goal, order)]
    if judge.aside:
        lists += best_baskets(sample, goal, order, lists[-1])
    best = lists[int(np.argmin(judge.losses(lists)))]
    within = eliminate(ground, goal, best)
    if goal.affords(order):
        return Choice(order, subsets={len(best): within})
    return Choice(order, subsets={size: within[:size] for size in goal.sizes})


def eliminate(ground: Ground, goal: Goal, units: np.ndarray) -> np.ndarray:
    """The units in the reverse of the order in which they leave."""
    forced = ground.units.forced
    order, credit = np.array(units), np.zeros(len(ground.units))
    few = len(forced) + REFITTED
    rungs = [size for size in goal.sizes if few < size < len(order)]
    for size in [len(order), *rungs[::-1]]:
        # One fit's importances are noisy, so half of what the earlier rungs said is remembered.
        credit = credit / 2 + ground.shares(order[:size])
        credit[forced] = np.inf
        front = order[:size]
        order[:size] = front[np.argsort(-credit[front], kind="stable")]
    order[:few] = _by_refitting(ground, order[:few].tolist(), len(forced))
    return order


def _by_refitting(ground: Ground, units: list[int], forced: int) -> list[int]:
    """Drop, one at a time, the unit whose absence costs least.

    A unit is seldom missed less once others are gone, so an old figure is a lower bound, and only
    the lowest needs refitting (Minoux 1978).
    """

    def missed(some: list[int]) -> dict[int, float]:
        lists = [units, *([other for other in units if other != unit] for unit in some)]
        whole, *without = ground.losses(lists)
        return dict(zip(some, np.array(without) - whole, strict=True))

    gone: list[int] = []
    if len(units) <= forced + 1:
        return units
    bounds = missed(units[forced:][::-1])
    fresh = set(bounds)
    while len(bounds) > 1:
        unit = min(bounds, key=bounds.__getitem__)
        if unit in fresh:
            units.remove(unit)
            del bounds[unit]
            gone.append(unit)
            fresh = set()
        else:
            bounds |= missed([unit])
            fresh.add(unit)
    return units + gone[::-1]
