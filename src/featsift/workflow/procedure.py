"""The steps of a selection: screen, search in each fold, settle the size, explain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.checks.screen import screen
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.units import Units, first_of_each
from featsift.errors import InputError, listed, require_between, require_count
from featsift.models.catalogue import make_model
from featsift.models.crossfit import CrossFit
from featsift.models.scoring import make_metric
from featsift.models.threads import native_threads
from featsift.records import Column, Estimate, Finding, Run
from featsift.results import Ranking, Selection
from featsift.scores.consensus import consensus
from featsift.scores.drift import Drift, make_baselines, measure_drift
from featsift.scores.engine import find_method, objection
from featsift.scores.registry import METHODS
from featsift.search.ground import Goal
from featsift.search.named import make_search
from featsift.search.registry import SEARCHES
from featsift.search.shortlist import room_for, shortlist
from featsift.workflow.conclusions import conclude, no_signal
from featsift.workflow.estimate import curve_of, settle, stability
from featsift.workflow.evidence import summarise
from featsift.workflow.explain import explain
from featsift.workflow.holdout import read_test, score_test
from featsift.workflow.rank import tabulate
from featsift.workflow.setting import Setting, set_up
from featsift.workflow.trials import ladder, run_trials

COLUMNS_COMPARED, ROWS_COMPARED = 30, 4000


@dataclass(frozen=True)
class Request:
    """The arguments of `select` that are not about reading the table."""

    method: Any
    k: int | None
    tolerance: float | None
    fdr: float | None
    keep: Any
    drop: Any
    families: Any
    costs: Any
    budget: float | None
    test: Any
    model: Any
    scoring: Any
    cv: Any
    max_rows: int
    options: dict[str, Any]

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Request":
        return cls(**{name: arguments[name] for name in cls.__dataclass_fields__})

    def __post_init__(self) -> None:
        if self.k is not None:
            require_count("k", self.k, 1)
        for name in ("tolerance", "budget"):
            if getattr(self, name) is not None:
                require_between(name, getattr(self, name), 0, np.inf)
        if self.budget is not None and self.costs is None:
            raise InputError("budget (--budget) needs costs (--costs)")
        if self.fdr is not None and (self.k is not None or self.tolerance is not None):
            raise InputError("fdr settles the size of the list, so leave k and tolerance out")

    @property
    def limit(self) -> str:
        """What may leave useful columns out, if anything but the default tolerance."""
        causes = {
            f"k={self.k}": self.k is not None,
            "the budget": self.budget is not None,
            "the tolerance": self.tolerance is not None,
            "the method": not isinstance(self.method, str) or self.method != "auto",
        }
        return next((cause for cause, applies in causes.items() if applies), "")


def carry_out(table: Dataset, request: Request, run: Run, reading: Any = None) -> Selection:
    model, metric = make_model(request.model, table), make_metric(request.scoring, table.target)
    options = request.options | ({} if request.fdr is None else {"fdr": request.fdr})
    search = make_search(request.method, options, table)
    positive = run.options.get("positive")
    later = None if request.test is None else read_test(request.test, table, positive, reading)
    with native_threads(1):
        screened = screen(table, request.keep, request.drop, duplicates=_twins_alike(request))
        repeat = model if request.method == "auto" else None
        setting = set_up(table, screened, run, request.cv, request.max_rows, repeat)
        data, goal = setting.data, _goal(setting, request)
        room = room_for(data, goal.units, request.k)
        crossfit = CrossFit(model, data, setting.folds, metric, shortlist(data, goal.units, room))
        final, trials = run_trials(crossfit, search, goal, room)
        outcome = settle(crossfit, final, trials, goal, request.tolerance, request.fdr is not None)
        told = explain(crossfit, goal, final, trials, outcome, request.limit)

        kept = [told.columns[j] for j in told.kept]
        steadiness = stability([trial.lists[outcome.size] for trial in trials], len(goal.units))
        target, estimate, findings = table.target.name, outcome.estimate, setting.findings
        if outcome.signal:
            findings = findings + conclude(
                target, kept, estimate, steadiness, request.limit, findings
            )
        else:
            findings = [*findings, no_signal(target, guessed=request.k is not None)]
        ranked = goal.units.members(final.order)
        notes = _notes(setting, request, room, np.setdiff1d(told.informative, ranked))
        if outcome.signal and kept and estimate.selected <= estimate.no_features:
            notes.append(
                f"the kept columns order the target well, yet {estimate.label} shows no gain: "
                "look for outliers, skew, drift or a rare class, or change --scoring"
            )
        run = replace(setting.run, notes=notes)
        top = first_of_each(told.kept, told.informative, ranked)[:COLUMNS_COMPARED]
        result = Selection(
            [column.name for column in kept],
            estimate,
            findings,
            _in_input_order(setting, told.columns),
            run,
            curve_of(crossfit, outcome.board, final, goal),
            steadiness,
            _side_by_side(data.take(columns=top), run),
            summarise(data, top, final.trace),
            None if request.costs is None else goal.units.cost(final.lists[outcome.size]),
            make_baselines(table.take(columns=setting.screened.usable[told.kept])),
        )
        if later is None:
            return result
        columns = goal.units.columns(final.lists[outcome.size])
        scored = score_test(crossfit, columns, goal.units.covariates, later)
        baselines = make_baselines(table.take(columns=setting.screened.usable))
        return _tested(result, scored, measure_drift(baselines, later))


def _tested(result: Selection, scored: Estimate, drifts: list[Drift]) -> Selection:
    index = {drift.name: drift.index for drift in drifts}
    moved = [drift for drift in drifts if drift.sentence and drift.name in result.kept]
    message = " ".join(f"{str(drift.sentence).rstrip('.')}." for drift in moved)
    found = [Finding("drift", [drift.name for drift in moved], message)] if moved else []
    return replace(
        result,
        estimate=replace(result.estimate, test=scored),
        findings=result.findings + found,
        columns=[replace(column, drift=index.get(column.name)) for column in result.columns],
    )


def _twins_alike(request: Request) -> bool:
    """Whether either of two equal columns will do. It will not if they differ in family or cost."""
    return request.families is None and request.costs is None


def _goal(setting: Setting, request: Request) -> Goal:
    usable, forced = setting.screened.usable, setting.screened.forced
    units = Units.of(setting.table, usable, forced, request.families, request.costs)
    width = min(len(units), room_for(setting.data, units, request.k))
    goal = Goal(units, ladder(width, len(units.forced), request.k), request.k, request.budget)
    if request.k is not None and request.k < len(units.forced):
        raise InputError(f"k is {request.k}, but keep names {len(units.forced)} columns")
    if not goal.affords(units.forced):
        raise InputError(
            f"keep names {listed(units.names[unit] for unit in units.forced)}, which cost "
            f"{units.cost(units.forced):g}, over the budget of {request.budget:g}"
        )
    if units.costs is not None and not goal.affords([units.costs.argmin()]):
        raise InputError(
            f"the budget of {request.budget:g} buys nothing: the cheapest costs {units.costs.min():g}"
        )
    return goal


def _notes(setting: Setting, request: Request, room: int, missed: np.ndarray) -> list[str]:
    """What was set aside: to make a wide table affordable, or as not of a score's kind."""
    notes, method = list(setting.run.notes), request.method
    if len(setting.screened.usable) > room:
        notes.append(
            f"each fold screened the columns down to {room:,}, which stand for all columns"
        )
    elif len(missed) and isinstance(method, str) and method in METHODS and method not in SEARCHES:
        names = listed(setting.data.names[j] for j in missed)
        notes.append(f"{method} cannot score {names}, though informative")
    return notes


def _in_input_order(setting: Setting, verdicts: list[Column]) -> list[Column]:
    table, screened, source = setting.table, setting.screened, setting.table.source
    columns = dict(zip(table.columns[screened.usable].tolist(), verdicts, strict=True))
    excluded = {int(table.columns[j]): reason for j, reason in screened.reasons.items()}
    excluded |= {source.positions[name]: f"used as {role}" for role, name in table.roles}
    excluded |= dict.fromkeys(table.adjust, "adjusted for: in every model, and no candidate")
    twins = {int(table.columns[j]): [table.names[twin]] for j, twin in screened.twins.items()}
    for j, reason in excluded.items():
        columns[j] = Column(
            source.names[j], Kind(source.kinds[j]).label, "excluded", reason, 0.0, twins.get(j, [])
        )
    return [columns[j] for j in sorted(columns)]


def _side_by_side(top: Dataset, run: Run) -> Ranking | None:
    methods = [find_method(name) for name in (*top.target.compared, "forest_permutation")]
    if not (names := [method.name for method in methods if not objection(method, top)]):
        return None
    top = top.sample(ROWS_COMPARED).in_memory()
    return tabulate(top, consensus(top, names), run)
