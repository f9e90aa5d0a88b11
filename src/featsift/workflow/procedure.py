"""The steps of a selection: screen, search in each fold, settle the size, explain."""

import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.checks.findings import examine
from featsift.checks.leaks import leak
from featsift.checks.screen import Screened, screen
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.errors import InputError, listed, require_between, require_count
from featsift.models.catalogue import check_model
from featsift.models.metrics import make_metric
from featsift.models.threads import native_threads
from featsift.records import Column, Finding, Run
from featsift.results import Ranking, Selection
from featsift.scores.consensus import consensus
from featsift.scores.engine import find_method, objection
from featsift.scores.marginal import marginal_log_pvalues
from featsift.scores.registry import METHODS
from featsift.search.shortlist import MODEL_CELLS, merged
from featsift.workflow import explain
from featsift.workflow.decision import Decision, decide
from featsift.workflow.estimate import frequencies, stability
from featsift.workflow.evidence import summarise
from featsift.workflow.methods import make_search
from featsift.workflow.rank import tabulate
from featsift.workflow.trials import Plan

FEWEST_ROWS = 10
UNSTABLE = 0.4
PERFECT = {"r2": 0.998, "roc_auc": 0.9995}
COMPARED = 30


@dataclass(frozen=True)
class Request:
    """The arguments of `select` that are not about the table."""

    method: Any
    k: int | None
    tolerance: float | None
    keep: Any
    drop: Any
    model: Any
    scoring: Any
    cv: Any
    max_rows: int
    options: dict[str, Any]

    def __post_init__(self) -> None:
        require_count("max_rows", self.max_rows, 100)
        if self.k is not None:
            require_count("k", self.k, 1)
        if self.tolerance is not None:
            require_between("tolerance", self.tolerance, 0, np.inf)


def carry_out(table: Dataset, request: Request, run: Run) -> Selection:
    if table.n_rows < FEWEST_ROWS:
        raise InputError(
            f"select needs at least {FEWEST_ROWS} rows, not {table.n_rows} (n_samples)"
        )
    check_model(request.model, table)
    metric = make_metric(request.scoring, table.target)
    search = make_search(request.method, request.options, request.scoring, table)
    screened = screen(table, request.keep, request.drop)
    forced = np.searchsorted(screened.usable, screened.forced)
    if request.k is not None and request.k < len(forced):
        raise InputError(f"k is {request.k}, but keep names {len(forced)} columns")

    with native_threads(1):
        usable = screened.dataset(table)
        findings = examine(usable) + screened.findings
        by_count = request.cv is None or isinstance(request.cv, numbers.Integral)
        data = usable.sample(request.max_rows) if by_count else usable
        folds = data.resampler.folds(request.cv)
        if any(np.isin(test, train).any() for train, test in folds):
            raise InputError("cv scores rows that it also trains on, so nothing would be held out")
        split = data.resampler.describe(folds, request.cv)
        if data.n_rows * data.n_columns <= MODEL_CELLS:
            data = data if data.is_sparse else data.in_memory()
            data.keep_bins(data.bins)
        independent = data.groups is None and data.time is None
        alone = marginal_log_pvalues(data.without_copies()) if independent else None
        plan = Plan(search, request.model, forced, request.k)
        decision = decide(data, folds, plan, metric, request.tolerance, alone)
        kept, outcome, final = decision.kept, decision.outcome, decision.final
        informative, boruta_trace = explain.evidence_for(data, final.pool, alone)
        frequency = frequencies(outcome.lists, data.n_columns)
        ranked = final.subsets[0, len(final.pool)]
        verdicts = explain.verdicts(data, kept, forced, informative, frequency)
        top = merged(np.concatenate([kept, informative, ranked]))[:COMPARED]
        notes = run.notes + _economies(table, data, len(final.pool)) + decision.notes
        notes += _unscored(request.method, data, np.setdiff1d(informative, ranked))
        run = replace(run, split=split, notes=notes)
        steadiness = stability(outcome.lists, data.n_columns)
        return Selection(
            [data.names[j] for j in kept],
            outcome.estimate,
            _conclusions(data, decision, frequency, steadiness, findings),
            _in_input_order(table, screened, verdicts),
            run,
            outcome.curve,
            steadiness,
            _side_by_side(data.take(columns=top), run),
            summarise(data, top, final.trace or boruta_trace),
        )


def _unscored(method: Any, data: Dataset, missed: np.ndarray) -> list[str]:
    """Say so if a score passed over informative columns because they are not of its kind."""
    if (
        not len(missed)
        or not isinstance(method, str)
        or method not in METHODS
        or method == "stability"
    ):
        return []
    return [f"{method} cannot score {listed(data.names[j] for j in missed)}, though informative"]


def _economies(table: Dataset, data: Dataset, pool: int) -> list[str]:
    """What was sampled or set aside to make a large table affordable."""
    notes = []
    if data.n_rows < table.n_rows:
        notes.append(f"fitted on a sample of {data.n_rows:,} of {table.n_rows:,} rows (--max-rows)")
    if pool < data.n_columns:
        notes.append(
            f"each fold screened the columns down to {pool:,}, which stand for all columns"
        )
    return notes


def _conclusions(
    data: Dataset,
    decision: Decision,
    frequency: np.ndarray,
    steadiness: float | None,
    findings: list[Finding],
) -> list[Finding]:
    """The table's findings, and those that only the result can show."""
    target = data.target.name
    outcome = decision.outcome
    kept = [data.names[j] for j in decision.kept]
    estimate = outcome.estimate
    if not decision.signal:
        advice = (
            "k (--k) gives a list regardless"
            if outcome.winner is None
            else "the k columns are a guess"
        )
        message = (
            f"On held-out rows no list predicts {target!r} clearly better than no columns do. "
            f"More rows or another model (--model) may help; {advice}."
        )
        return [*findings, Finding("no_signal", [], message)]
    explained = any(finding.kind == "leak" for finding in findings)
    if (
        not explained
        and 0 < len(kept) <= 3
        and estimate.selected >= PERFECT.get(estimate.metric, np.inf)
    ):
        findings = [
            leak(kept, f"From {listed(kept)}, {target!r} is predicted all but perfectly"),
            *findings,
        ]
    # The index is also low for a steady list of nearly all the columns, so some must be shaky.
    shaky = [data.names[j] for j in decision.kept if frequency[j] <= 0.5]
    if shaky and steadiness is not None and steadiness < UNSTABLE:
        message = (
            f"The list changes from fold to fold (stability {steadiness:.2f}), so other columns "
            f"may serve as well as {listed(shaky)}. For a steadier list use method='stability' "
            "(--method)."
        )
        findings = [*findings, Finding("unstable", shaky, message)]
    return findings


def _in_input_order(table: Dataset, screened: Screened, verdicts: list[Column]) -> list[Column]:
    source = table.source
    columns = dict(zip(table.columns[screened.usable].tolist(), verdicts, strict=True))
    excluded = {int(table.columns[j]): reason for j, reason in screened.reasons.items()}
    excluded |= {source.positions[name]: f"used as {role}" for role, name in table.roles}
    twins = {int(table.columns[j]): [table.names[twin]] for j, twin in screened.twins.items()}
    for j, reason in excluded.items():
        columns[j] = Column(
            source.names[j], Kind(source.kinds[j]).label, "excluded", reason, 0.0, twins.get(j, [])
        )
    return [columns[j] for j in sorted(columns)]


def _side_by_side(top: Dataset, run: Run) -> Ranking:
    names = ["anova", "auc"] if top.target.n_classes else ["pearson", "spearman"]
    methods = [find_method(name) for name in (*names, "chi2", "forest_permutation")]
    top = top.sample(explain.ROWS_COMPARED).in_memory()
    return tabulate(top, consensus(top, [m.name for m in methods if not objection(m, top)]), run)
