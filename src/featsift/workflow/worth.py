"""What a unit is worth: the held-out score that the list loses without it, or gains with it."""

from typing import NamedTuple

import numpy as np

from featsift.data.units import Units
from featsift.models.crossfit import CrossFit
from featsift.models.learner import Predictions
from featsift.workflow.choosing import Outcome
from featsift.workflow.trials import Trial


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
    """Paired differences from the list, by refitting it on every fold.

    A model pays for learning a unit, so held-out rows show less than the unit holds, and training
    rows about as much more. An interval's upper end makes up half of that gap. It is never below
    0, since a unit can be ignored.
    """
    lists = [kept, *(kept[kept != unit] for unit in kept), *(np.append(kept, u) for u in close)]
    sets = [units.columns(each) for each in (*lists, kept[:0])]
    made, losses = crossfit.refits(sets, label="Weighing columns")
    own, worth = crossfit.scores(made[0]), {}
    gain, saved = own.mean - crossfit.values(made[-1]).mean(), losses[-1, 0] - losses[0, 0]
    score_per_loss = gain / saved if gain > crossfit.error(own) and saved > 0 else 0.0
    overfit = (losses[:, 0] - losses[:, 1]) * score_per_loss
    for place, unit in enumerate([*kept.tolist(), *close.tolist()], 1):
        other, is_kept = crossfit.scores(made[place]), place <= len(kept)
        difference = own - other if is_kept else other - own
        low, high = crossfit.interval(difference)
        gap = float(overfit[0] - overfit[place]) * (1 if is_kept else -1)
        worth[unit] = Worth(difference.mean, low, max(high + max(gap, 0.0) / 2, 0.0))
    return Refits(worth, made[0], own.mean)


def unflattered(
    refits: Refits, kept: np.ndarray, trials: list[Trial], outcome: Outcome
) -> dict[int, Worth]:
    """Take back from each unit's worth what its being chosen added.

    The list was chosen on the rows that now score it. A unit's gain is in doubt by the share of
    folds that did not choose it, or for one that came close, that did not bring it as close. The
    kept units give back no more than the list scores above the folds' own lists, and the others
    no more than their intervals' reach. An interval's upper end stays, as this is an estimate.
    """
    lists = [set(trial.lists[outcome.size].tolist()) for trial in trials]
    fronts = [
        own.union(trial.order[: len(refits.worth)].tolist())
        for own, trial in zip(lists, trials, strict=True)
    ]

    def doubted(unit: int, gain: float, among: list[set[int]]) -> float:
        return max(gain, 0.0) * sum(unit not in own for own in among) / len(among)

    luck = {unit: doubted(unit, refits.worth[unit].value, lists) for unit in kept.tolist()}
    excess = max(refits.score - outcome.estimate.selected, 0.0)
    part = min(excess / (sum(luck.values()) or 1.0), 1.0)
    found = {}
    for unit, (value, low, high) in refits.worth.items():
        less = part * luck[unit] if unit in luck else doubted(unit, min(value, value - low), fronts)
        found[unit] = Worth(value - less, low - less, high)
    return found
