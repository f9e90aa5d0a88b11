"""Running the search in each fold, on its training rows and nothing else, and once on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featsift import parallel
from featsift.data.units import first_of_each
from featsift.models.crossfit import CrossFit
from featsift.models.folds import FoldFits, narrowed
from featsift.models.learner import Predictions
from featsift.records import Trace
from featsift.search.choice import Choice
from featsift.search.ground import Goal, Ground
from featsift.search.named import Searching
from featsift.search.shortlist import shortlist

OWN_SIZE, EVERYTHING, NOTHING, FORCED = -1, -2, -3, -4
"""Besides the sizes, a Trial has the method's own list, all units, none, and the forced ones."""
STEP, FINE_STEPS_UP_TO = 1.25, 64


@dataclass(frozen=True)
class Trial:
    """One search's list of units at each size, and in a fold their held-out predictions."""

    lists: dict[int, np.ndarray]
    predictions: dict[int, Predictions]
    order: np.ndarray
    trace: Trace | None


def ladder(width: int, fewest: int, k: int | None) -> list[int]:
    """The sizes to try, ascending: steps of a quarter, and of a doubling among many columns."""
    sizes = [max(fewest, 1)]
    while sizes[-1] < width:
        step = STEP if sizes[-1] < FINE_STEPS_UP_TO else 2
        sizes.append(max(sizes[-1] + 1, int(sizes[-1] * step)))
    return sorted({min(size, width) for size in (*sizes, k or width)})


def run_trials(
    crossfit: CrossFit, searches: Sequence[Searching], goal: Goal, room: int
) -> list[Trial]:
    """The first search on all rows, and each of the others in its fold."""
    tasks = zip([None, *range(len(crossfit))], searches, strict=True)
    return parallel.run(_run, tasks, crossfit, goal, room, label="Searching folds")


def _run(task: tuple[int | None, Searching], crossfit: CrossFit, goal: Goal, room: int) -> Trial:
    (fold, search), units, data = task, goal.units, crossfit.data
    if fold is None:
        folds = [crossfit.fits(each) for each in range(len(crossfit))]
    elif len(units.owner) <= room:
        folds = [crossfit.fits(fold)]
    else:  # the shortlist of all rows has seen this fold's targets
        pool = shortlist(data.take(crossfit.folds[fold][0]), units, room)
        train, test = map(narrowed(data, pool).take, crossfit.folds[fold])
        folds = [FoldFits(crossfit.model, train, test, pool)]
    rows = crossfit.pooled if fold is None else folds[0].train
    ground = Ground(rows, units, folds, crossfit.metric, pooled=fold is None)
    choice = _up_to_k(ground, goal, search(ground, goal))
    lists = {size: _within_limits(choice, size, goal) for size in goal.sizes}
    if choice.size is not None:
        own = first_of_each(units.forced, choice.best(choice.size))
        lists[OWN_SIZE] = _within_limits(Choice(own), len(own), goal)
    lists |= {EVERYTHING: ground.candidates, NOTHING: units.forced[:0], FORCED: units.forced}
    predictions = {}
    if fold is not None:
        predictions = {key: folds[0].predictions(units.columns(own)) for key, own in lists.items()}
    return Trial(lists, predictions, choice.order, choice.trace)


def _up_to_k(ground: Ground, goal: Goal, choice: Choice) -> Choice:
    """If the method ranks fewer than ``k`` units, those that the model uses most come next."""
    units = ground.candidates
    if len(choice.order) >= min(goal.k or 0, len(units)):
        return choice
    rest = units[np.argsort(-ground.shares(units)[units], kind="stable")]
    return replace(choice, order=first_of_each(choice.order, rest))


def _within_limits(choice: Choice, size: int, goal: Goal) -> np.ndarray:
    """The forced units, then the choice's best, passing over any that the budget cannot pay."""
    wanted = first_of_each(goal.units.forced, choice.best(size))[:size]
    if goal.affords(wanted):
        return wanted
    return np.array(goal.front(first_of_each(wanted, choice.order), size), np.int64)
