"""Improving the list at a limit, of size or of cost, by letting outsiders in."""

import numpy as np

from featsift.data.units import Units
from featsift.search.ground import Goal, Ground

# How many outsiders are considered, how many of them are let in on trial, and the most moves.
OUTSIDERS, TRIED, MOST_MOVES = 20, 3, 5
# A free unit still counts for this share of a paid one, so that needless ones leave first.
HANDLING = 0.05


def prices(units: Units) -> np.ndarray:
    """What a unit's use is divided by: its cost with some handling, or 1 without costs."""
    if units.costs is None or not units.costs.any():
        return np.ones(len(units))
    return units.costs + HANDLING * units.costs[units.costs > 0].mean()


def exchange(ground: Ground, goal: Goal, order: np.ndarray) -> np.ndarray:
    """Start from the front of the order, and take the best move for as long as one helps.

    A move lets an outsider in, drops what is least missed until the list is within its limits,
    and fills any room that this leaves.
    """
    forced, current = ground.units.forced.tolist(), goal.front(order, goal.k)
    others = [unit for unit in order.tolist() if unit not in set(current)]
    pool = current + [unit for unit in others if goal.allows([*forced, unit])][:OUTSIDERS]
    moves = _Moves(ground, goal, pool)
    for _ in range(MOST_MOVES):
        outsiders = moves.by_promise(current, [unit for unit in pool if unit not in current])
        lists = [current, *(moves.filled(moves.trimmed(current, u)) for u in outsiders[:TRIED])]
        best = int(np.argmin(ground.losses(lists)))
        if not best:
            break
        current = lists[best]
    return np.array(current, np.int64)


class _Moves:
    def __init__(self, ground: Ground, goal: Goal, pool: list[int]) -> None:
        self.ground, self.goal, self.pool = ground, goal, pool
        self.price, self.forced = prices(ground.units), set(ground.units.forced.tolist())

    def by_promise(self, units: list[int], outsiders: list[int]) -> list[int]:
        """The outsiders, from the one whose coming helps most."""
        losses = self.ground.losses([[*units, unit] for unit in outsiders])
        return [outsiders[i] for i in np.argsort(losses, kind="stable")]

    def trimmed(self, units: list[int], newcomer: int) -> list[int]:
        units = [*units, newcomer]
        while not self.goal.allows(units):
            over = not self.goal.affords(units)
            loose = [u for u in units[:-1] if u not in self.forced]
            loose = [u for u in loose if not over or self.ground.units.cost([u])][-OUTSIDERS:]
            lists = [[other for other in units if other != unit] for unit in loose]
            whole, *without = self.ground.losses([units, *lists])
            # Saving more than the excess is worth nothing.
            excess = self.ground.units.cost(units) - (self.goal.budget or 0)
            saved = np.minimum(self.price[loose], excess) if over else 1.0
            units = lists[int(np.argmin((np.array(without) - whole) / saved))]
        return units

    def filled(self, units: list[int]) -> list[int]:
        while room := [u for u in self.pool if u not in units and self.goal.allows([*units, u])]:
            before, *after = self.ground.losses([units, *([*units, unit] for unit in room)])
            gains = (before - np.array(after)) / self.price[room]
            if gains.max() <= 0:
                break
            units = [*units, room[int(gains.argmax())]]
        return units
