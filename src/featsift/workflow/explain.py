"""A verdict, a reason and a worth for every usable column."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.units import Units, first_of_each
from featsift.models.crossfit import CrossFit
from featsift.records import Column
from featsift.search.ground import Goal
from featsift.workflow.choosing import Outcome
from featsift.workflow.conclusions import signal_withheld
from featsift.workflow.direction import MOST_COLUMNS, directions
from featsift.workflow.estimate import frequencies
from featsift.workflow.request import Request
from featsift.workflow.stand_ins import find_replacements, find_stand_ins
from featsift.workflow.trials import EVERYTHING, Trial
from featsift.workflow.verdicts import UNINFORMATIVE, UNUSED, Judge, Verdict
from featsift.workflow.worth import Refits, Worth, refit, unflattered

COLUMNS_COMPARED, REPLACEMENTS = 500, 100
# How many of the units left out are refitted: a few, and more where a limit may have cut them.
CLOSE, CLOSE_AT_A_LIMIT = 3, 20


@dataclass(frozen=True)
class Explanation:
    """``kept`` and ``informative`` are positions of columns, best first."""

    kept: np.ndarray
    informative: np.ndarray
    columns: list[Column]


def explain(
    crossfit: CrossFit,
    goal: Goal,
    final: Trial,
    trials: list[Trial],
    outcome: Outcome,
    request: Request,
) -> Explanation:
    limit = request.limit
    units, data = goal.units, goal.units.candidates(crossfit.data)
    kept = outcome.kept
    informative = _informative(units, trials, outcome)
    rest = first_of_each(kept, final.order, units.holding(informative))[len(kept) :]
    spare = first_of_each(informative, units.members(rest))
    spare = spare[~np.isin(units.owner[spare], kept)][:COLUMNS_COMPARED]
    carried, formulas = find_stand_ins(data, units.members(kept)[:COLUMNS_COMPARED], spare)

    judged = len(kept) > 0 or signal_withheld(outcome.estimate, request)
    close = _close(units, rest, informative if limit else informative[:0], carried)
    close = close[np.isin(close, final.lists[EVERYTHING])][: CLOSE_AT_A_LIMIT * judged]
    refits = refit(crossfit, units, kept, close)
    worth = unflattered(refits, kept, trials, outcome)
    kept = np.array(sorted(kept.tolist(), key=lambda unit: -worth[unit].value), np.int64)
    shown = units.members(kept)

    trifle, written = outcome.board.default_tolerance, outcome.estimate.written
    judge = Judge(data.names, limit, trifle, written, set(informative.tolist()), carried, formulas)
    said = dict.fromkeys(informative.tolist(), UNUSED)
    for j in first_of_each(informative, spare, units.members(close)).tolist() if judged else ():
        said[j] = judge.left_out(j, worth.get(units.owner[j]))
    twins = np.array([*carried][:REPLACEMENTS], np.int64)
    replacements = find_replacements(data, shown[:COLUMNS_COMPARED], twins)
    for unit in kept.tolist():
        members = units.members([unit]).tolist()
        reason = "kept on request" if unit in units.forced else judge.kept(members, worth[unit])
        for j in members:
            said[j] = Verdict("kept", reason, tuple(data.names[i] for i in replacements.get(j, ())))

    frequency = frequencies([trial.lists[outcome.size] for trial in trials], len(units))
    moves = _directions(crossfit, shown[:MOST_COLUMNS], units.covariates, refits)
    return Explanation(shown, informative, _columns(data, units, said, frequency, worth, moves))


def _close(
    units: Units, rest: np.ndarray, suspects: np.ndarray, carried: Container[int]
) -> np.ndarray:
    """The units to refit: the next in line, then the suspect columns', the carried ones last."""
    alone = units.holding([j for j in suspects.tolist() if j not in carried])
    others = units.holding(suspects)
    return first_of_each(rest[:CLOSE], rest[np.isin(rest, alone)], rest[np.isin(rest, others)])


def _directions(
    crossfit: CrossFit, kept: np.ndarray, covariates: np.ndarray, refits: Refits
) -> dict[int, str | None]:
    if not len(kept):
        return {}
    rows = np.concatenate([test for _, test in crossfit.folds])
    made = np.concatenate([each.values for each in refits.predictions])
    modelled = crossfit.data.take(columns=np.concatenate([kept, covariates]))
    return dict(zip(kept.tolist(), directions(modelled, rows, made), strict=False))


def _columns(
    data: Dataset,
    units: Units,
    said: dict[int, Verdict],
    frequency: np.ndarray,
    worth: dict[int, Worth],
    moves: dict[int, str | None],
) -> list[Column]:
    labels, shares = [Kind(kind).label for kind in range(len(Kind))], frequency.tolist()
    costs = [None] * len(units) if units.costs is None else units.costs.tolist()
    facts = zip(data.names, data.kinds.tolist(), units.owner.tolist(), strict=True)
    columns = []
    for j, (name, kind, unit) in enumerate(facts):
        verdict, reason, stand_ins = said.get(j, UNINFORMATIVE)
        value, low, high = worth.get(unit, (None, None, None))
        family = units.names[unit] if unit in units.families else None
        told = verdict, reason, shares[unit], list(stand_ins), value, low, high, moves.get(j)
        columns.append(Column(name, labels[kind], *told, family, cost=costs[unit]))
    return columns


def _informative(units: Units, trials: list[Trial], outcome: Outcome) -> np.ndarray:
    """Those that most folds keep or would keep without a limit, then those significant alone."""
    natural = outcome.board.choose(None)
    would = frequencies([trial.order[:natural] for trial in trials], len(units))
    do = frequencies([trial.lists[outcome.size] for trial in trials], len(units))
    often = np.flatnonzero((np.maximum(would, do) > 0.5) & outcome.signal)
    return first_of_each(units.members(often), outcome.alone)
