"""Running registered methods over a Dataset, under the rules that they all share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.blocks import Bins, Block
from featsift.data.dataset import Dataset
from featsift.data.frequencies import written_out
from featsift.data.kinds import Kind
from featsift.data.sums import column_sums
from featsift.errors import InputError, unknown
from featsift.models.threads import native_threads
from featsift.results import Scores
from featsift.scores.distinct import distinct_rows
from featsift.scores.exchange import require_units
from featsift.scores.registry import METHODS, Method, Statistic, joined
from featsift.scores.validity import ANY_LINK


@dataclass(frozen=True)
class _Facts:
    """What is true of some columns whichever method scores them."""

    counts: np.ndarray
    levels: np.ndarray
    notes: dict[int, str]


Job = tuple[Method, dict[str, Any]]


def find_method(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise unknown("method", name, list(METHODS))
    return METHODS[name]


def objection(method: Method, data: Dataset) -> str | None:
    """Why a method cannot run on this target, or with these weights or covariates, if it cannot."""
    if data.weights is not None and not method.weights:
        able = _those(lambda other: other.weights)
        return f"{method.name} has no weighted form; drop sample_weight or use one of {able}"
    if data.adjust and not method.adjust:
        able = _those(lambda other: other.adjust)
        return f"{method.name} has no adjusted form; drop adjust or use one of {able}"
    if not method.kinds:
        return None
    target = data.target
    if not method.takes(target.kind):
        needs = "classes" if method.kinds == ("classification",) else " or ".join(method.kinds)
        able = _those(lambda other: other.takes(target.kind))
        return (
            f"{method.name} needs {needs}, but the task is {target.kind}; "
            f"see task (--task), or use one of {able}"
        )
    if method.ordered and target.n_classes > 2 and not (target.numeric and target.inferred):
        return (
            f"{method.name} needs a numeric target or two classes, but {target.name!r} has "
            f"{target.n_classes} classes; use anova, auc, chi2 or mutual_info"
        )
    return None


def _those(able: Callable[[Method], bool]) -> str:
    return ", ".join(name for name, method in METHODS.items() if able(method))


def compute(data: Dataset, name: str, **options: Any) -> Scores:
    """One method's score for every column, with p-values that hold if it has a test."""
    method, data = find_method(name), data.with_ticks()
    scores = _textbook(data, [(method, options)])[0]
    if scores.log_pvalues is None:
        return scores
    require_units(data)
    if method.dependent_rows:
        return scores
    # Threads that BLAS woke for a short product would spin on, beside whatever runs next.
    with native_threads(1):
        tested, log_p = distinct_rows(data), scores.log_pvalues
        if tested is not data and not method.distinct_rows:
            log_p = np.asarray(_textbook(tested, [(method, options)])[0].log_pvalues)
        return replace(scores, log_pvalues=(method.check or ANY_LINK)(tested, log_p))


def measure(data: Dataset, name: str, **options: Any) -> Scores:
    """`compute` without p-values, for a caller that needs only an order."""
    return compute_all(data, [(find_method(name), options)])[0]


def compute_all(data: Dataset, jobs: Sequence[Job]) -> list[Scores]:
    """`measure` for several methods. Each column is read and sorted once for all of them."""
    return [replace(scores, log_pvalues=None) for scores in _textbook(data.with_ticks(), jobs)]


def _textbook(data: Dataset, jobs: Sequence[Job]) -> list[Scores]:
    for method, options in jobs:
        method.check_options(options)
        if problem := objection(method, data):
            raise InputError(problem)
    results: dict[str, Scores] = {}
    apart = [job for job in jobs if job[0].distinct_rows and job[0].scope != "table"]
    if apart and not data.repeated and data.copies is not None:
        results |= _per_column(data.without_copies(), apart)[0]
    whole = [job for job in jobs if job[0].scope == "table"]
    rest = [job for job in jobs if job[0].scope != "table" and job[0].name not in results]
    if rest or whole:
        found, facts = _per_column(data, rest, bins=any(method.bins for method, _ in whole))
        results |= found
        for job in whole:
            results[job[0].name] = _whole_table(data, job, facts)
    return [results[method.name] for method, _ in jobs]


def require_some(scores: Scores) -> None:
    """Raise if a method scored no column, where the caller needs an order."""
    if np.isnan(scores.values).all():
        raise InputError(
            f"{scores.method} can score no column ({scores.names[0]!r}: {scores.notes[0]})"
        )


def usable_columns(data: Dataset, bins: bool = False) -> np.ndarray:
    """Positions of the columns that vary and are no identifiers. ``bins`` bins them on the way."""
    facts = _per_column(data, [], bins)[1]
    return np.flatnonzero(~_unscorable(data, facts, 2, categories=True, blanks=bins)[0])


def _per_column(
    data: Dataset, jobs: Sequence[Job], bins: bool = False
) -> tuple[dict[str, Scores], _Facts]:
    bins = bins and data.wants_bins
    sort = bins or any(method.scope == "ranks" for method, _ in jobs)
    if sort or data.source.on_disk:
        dense = bins or bool(data.adjust) or not all(method.sparse for method, _ in jobs)
        parts = data.scan(_score_block, jobs, sort, bins, label="Scoring", dense=dense)
    else:
        parts = [_score_block(Block(data), jobs, sort, bins)]
    if bins:
        data.keep_bins(Bins.join([part[2] for part in parts if part[2]]))
    facts = _Facts(**joined([part[1] for part in parts]))
    scores = {
        method.name: _finish(
            data, method, Statistic(**joined([part[0][i] for part in parts])), facts
        )
        for i, (method, _) in enumerate(jobs)
    }
    return scores, facts


def _score_block(
    block: Block, jobs: Sequence[Job], sort: bool, bins: bool
) -> tuple[list[Statistic], _Facts, Bins | None]:
    data = block.data
    assert isinstance(data, Dataset)  # a score of moments scans it again
    with np.errstate(all="ignore"):
        results = [
            method.function(block if method.scope == "ranks" else data, **options)
            for method, options in jobs
        ]
    if sort:
        counts, levels = block.counts, block.ranks.levels
    else:
        summed = results[0] if results else column_sums(data)
        assert summed.counts is not None and summed.constant is not None
        counts, levels = summed.counts, np.where(summed.constant, 1, 2)
        for j in np.flatnonzero(block.category & (levels > 1)).tolist():
            codes = block.column(j)
            levels[j] = np.count_nonzero(np.bincount(codes[codes >= 0].astype(np.int64)))
    return (
        results,
        _Facts(counts, levels, _remarks(block, counts, levels, sort)),
        block.bins() if bins else None,
    )


def _remarks(block: Block, counts: np.ndarray, levels: np.ndarray, sort: bool) -> dict[int, str]:
    data, notes = block.data, {}
    for j in np.flatnonzero(counts < data.n_rows).tolist():
        notes[j] = f"on {counts[j]:,} of {data.n_rows:,} rows"
    for j in np.flatnonzero(block.category & (levels == 2)).tolist():
        notes.setdefault(j, f"as 1 for {data.levels(j)[1]!r}")
    if sort and data.n_rows >= 20 and block.stored is None:
        values = block.values
        for j in np.flatnonzero(values[:, -1] == values[:, 0] + data.n_rows - 1).tolist():
            if (np.diff(values[j]) == 1).all():
                notes[j] = "counts the rows, so it scores only their order"
    return notes


def _whole_table(data: Dataset, job: Job, facts: _Facts) -> Scores:
    method, options = job
    usable = np.flatnonzero(
        ~_unscorable(data, facts, method.fewest_rows, method.categories, method.blanks)[0]
    )
    result = Statistic(np.full(data.n_columns, np.nan))
    if len(usable):
        parallel.checkpoint()
        table = data if len(usable) == data.n_columns else data.take(columns=usable)
        if method.seeded and not method.dependent_rows:  # it deals rows to folds or bags
            table = written_out(table, options.get("cv"))
        part = method.function(table, **options)
        result.notes = {int(usable[j]): note for j, note in part.notes.items()}
        result.details = {int(usable[j]): detail for j, detail in part.details.items()}
        for field in ("values", "log_pvalues", "strength", "errors"):
            if (found := getattr(part, field)) is not None:
                setattr(result, field, np.full(data.n_columns, np.nan))
                getattr(result, field)[usable] = found
    return _finish(data, method, result, replace(facts, notes={}))


def _unscorable(
    data: Dataset, facts: _Facts, fewest_rows: int, categories: bool, blanks: bool
) -> tuple[np.ndarray, dict[int, str]]:
    """The columns that a method must leave alone, and why. A later reason overrides an earlier."""
    category, counts, levels = data.category, facts.counts, facts.levels
    reasons = {
        "a category; use chi2, anova or mutual_info": category & (levels > 2) & (not categories),
        "an identifier: every value differs": category & (levels >= counts) & (levels > 2),
        f"fewer than {fewest_rows} rows": counts < fewest_rows,
        "one value on the rows that have a target": (levels < 2) & (not blanks),
        "constant": (levels < 2) & (counts == data.n_rows),
        "all missing": counts == 0,
        "holds neither numbers, dates nor text": data.kinds == Kind.OTHER,
    }
    excluded = np.logical_or.reduce(list(reasons.values()))
    if not excluded.any():
        return excluded, {}
    return excluded, {
        j: why for why, mask in reasons.items() for j in np.flatnonzero(mask).tolist()
    }


def _finish(data: Dataset, method: Method, result: Statistic, facts: _Facts) -> Scores:
    excluded, reasons = _unscorable(
        data, facts, method.fewest_rows, method.categories, method.blanks
    )
    unscored = excluded | np.isnan(result.values)
    default_strength = np.abs(result.values) if method.signed else result.values
    strength = default_strength if result.strength is None else result.strength
    values, strength, log_p, errors = (
        None if field is None else np.where(unscored, np.nan, field)
        for field in (result.values, strength, result.log_pvalues, result.errors)
    )
    assert values is not None and strength is not None
    notes = [""] * data.n_columns
    undefined = dict.fromkeys(
        np.flatnonzero(unscored).tolist(), "the target hardly varies on its rows"
    )
    for j, note in (facts.notes | undefined | result.notes | reasons).items():
        notes[j] = note
    task = data.target.kind if method.kinds else None
    if method.ordered and data.target.n_classes > 2:
        task = "regression"
    details = {data.names[j]: detail for j, detail in result.details.items() if not unscored[j]}
    return Scores(
        method.name, data.names, values, strength, notes, facts.counts, log_p, errors, task, details
    )
