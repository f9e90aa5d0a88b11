"""A verdict, a reason and a worth for every usable column."""

from dataclasses import dataclass, replace

import numpy as np

from featsift.data.kinds import Kind
from featsift.data.units import first_of_each
from featsift.errors import listed
from featsift.models.crossfit import CrossFit
from featsift.records import Column
from featsift.records.selection import format_score
from featsift.scores.cutoffs import significant
from featsift.scores.marginal import marginal_log_pvalues
from featsift.search.ground import Goal
from featsift.workflow.direction import MOST_COLUMNS, directions
from featsift.workflow.estimate import Outcome, frequencies
from featsift.workflow.stand_ins import Carried, find_replacements, find_stand_ins
from featsift.workflow.trials import EVERYTHING, Trial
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
    crossfit: CrossFit, goal: Goal, final: Trial, trials: list[Trial], outcome: Outcome, limit: str
) -> Explanation:
    """``limit`` names what, other than the default tolerance, may have left useful columns out."""
    units, data = goal.units, goal.units.candidates(crossfit.data)
    kept = final.lists[outcome.size]
    frequency = frequencies([trial.lists[outcome.size] for trial in trials], len(units))
    alone = significant(marginal_log_pvalues(data), 0.05, family_wise=True)
    # What most folds would keep, were there no limit, bears on the target even if not alone.
    natural = outcome.board.choose(None)
    often = frequencies([trial.order[:natural] for trial in trials], len(units)) > 0.5
    often = np.flatnonzero((often | (frequency > 0.5)) & outcome.signal)
    informative = first_of_each(units.members(often), alone)

    rest = first_of_each(kept, final.order, units.holding(informative))[len(kept) :]
    spare = first_of_each(informative, units.members(rest))
    spare = spare[~np.isin(units.owner[spare], kept)][:COLUMNS_COMPARED]
    carried, formulas = find_stand_ins(data, units.members(kept)[:COLUMNS_COMPARED], spare)
    suspects = units.holding([j for j in informative.tolist() if j not in carried])
    close = first_of_each(rest[:CLOSE], rest[np.isin(rest, suspects) & bool(limit)])
    close = close[np.isin(close, final.lists[EVERYTHING])][: CLOSE_AT_A_LIMIT * bool(len(kept))]
    refits = refit(crossfit, units, kept, close)
    worth = _honest_worth(refits, goal, kept, close, trials, outcome)
    kept = np.array(sorted(kept.tolist(), key=lambda unit: -worth[unit].value), np.int64)

    judge = _Judge(data.names, limit, outcome, set(informative.tolist()), carried, formulas)
    said = dict.fromkeys(range(data.n_columns), UNINFORMATIVE)
    for j in first_of_each(informative, spare, units.members(close)).tolist() if len(kept) else ():
        said[j] = judge.left_out(j, worth.get(units.owner[j]))
    said |= {} if len(kept) else dict.fromkeys(informative.tolist(), UNUSED)
    shown = units.members(kept)[:COLUMNS_COMPARED]
    replacements = find_replacements(data, shown, np.array([*carried][:REPLACEMENTS], np.int64))
    for unit in kept.tolist():
        reason = "kept on request" if unit in units.forced else judge.kept(worth[unit])
        for j in units.members([unit]).tolist():
            said[j] = "kept", reason, [data.names[i] for i in replacements.get(j, [])]

    labels = [Kind(kind).label for kind in range(len(Kind))]
    facts = zip(data.names, data.kinds.tolist(), frequency[units.owner].tolist(), strict=True)
    columns = [
        Column(name, labels[kind], *said[j][:2], share, list(said[j][2]))
        for j, (name, kind, share) in enumerate(facts)
    ]
    for j, more in _details(crossfit, goal, kept, worth, refits).items():
        columns[j] = replace(columns[j], **more)
    return Explanation(units.members(kept), informative, columns)


def _honest_worth(
    refits: Refits,
    goal: Goal,
    kept: np.ndarray,
    close: np.ndarray,
    trials: list[Trial],
    outcome: Outcome,
) -> dict[int, Worth]:
    """The kept units' luck is what the list scores above the estimate; the others', all of theirs."""
    width, reach = len(goal.units), len(kept) + len(close)
    chosen = frequencies([trial.lists[outcome.size] for trial in trials], width)
    fronts = [first_of_each(trial.lists[outcome.size], trial.order[:reach]) for trial in trials]
    near = frequencies(fronts, width)
    excess = refits.score - outcome.estimate.selected
    worth = unflattered(refits.worth, {unit: 1 - chosen[unit] for unit in kept.tolist()}, excess)
    return worth | unflattered(refits.worth, {u: 1 - near[u] for u in close.tolist()}, np.inf)


def _details(
    crossfit: CrossFit, goal: Goal, kept: np.ndarray, worth: dict[int, Worth], refits: Refits
) -> dict[int, dict[str, object]]:
    """For the columns that have any: worth, direction, family and cost."""
    units = goal.units
    details: dict[int, dict[str, object]] = {}
    for unit in range(len(units)) if units.costs is not None else {*worth, *units.families}:
        own: dict[str, object] = {"family": units.names[unit] if unit in units.families else None}
        own["cost"] = None if units.costs is None else float(units.costs[unit])
        own |= zip(("worth", "worth_low", "worth_high"), worth.get(unit, ()), strict=False)
        details |= {j: dict(own) for j in units.members([unit]).tolist()}
    if len(shown := units.members(kept)[:MOST_COLUMNS]):
        rows = np.concatenate([test for _, test in crossfit.folds])
        made = np.concatenate([each.values for each in refits.predictions])
        modelled = crossfit.data.take(columns=np.concatenate([shown, units.covariates]))
        for j, direction in zip(shown.tolist(), directions(modelled, rows, made), strict=False):
            details[j]["direction"] = direction
    return details


Verdict = tuple[str, str, list[str]]
UNINFORMATIVE: Verdict = "uninformative", "no clear evidence that it bears on the target", []
UNUSED: Verdict = "uninformative", "linked to the target, but no list predicted it", []


@dataclass(frozen=True)
class _Judge:
    names: list[str]
    limit: str
    outcome: Outcome
    informative: set[int]
    carried: dict[int, Carried]
    formulas: dict[int, list[int]]

    def kept(self, worth: Worth) -> str:
        if worth.low > 0 or worth.value > self.outcome.board.default_tolerance:
            return f"the list loses {format_score(worth.value)} without it"
        return "one of several that help together; the rest nearly make up for it"

    def left_out(self, column: int, worth: Worth | None) -> Verdict:
        """It is cut if it would add to the list, and redundant if it matters yet would not."""
        carried, informative = self.carried.get(column), column in self.informative
        left_out = f"{self.limit or 'the tolerance'} left it out"
        if worth is not None:
            clear, large = worth.low > 0, worth.value > self.outcome.board.default_tolerance
            if (large and (clear or informative)) or (clear and not carried):
                reason = f"would add {format_score(worth.value)}, but {left_out}"
                return "cut", "; ".join([reason, *self._formula(column)]), []
        elif self.limit and informative and not carried:
            return "cut", f"informative, and no kept column carries it, but {left_out}", []
        if not informative and not carried:
            return UNINFORMATIVE
        reason, by = "informative, but adds too little beside the kept columns", []
        if carried:
            by = [self.names[j] for j in carried.by]
            reason = f"carried by {listed(by)} (association {carried.association:.2f})"
        if carried and set(self.formulas.get(column, ())) == set(carried.by):
            return "redundant", self._formula(column)[0], by
        return "redundant", "; ".join([reason, *self._formula(column)]), by

    def _formula(self, column: int) -> list[str]:
        terms = listed(self.names[j] for j in self.formulas.get(column, ()))
        return [f"an exact linear function of {terms}"] if terms else []
