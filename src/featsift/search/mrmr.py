"""Greedy selection for relevance less redundancy. Each pick costs one pass over the table."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from featsift import parallel
from featsift.data.blocks import Bins, Block
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.data.scanning import spans_of
from featsift.errors import InputError, require_count, unknown
from featsift.kernels.information import information_with
from featsift.records import Trace
from featsift.records.scores import best_first
from featsift.scores.association import Associations
from featsift.scores.dependence import target_bins
from featsift.scores.engine import measure
from featsift.search.choice import Choice
from featsift.tasks.regression import Regression

CRITERIA = ("fcq", "mid", "jmi", "cmim")
OBSERVED = ("classification", "regression")
LEAST_REDUNDANCY = 0.001
LOOKAHEAD = 23
CELLS_A_TASK = 500_000


def run_mrmr(
    data: Dataset, k: int, criterion: str, unit: np.ndarray | None = None
) -> tuple[Choice, np.ndarray]:
    """The first ``k`` picks, where a ``unit``'s columns count once, and each column's relevance.

    A criterion yields every column's merit: first alone, then after each pick that joins the list.
    """
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    require_count("k", k, 1)
    if data.adjust:
        raise InputError("mRMR has no adjusted form; drop adjust, or use conditional")
    if criterion != "fcq" and data.target.kind not in OBSERVED:
        raise InputError(
            f"{criterion} needs classes or a number, but the task is {data.target.kind}; "
            "use the criterion fcq, which is method mrmr"
        )
    data = data.with_ticks()
    picks: list[int] = []
    merits = (
        _f_over_correlation(data, picks)
        if criterion == "fcq"
        else _information(data, picks, criterion)
    )
    merit = relevance = next(merits)
    open_columns, won = ~np.isnan(relevance), []
    unit = np.arange(data.n_columns) if unit is None else unit
    k = min(k, len(np.unique(unit[open_columns])))
    with parallel.stage("Picking columns", k) as advance:
        while len(np.unique(unit[picks])) < k:
            merit = next(merits) if picks else merit
            picks.append(int(np.argmax(np.where(open_columns, merit, -np.inf))))
            open_columns[picks[-1]] = False
            won.append(float(merit[picks[-1]]))
            if unit[picks[-1]] not in unit[picks[:-1]]:
                advance()
    steps = [f"+ {data.names[j]}" for j in picks]
    trace = Trace(
        "search",
        "columns",
        criterion.upper(),
        np.arange(1.0, len(picks) + 1).tolist(),
        {criterion: won},
        steps=steps,
    )
    return Choice(np.array(picks, np.int64), len(picks), trace=trace), relevance


def _f_statistics(data: Dataset) -> np.ndarray:
    """Each column's F. Other kinds of target are taken as their null residuals, each in turn."""
    if data.target.kind not in OBSERVED:
        weights = data.unit_weights
        residuals = data.target.null_gradients(weights)[0].T / weights
        numbers = [Regression(data.target.name, residual) for residual in residuals]
        return np.mean([_f_statistics(data.with_target(each)) for each in numbers], axis=0)
    relevance = measure(data, "anova" if data.target.n_classes else "f_regression").values
    if len(categories := np.flatnonzero(data.category)):
        part = data.take(columns=categories)
        if data.target.n_classes:  # χ² over its degrees of freedom is F's counterpart
            freedom = np.maximum([len(part.levels(j)) - 1 for j in range(len(categories))], 1)
            relevance[categories] = (
                measure(part, "chi2").values / freedom / (data.target.n_classes - 1)
            )
        else:
            relevance[categories] = measure(part, "anova").values
    return relevance


def _f_over_correlation(data: Dataset, picks: list[int]) -> Iterator[np.ndarray]:
    """FCQ (Ding and Peng 2005): the F statistic over the mean association with the picks."""
    yield (relevance := _f_statistics(data))
    associations, total = Associations(data), np.zeros(data.n_columns)
    known: dict[int, np.ndarray] = {}
    # A category's association is corrected for chance, and so often 0, which would put noise first.
    # It counts for at least the correlation of two unrelated numbers.
    merit, category, chance = relevance, data.category, np.sqrt(2 / np.pi / data.total_weight)
    while True:
        if picks[-1] not in known:
            # A pass over the table costs the same for one column or many, so the likeliest next
            # picks come along.
            likely = best_first(np.where(category, np.nan, merit))
            likely = likely[~np.isin(likely, [*picks, *known])][:LOOKAHEAD]
            batch = np.append(likely, picks[-1])
            known |= zip(batch.tolist(), associations.between(batch), strict=True)
        least = np.where(category | category[picks[-1]], chance, 0).clip(LEAST_REDUNDANCY)
        total += np.maximum(known.pop(picks[-1]), least)
        merit = relevance / (total / len(picks))
        yield merit


def _information(data: Dataset, picks: list[int], criterion: str) -> Iterator[np.ndarray]:
    """Over the picks s: MID is I(x; y) - mean I(x; s), JMI mean I(x; y | s), CMIM its least."""
    require_memory(2 * data.n_rows * data.n_columns, f"binning {data.n_columns:,} columns")
    wanted = int(np.clip(round(data.total_weight ** (1 / 3)), 3, 10))
    parts = data.scan(_binned, wanted)
    bins = Bins.join([part for part, _ in parts])
    usable = np.concatenate([part for _, part in parts])
    y = target_bins(data, wanted)[0].astype(np.int64)
    xlogx = special.xlogy(*[np.arange(data.n_rows + 1.0)] * 2)
    spans = spans_of(data.n_columns, max(1, CELLS_A_TASK // data.n_rows))

    def against(variable: np.ndarray) -> np.ndarray:
        partner = (np.cumsum(np.bincount(variable) > 0) - 1).astype(np.uint32)[variable]

        def part(span: slice) -> np.ndarray:
            return information_with(
                bins.codes[span], bins.counts[span], partner, data.kernel_weights, xlogx
            )

        return np.concatenate(parallel.run(part, spans, local=True))

    relevance = np.where(usable, against(y), np.nan)
    yield relevance
    running = np.full(data.n_columns, np.inf if criterion == "cmim" else 0.0)
    while True:
        pick = bins.codes[picks[-1]]
        shared = against(pick)
        gain = relevance - shared if criterion == "mid" else against(256 * y + pick) - shared
        running = (
            np.minimum(running, gain)
            if criterion == "cmim"
            else running + (gain - running) / len(picks)
        )
        yield running


def _binned(block: Block, wanted: int) -> tuple[Bins, np.ndarray]:
    """The bins, and which columns vary without being identifiers."""
    levels = block.ranks.levels
    return block.bins(wanted), (levels > 1) & ~(
        block.category & (levels >= np.maximum(block.counts, 3))
    )
