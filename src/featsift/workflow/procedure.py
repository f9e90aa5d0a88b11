"""The steps of a selection: screen, search in each fold, settle the size, explain."""

from dataclasses import replace
from typing import Any

import numpy as np

from featsift.checks.screen import screen
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.units import first_of_each
from featsift.errors import listed
from featsift.models.catalogue import make_model
from featsift.models.crossfit import CrossFit
from featsift.models.scoring import make_metric
from featsift.models.threads import native_threads
from featsift.records import Column, Run
from featsift.results import Ranking, Selection
from featsift.scores.consensus import consensus
from featsift.scores.drift import make_baselines
from featsift.scores.engine import find_method, objection
from featsift.scores.registry import METHODS
from featsift.search.ground import Goal
from featsift.search.named import make_search
from featsift.search.registry import SEARCHES
from featsift.search.shortlist import room_for, shortlist
from featsift.workflow.choosing import Outcome, choose
from featsift.workflow.conclusions import conclude
from featsift.workflow.estimate import curve_of, stability
from featsift.workflow.evidence import summarise
from featsift.workflow.explain import explain
from featsift.workflow.holdout import Holdout
from featsift.workflow.rank import tabulate
from featsift.workflow.request import Request
from featsift.workflow.second_table import read_second_table
from featsift.workflow.setting import Setting, set_up
from featsift.workflow.trials import Trial

COLUMNS_COMPARED, ROWS_COMPARED = 30, 4000


def carry_out(table: Dataset, request: Request, run: Run, reading: Any = None) -> Selection:
    model, metric = make_model(request.model, table), make_metric(request.scoring, table.target)
    options = request.options | ({} if request.fdr is None else {"fdr": request.fdr})
    search = make_search(request.method, options, table)
    test = request.test
    later = None if test is None else read_second_table(test, table, run.options, reading)
    with native_threads(1):
        screened = screen(table, request.keep, request.drop, duplicates=request.twins_alike)
        repeat = model if request.method == "auto" else None
        setting = set_up(table, screened, run, request.cv, request.max_rows, repeat)
        data, goal = setting.data, request.goal(setting)
        holdout = None if later is None else Holdout(later, setting, goal.units, metric)
        room = room_for(data, goal.units, request.k)
        crossfit = CrossFit(model, data, setting.folds, metric, shortlist(data, goal.units, room))
        final, trials, outcome = choose(crossfit, search, goal, room, request)
        scored = holdout and holdout.score(crossfit, outcome.kept)
        result = _selection(setting, request, goal, crossfit, final, trials, outcome)
        return holdout.added_to(result, scored, crossfit.pool) if holdout and scored else result


def _selection(
    setting: Setting,
    request: Request,
    goal: Goal,
    crossfit: CrossFit,
    final: Trial,
    trials: list[Trial],
    outcome: Outcome,
) -> Selection:
    """The chosen list with all that explains it."""
    data, units = setting.data, goal.units
    told = explain(crossfit, goal, final, trials, outcome, request)
    kept = [told.columns[j] for j in told.kept]
    steadiness = stability([trial.lists[outcome.size] for trial in trials], len(units))
    found = conclude(data.target.name, kept, outcome, steadiness, request, setting.findings)
    ranked = units.members(final.order)
    notes = _notes(setting, request, goal, np.setdiff1d(told.informative, ranked))
    if outcome.signal and kept and outcome.estimate.selected <= outcome.estimate.no_features:
        notes.append(
            f"the kept columns order the target well, yet {outcome.estimate.label} shows no gain: "
            "look for outliers, skew, drift or a rare class, or change --scoring"
        )
    run = replace(setting.run, notes=notes)
    top = first_of_each(told.kept, told.informative, ranked)[:COLUMNS_COMPARED]
    return Selection(
        [column.name for column in kept],
        outcome.estimate,
        setting.findings + found,
        _in_input_order(setting, told.columns),
        run,
        curve_of(crossfit, outcome.board, final, goal),
        steadiness,
        _side_by_side(data.take(columns=top), run),
        summarise(data, top, final.trace),
        None if request.costs is None else goal.spent(outcome.kept),
        make_baselines(_as_given(setting.table).take(columns=setting.screened.usable[told.kept])),
    )


def _as_given(table: Dataset) -> Dataset:
    """With the rows that have no target, which a later table cannot be rid of."""
    return (
        table
        if table.repeated
        else Dataset(table.source, table.columns, memory_limit=table.memory_limit)
    )


def _notes(setting: Setting, request: Request, goal: Goal, missed: np.ndarray) -> list[str]:
    """What was set aside: to make a wide table affordable, or as not of a score's kind."""
    notes, method = list(setting.run.notes), request.method
    if len(setting.screened.usable) > (room := room_for(setting.data, goal.units, request.k)):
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
