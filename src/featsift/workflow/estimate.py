"""From the folds' trials to a size, and to an estimate that the choice cannot flatter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featsift.models.crossfit import CrossFit
from featsift.models.held_out import HeldOut
from featsift.models.learner import Predictions
from featsift.records import Curve, Estimate
from featsift.scores.exchange import too_few_units
from featsift.search.ground import Goal
from featsift.workflow.relevance import linked_alone
from featsift.workflow.signal import has_signal, has_unordered_signal
from featsift.workflow.size import Scoreboard, others_of
from featsift.workflow.trials import EVERYTHING, FORCED, NOTHING, OWN_SIZE, Trial


@dataclass(frozen=True)
class Outcome:
    """``size`` is the key of the chosen list in every Trial, and ``fold_sizes`` those that the
    folds were scored at. ``alone`` is `linked_alone`'s.
    """

    size: int
    fold_sizes: list[int]
    signal: bool
    estimate: Estimate
    board: Scoreboard
    alone: np.ndarray


def settle(
    crossfit: CrossFit,
    final: Trial,
    trials: list[Trial],
    goal: Goal,
    tolerance: float | None,
    tested: bool,
    part: float = 1.0,
) -> Outcome:
    """Choose the size, and score each fold at the size that the others chose.

    A method that is ``tested`` holds an error rate of its own, so its list needs no other test.
    The size may use only this ``part`` of the tolerance.
    """

    def at(sizes: Sequence[int]) -> list[Predictions]:
        return [trial.predictions[size] for trial, size in zip(trials, sizes, strict=True)]

    count = len(trials)
    scores = np.transpose([crossfit.values(at([size] * count)) for size in goal.sizes])
    board = Scoreboard(goal.sizes, scores, crossfit.values(at([NOTHING] * count)), crossfit.repeats)
    candidates = goal.units.candidates(crossfit.data)
    alone = linked_alone(candidates)
    if tested:
        signal = len(final.lists[OWN_SIZE]) > len(goal.units.forced)
    else:
        suspects = goal.units.members(final.order) if too_few_units(candidates) else alone
        signal = has_signal(crossfit, trials, goal.sizes)
        signal = signal or has_unordered_signal(crossfit, candidates, suspects, board)
    if goal.k is not None:
        size, *sizes = [min(goal.k, goal.sizes[-1])] * (count + 1)
    elif not signal or OWN_SIZE in final.lists:
        size, *sizes = [OWN_SIZE if signal else FORCED] * (count + 1)
    else:
        if part < 1:
            tolerance = part * (board.default_tolerance if tolerance is None else tolerance)
        size = board.choose(tolerance)
        linked = np.flatnonzero(np.isin(final.lists[size], goal.units.holding(alone)))
        size = board.trimmed(size, int(linked.max(initial=-1)) + 1, tolerance)
        if not goal.affords(final.order):
            # The folds may have spent the budget on fewer units, so the list has a say too.
            made = crossfit.predictions([goal.units.columns(final.lists[n]) for n in goal.sizes])
            own_curve = replace(board, scores=np.transpose([*map(crossfit.values, made)]))
            size = max(size, own_curve.needed(tolerance))
        sizes = [board.of(others).choose(tolerance) for others in others_of(crossfit.folds)]
    found = estimate(crossfit, at(sizes), at([EVERYTHING] * count), float(board.nothing.mean()))
    # The folds' lists rest on fewer rows than the final one, whose own score on the folds is
    # flattered. Its true score may lie anywhere between the two.
    own = crossfit.scores(crossfit.predictions([goal.units.columns(final.lists[size])])[0])
    high = np.fmax(found.interval[1], crossfit.interval(own, crossfit.metric.ceiling)[1])
    found = replace(found, interval=[found.interval[0], float(high)])
    return Outcome(size, sizes, signal, found, board, alone)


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
