"""What the folds say of a list: its estimate, its curve and its steadiness."""

import numpy as np

from featsift.models.crossfit import CrossFit
from featsift.models.held_out import HeldOut
from featsift.models.learner import Predictions
from featsift.records import Curve, Estimate
from featsift.search.ground import Goal
from featsift.workflow.size import Scoreboard
from featsift.workflow.trials import Trial


def estimate(
    crossfit: HeldOut,
    selected: list[Predictions],
    everything: list[Predictions] | None,
    nothing: float,
) -> Estimate:
    """The Estimate of a list's predictions, beside those of all columns if there are any."""
    own = crossfit.scores(selected)
    lost = None if everything is None else crossfit.scores(everything) - own
    each = [
        rows.target.by_target(made.values, rows.unit_weights)
        for rows, made in zip(crossfit.held_out, selected, strict=True)
    ]
    by_target = {name: np.ma.masked_invalid([fold[name] for fold in each]) for name in each[0]}
    return Estimate(
        crossfit.metric.name,
        own.mean,
        crossfit.interval(own, crossfit.metric.ceiling),
        np.nan if everything is None else float(crossfit.values(everything).mean()),
        nothing,
        None if lost is None else lost.mean,
        None if lost is None else crossfit.interval(lost),
        by_target={
            name: float(np.ma.filled(own.mean(), np.nan)) for name, own in by_target.items()
        },
    )


def curve_of(crossfit: CrossFit, board: Scoreboard, final: Trial, goal: Goal) -> Curve:
    """The score at each size that has a list of its own, with a band from the folds' spread."""
    lists = [final.lists[size] for size in board.sizes]
    lengths = [len(units) for units in lists]
    shown = [i for i, length in enumerate(lengths) if length and length not in lengths[:i]]
    scores = board.scores[:, shown]
    reach = crossfit.quantile * scores.std(axis=0, ddof=1) * np.sqrt(crossfit.repeats / len(scores))
    mean = scores.mean(axis=0)
    costs = [] if goal.units.costs is None else [goal.spent(lists[i]) for i in shown]
    band = (mean - reach).tolist(), (mean + reach).tolist()
    return Curve([lengths[i] for i in shown], mean.tolist(), *band, costs)


def stability(lists: list[np.ndarray], width: int) -> float | None:
    """Nogueira's index: 1 for identical lists and about 0 for random ones; None if undefined."""
    frequency = frequencies(lists, width)
    share = frequency.mean()
    if not 0 < share < 1:
        return None
    unevenness = len(lists) / (len(lists) - 1) * np.mean(frequency * (1 - frequency))
    return float(1 - unevenness / (share * (1 - share)))


def frequencies(lists: list[np.ndarray], width: int) -> np.ndarray:
    """The share of the lists that hold each unit."""
    return np.bincount(np.concatenate(lists).astype(np.int64), minlength=width) / len(lists)
