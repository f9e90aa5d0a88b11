"""Spending the tolerance on price: dear units leave a good list, or give way to cheaper ones."""

import itertools
from dataclasses import replace

import numpy as np

from featsift.data.units import first_of_each
from featsift.search.choice import Choice
from featsift.search.exchange import TRIED
from featsift.search.ground import Goal, Ground

# A stand-in bears on the target as its unit does, so it is among the first outsiders.
NEAREST = 64


def cheapen(
    chosen: np.ndarray, order: np.ndarray, share: float, ground: Ground, goal: Goal
) -> Choice:
    """A cheaper list that gives up at most this ``share`` of what ``chosen`` gains.

    From the dearest down, each unit makes way for the cheapest replacement that is good enough.
    Under a budget, one that needs no replacement stays, since the best list is wanted.
    """
    units, kept = ground.units, chosen.tolist()
    # Of many lists some pass by luck, so the fits' own rows and those set aside must agree.
    judges = ground, replace(ground, aside=True)
    nothing, whole = np.transpose([judge.losses([[], kept]) for judge in judges])
    most = whole + share * np.maximum(nothing - whole, 0.0)
    paid = [unit for unit in kept[::-1] if units.cost([unit]) and unit not in units.forced]
    for unit in sorted(paid, key=lambda unit: -units.cost([unit])):
        lists = _without(ground, kept, unit, order)
        enough = (np.transpose([judge.losses(lists) for judge in judges]) <= most).all(axis=1)
        if not enough[0] or (lists[0] and goal.budget is None):
            kept = min([kept, *itertools.compress(lists, enough)], key=units.cost)
    return Choice(first_of_each(kept, chosen, order), len(kept))


def _without(ground: Ground, kept: list[int], unit: int, order: np.ndarray) -> list[list[int]]:
    """The list without a unit: as it is, and with one or all of those that take over most."""
    cost, rest = ground.units.cost, [other for other in kept if other != unit]
    cheaper = [u for u in order[~np.isin(order, kept)].tolist() if cost([u]) < cost([unit])]
    shares = ground.shares(np.array([*rest, *cheaper[:NEAREST]], np.int64))
    heirs = sorted(cheaper[:NEAREST], key=lambda heir: -shares[heir])[:TRIED]
    added = [[], *([heir] for heir in heirs), *(heirs[:n] for n in range(2, len(heirs) + 1))]
    return [[*rest, *some] for some in added]
