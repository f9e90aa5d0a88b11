"""The default search: eliminate by importance, then by refitting, and exchange at a limit."""

import numpy as np

from featsift.search.baskets import best_baskets
from featsift.search.choice import Choice
from featsift.search.exchange import exchange, prices
from featsift.search.ground import Goal, Ground
from featsift.search.registry import search

# A unit that adds less than this share of the gain is not worth any price, and leaves first.
TRIFLE = 0.01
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
    sample = ground.sampled(rows)
    lists = [np.array(goal.front(order, goal.k), np.int64), exchange(sample, goal, order)]
    # A fit's own rows favour the longer list, and under a budget the lists differ in length.
    if held_out := ground.pooled and not goal.affords(order):
        lists += best_baskets(sample, goal, order, lists[-1])
    best = lists[int(np.argmin(ground.losses(lists, held_out)))]
    within = eliminate(ground, goal, best, priced=False)
    if goal.affords(order):
        return Choice(order, subsets={len(best): within})
    return Choice(order, subsets={size: within[:size] for size in goal.sizes})


def eliminate(ground: Ground, goal: Goal, units: np.ndarray, priced: bool = True) -> np.ndarray:
    """The units in the reverse of the order in which they leave."""
    forced = ground.units.forced
    price = prices(ground.units) if priced else np.ones(len(ground.units))
    order, credit = np.array(units), np.zeros(len(price))
    few = len(forced) + REFITTED
    rungs = [size for size in goal.sizes if few < size < len(order)]
    for size in [len(order), *rungs[::-1]]:
        # One fit's importances are noisy, so half of what the earlier rungs said is remembered.
        credit = credit / 2 + ground.shares(order[:size])
        credit[forced] = np.inf
        front = order[:size]
        order[:size] = front[np.argsort(-(credit / price)[front], kind="stable")]
    order[:few] = _by_refitting(ground, order[:few].tolist(), len(forced), price)
    return order


def _by_refitting(ground: Ground, units: list[int], forced: int, price: np.ndarray) -> list[int]:
    """Drop, one at a time, the unit whose absence costs least for its price.

    A unit is seldom missed less once others are gone, so an old figure is a lower bound, and only
    the lowest needs refitting (Minoux 1978).
    """

    def missed(some: list[int]) -> dict[int, float]:
        lists = [units, *([other for other in units if other != unit] for unit in some)]
        whole, *without = ground.losses(lists)
        whole += TRIFLE * max(nothing - whole, 0.0)
        use = np.array(without) - whole
        return dict(zip(some, np.where(use > 0, use / price[some], use * price[some]), strict=True))

    gone: list[int] = []
    nothing = ground.losses([[]])[0]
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
