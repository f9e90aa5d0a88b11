"""What a unit is worth: the held-out score that the list loses without it, or gains with it."""

from typing import NamedTuple

import numpy as np

from featsift.data.units import Units
from featsift.models.crossfit import CrossFit
from featsift.models.learner import Predictions


class Worth(NamedTuple):
    value: float
    low: float
    high: float


class Refits(NamedTuple):
    """Each measured unit's worth, and the list's own predictions and score."""

    worth: dict[int, Worth]
    predictions: list[Predictions]
    score: float


def refit(crossfit: CrossFit, units: Units, kept: np.ndarray, close: np.ndarray) -> Refits:
    """Paired differences from the list, by refitting it on every fold."""
    lists = [kept, *(kept[kept != unit] for unit in kept), *(np.append(kept, u) for u in close)]
    made = crossfit.predictions([units.columns(each) for each in lists], label="Weighing columns")
    own, worth = crossfit.scores(made[0]), {}
    for place, unit in enumerate([*kept.tolist(), *close.tolist()]):
        other = crossfit.scores(made[place + 1])
        difference = own - other if place < len(kept) else other - own
        worth[unit] = Worth(difference.mean, *crossfit.interval(difference))
    return Refits(worth, made[0], own.mean)


def unflattered(
    worth: dict[int, Worth], doubt: dict[int, float], excess: float
) -> dict[int, Worth]:
    """Take back from these units what their being chosen added to the score.

    The list was chosen on the rows that now score it, so it beats the folds' own lists by some
    ``excess``. That is shared out by each unit's gain times its ``doubt``, the share of folds that
    did not choose it. An interval's upper end stays, as the excess is itself an estimate.
    """
    lucky = {unit: max(worth[unit].value, 0.0) * share for unit, share in doubt.items()}
    part = min(max(excess, 0.0) / (sum(lucky.values()) or 1.0), 1.0)
    return {
        unit: Worth(
            worth[unit].value - part * luck, worth[unit].low - part * luck, worth[unit].high
        )
        for unit, luck in lucky.items()
    }
