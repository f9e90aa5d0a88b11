"""From the searches to one list: whether there is a signal, the size, and the price."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featsift.models.crossfit import CrossFit
from featsift.models.learner import Predictions
from featsift.records import Estimate
from featsift.scores.exchange import too_few_units
from featsift.search.ground import Goal
from featsift.search.named import Searching
from featsift.search.thrift import cheapen
from featsift.workflow.estimate import estimate
from featsift.workflow.relevance import linked_alone
from featsift.workflow.request import Request
from featsift.workflow.signal import has_signal, has_unordered_signal
from featsift.workflow.size import DEFAULT_TOLERANCE, Scoreboard, others_of
from featsift.workflow.trials import EVERYTHING, FORCED, NOTHING, OWN_SIZE, Trial, run_trials

# The part of a tolerance that the size gets, where the best list is wanted and not the shortest.
STRICT = 0.25


@dataclass(frozen=True)
class Outcome:
    """``kept`` is the chosen list, and ``size`` the key of its like in every Trial.

    ``fold_sizes`` are the keys that the folds were scored at. ``alone`` is `linked_alone`'s.
    """

    kept: np.ndarray
    size: int
    fold_sizes: list[int]
    signal: bool
    estimate: Estimate
    board: Scoreboard
    alone: np.ndarray


def choose(
    crossfit: CrossFit, search: Searching, goal: Goal, room: int, request: Request
) -> tuple[Trial, list[Trial], Outcome]:
    """The search on all rows, the folds', and what comes of them.

    With costs, a good list comes first and is then made cheaper.
    """
    final, *trials = run_trials(crossfit, [search] * (len(crossfit) + 1), goal, room)
    alone = linked_alone(goal.units.candidates(crossfit.data))
    outcome = _settle(crossfit, final, trials, goal, request, alone)
    if request.thrifty and outcome.signal:
        share = outcome.board.share(request.tolerance)
        share = share if goal.budget is None else STRICT * DEFAULT_TOLERANCE
        lists = (trial.lists[size] for trial, size in zip(trials, outcome.fold_sizes, strict=True))
        found = zip([outcome.kept, *lists], [final, *trials], strict=True)
        searches = [partial(cheapen, kept, trial.order, share) for kept, trial in found]
        final, *trials = run_trials(crossfit, searches, goal, room)
        outcome = _settle(crossfit, final, trials, goal, request, alone)
    return final, trials, outcome


def _settle(
    crossfit: CrossFit,
    final: Trial,
    trials: list[Trial],
    goal: Goal,
    request: Request,
    alone: np.ndarray,
) -> Outcome:
    """Choose the size, and score each fold at the size that the others chose."""

    def at(sizes: Sequence[int]) -> list[Predictions]:
        return [trial.predictions[size] for trial, size in zip(trials, sizes, strict=True)]

    count = len(trials)
    scores = np.transpose([crossfit.values(at([size] * count)) for size in goal.sizes])
    board = Scoreboard(goal.sizes, scores, crossfit.values(at([NOTHING] * count)), crossfit.repeats)
    candidates = goal.units.candidates(crossfit.data)
    if request.fdr is not None:  # The method holds an error rate of its own.
        signal = len(final.lists[OWN_SIZE]) > len(goal.units.forced)
    else:
        suspects = goal.units.members(final.order) if too_few_units(candidates) else alone
        signal = has_signal(crossfit, trials, goal.sizes)
        signal = signal or has_unordered_signal(crossfit, candidates, suspects, board)
    if goal.k is not None or not signal or OWN_SIZE in final.lists:
        size = min(goal.k, goal.sizes[-1]) if goal.k else OWN_SIZE if signal else FORCED
        kept, sizes = final.lists[size], [size] * count
    else:
        tolerance, linked = _tolerance(board, request), goal.units.holding(alone)
        sizes = [board.of(others).choose(tolerance) for others in others_of(crossfit.folds)]
        size = _size(crossfit, final, goal, board, tolerance, linked)
        kept = final.lists[size]
        if request.method == "auto":
            kept = _without_bystanders(crossfit, goal, kept, linked)
    found = estimate(crossfit, at(sizes), at([EVERYTHING] * count), float(board.nothing.mean()))
    # The folds' lists rest on fewer rows than the final one, whose own score on the folds is
    # flattered. Its true score may lie anywhere between the two.
    own = crossfit.scores(crossfit.predictions([goal.units.columns(kept)])[0])
    high = np.fmax(found.interval[1], crossfit.interval(own, crossfit.metric.ceiling)[1])
    found = replace(found, interval=[found.interval[0], float(high)])
    return Outcome(kept, size, sizes, signal, found, board, alone)


def _tolerance(board: Scoreboard, request: Request) -> float | None:
    """A budget asks for the best list, and with costs alone a tolerance is to be spent on price."""
    if request.tolerance is None:
        return None if request.budget is None else STRICT * board.default_tolerance
    return request.tolerance * (STRICT if request.thrifty and request.budget is None else 1)


def _size(
    crossfit: CrossFit,
    final: Trial,
    goal: Goal,
    board: Scoreboard,
    tolerance: float | None,
    linked: np.ndarray,
) -> int:
    size = board.choose(tolerance)
    last = np.flatnonzero(np.isin(final.lists[size], linked)).max(initial=-1)
    size = board.trimmed(size, int(last) + 1, tolerance)
    if goal.affords(final.order):
        return size
    # The folds may have spent the budget on fewer units, so the list's own curve has a say too.
    scores = _by_fold(crossfit, goal, [final.lists[each] for each in goal.sizes])
    return max(size, replace(board, scores=scores).needed(tolerance))


def _without_bystanders(
    crossfit: CrossFit, goal: Goal, kept: np.ndarray, linked: np.ndarray
) -> np.ndarray:
    """The list without the units that show no link alone, if it then scores no worse.

    On its own rows a fit gains more from noise of many values than from a cause of few, so noise
    may come before a unit that the list needs.
    """
    rest = kept[np.isin(kept, np.append(linked, goal.units.forced))]
    if not np.isin(kept, linked).any():
        return kept
    whole, less = _by_fold(crossfit, goal, [kept, rest]).mean(axis=0)
    return rest if less >= whole else kept


def _by_fold(crossfit: CrossFit, goal: Goal, lists: list[np.ndarray]) -> np.ndarray:
    """Folds x lists: their held-out scores."""
    made = crossfit.predictions([goal.units.columns(units) for units in lists])
    return np.transpose([crossfit.values(each) for each in made])
