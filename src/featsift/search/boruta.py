"""Boruta (Kursa and Rudnicki 2010): keep the columns that keep beating the best shuffled one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import generator
from featsift.errors import InputError, require_between, require_count
from featsift.models.boosting import Boosting
from featsift.models.estimator import fit_estimator
from featsift.models.forest import BAG_SHARE, Forest
from featsift.records import Trace
from featsift.scores.registry import EVERY_KIND, Statistic, method
from featsift.search.choice import Choice

REJECTED, TENTATIVE, CONFIRMED = -1, 0, 1
STATUS_NAMES = {REJECTED: "rejected", TENTATIVE: "tentative", CONFIRMED: "confirmed"}
FEWEST_SHADOWS = 64
MOST_ROWS, TREE_ROWS, FULL_EFFORT_ROWS = 50_000, 6000, 1700
ROUNDS_AT_ONCE = 4
HOPELESS = 0.01
NEGLIGIBLE = 1e-6
TRACED_COLUMNS = 40
STRONG, DECISIVE = 3.0, 2.0
RESIDUAL_TREES, RESIDUAL_DEPTH = 10, 2

# Given a round's number and the columns in play: their importances, and the shadows' (copies x p).
Round = Callable[..., tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Verdicts:
    """Each column's status and hits. ``history`` is rounds x columns, NaN once rejected."""

    status: np.ndarray
    hits: np.ndarray
    history: np.ndarray
    bars: np.ndarray

    @property
    def importance(self) -> np.ndarray:
        """Each column's mean importance over its rounds, as a multiple of the shadows' bar."""
        return np.nanmean(self.history, axis=0) / (np.abs(self.bars).mean() or 1.0)

    @property
    def order(self) -> np.ndarray:
        return np.lexsort((-self.importance, -self.status))

    def choice(self, names: list[str]) -> Choice:
        shown = self.order[:TRACED_COLUMNS]
        trace = Trace(
            "boruta",
            "round",
            "importance",
            np.arange(1.0, len(self.bars) + 1).tolist(),
            {names[j]: self.history[:, j].tolist() for j in shown},
            {names[j]: STATUS_NAMES[self.status[j]] for j in shown},
            self.bars.tolist(),
        )
        return Choice(self.order, int(np.sum(self.status == CONFIRMED)), trace=trace)


def run_boruta(
    data: Dataset, estimator: Any = None, alpha: float = 0.01, max_iter: int = 100
) -> Verdicts:
    """Count each column's hits against a fair coin, with Bonferroni's correction over the columns.

    Every column keeps its shadow to the end. Otherwise the bar would sink as columns are rejected,
    and let the luckiest noise through. The rounds end early once none could change the selection.
    """
    require_between("alpha", alpha, 1e-12, 0.5)
    require_count("max_iter", max_iter, 1)
    if data.adjust:
        raise InputError("Boruta has no adjusted form; drop adjust, or use conditional")
    data, p = data.sample(MOST_ROWS) if estimator is None else data, data.n_columns
    status, hits = np.full(p, TENTATIVE), np.zeros(p, np.int64)
    bias = np.zeros(p)
    history: list[np.ndarray] = []
    bars: list[float] = []
    play: Round = _forest_round if estimator is None else _estimator_round
    leaf_rows = int(np.clip(data.n_rows // 120, 3, 15))
    shared: tuple[Any, ...] = data, estimator
    if estimator is None:
        shared = Forest.each(data, leaf_rows=leaf_rows, tree_rows=TREE_ROWS), []
    with parallel.stage("Boruta round") as advance:
        while len(bars) < max_iter and (status == TENTATIVE).any():
            active = np.flatnonzero(status != REJECTED)
            numbers = range(len(bars), min(len(bars) + ROUNDS_AT_ONCE, max_iter))
            played = parallel.run(play, numbers, active, *shared)
            if estimator is not None:
                # Impurity favours columns with many values, and so do their shadows: take that off.
                earned = np.mean([shadows.mean(axis=0) for _, shadows in played], axis=0)
                bias += (earned - bias) * len(numbers) / numbers.stop
            for found, shadows in played:
                importance = found - bias[active]
                bar = max(float((shadows - bias).max()), NEGLIGIBLE * importance.max(), 0.0)
                history.append(np.full(p, np.nan, np.float32))
                history[-1][active] = importance
                bars.append(bar)
                hits[active] += importance > bar
                advance()
            if estimator is None and not numbers.start and _thrift(data.n_rows) < 1:
                strong = np.flatnonzero(np.mean(history, axis=0) > STRONG * np.mean(bars))
                shared = shared[0], _residual_forests(data, strong)
            rounds, undecided = len(bars), status == TENTATIVE
            status[undecided & (rounds - hits < _too_few(rounds, alpha / p))] = CONFIRMED
            status[undecided & (hits < _too_few(rounds, alpha / p))] = REJECTED
            if _hopeless(
                int(hits.max(where=status == TENTATIVE, initial=0)), rounds, max_iter, alpha / p
            ):
                break
    return Verdicts(status, hits, np.array(history), np.array(bars))


def _too_few(rounds: int, level: float) -> int:
    """Fewer hits than this in so many rounds reject a column, and fewer misses confirm it."""
    return int(np.sum(special.bdtr(np.arange(rounds + 1), rounds, 0.5) < level))


def _hopeless(hits: int, rounds: int, max_iter: int, level: float) -> bool:
    """Whether the best undecided column has all but no chance of being confirmed in time."""
    if rounds < -2 * np.log2(level):
        return False
    left, misses = max_iter - rounds, rounds - hits
    more = np.arange(min(_too_few(max_iter, level) - misses, left + 1))
    # The beta-binomial chance of each affordable number of further misses.
    ways = -np.log(left + 1) - special.betaln(more + 1, left - more + 1)
    odds = special.betaln(misses + more + 1, hits + left - more + 1) - special.betaln(
        misses + 1, hits + 1
    )
    return bool(np.exp(ways + odds).sum() < HOPELESS)


def _shadow_copies(p: int, fewest: int) -> int:
    return -(-fewest // p)


def _thrift(n_rows: int) -> float:
    """Larger trees are surer, so on a tall table a share of the trees and tries finds as much."""
    return min(1.0, float(np.sqrt(FULL_EFFORT_ROWS / min(BAG_SHARE * n_rows, TREE_ROWS))))


def _residual_forests(data: Dataset, strong: np.ndarray) -> list[Forest]:
    """Forests for what the strong columns leave of the target.

    On a tall table those take every split that a tree has, though the rows could show far more.
    """
    if not len(strong):
        return []
    raw = Boosting(data.take(columns=strong)).fit(np.arange(len(strong))).raw.T
    return Forest.each(data, raw, depth=RESIDUAL_DEPTH, leaf_rows=30, tree_rows=TREE_ROWS)


def _forest_round(
    number: int, active: np.ndarray, forests: list[Forest], residual: list[Forest]
) -> tuple[np.ndarray, np.ndarray]:
    """A column that is DECISIVE times the best shadow on the residual scores a hit as well."""
    first = forests[0]
    rng, p = generator(first.resampler.seed, "boruta", number), len(first.table.codes)
    donors = tuple(first.resampler.donors(rng) for _ in range(_shadow_copies(p, FEWEST_SHADOWS)))
    features = first.features(active, np.arange(p), donors)
    count, thrift = len(features.column), _thrift(first.n_rows)

    def importances(forests: list[Forest], n_trees: float, tries: float) -> list[np.ndarray]:
        each = []
        for forest in forests:
            roles = forest.bags(rng, int(np.ceil(int(n_trees) / len(forests))))
            trees = forest.grow(features, roles, rng, int(tries))
            each.append(forest.permutation_losses(features, trees, rng).mean(axis=0))
        return np.split(np.mean(each, axis=0), [len(active)])

    # Trees that each try many columns part weak signals from luck better than more that try few.
    tries = int(min(3 * np.sqrt(count), count / 4))
    found, shadows = importances(forests, thrift * np.clip(2400 / tries, 40, 100), thrift * tries)
    if residual:
        faint, luck = importances(residual, RESIDUAL_TREES, tries)
        if luck.max() > 0:
            found = np.maximum(found, faint * shadows.max() / (DECISIVE * luck.max()))
    return found, shadows.reshape(-1, p)


def _estimator_round(
    number: int, active: np.ndarray, data: Dataset, estimator: Any
) -> tuple[np.ndarray, np.ndarray]:
    rng, p = data.rng("boruta", number), data.n_columns
    shadows = [data.resampler.donors(rng) for _ in range(_shadow_copies(p, 10))]
    extended = data.with_shadows(active, shadows)
    seeded = replace(extended, seed=int(rng.integers(2**31)))
    importances = fit_estimator(estimator, seeded, standardize=True).read_importances()
    return importances[: len(active)], importances[len(active) :].reshape(-1, p)


@method(
    family="wrapper",
    scope="table",
    kinds=EVERY_KIND,
    weights=True,
    seeded=True,
    bins=True,
    fewest_rows=5,
    cost="rounds · trees · n · √p",
    reference="Kursa and Rudnicki 2010",
)
def boruta(data: Dataset, *, alpha: float = 0.01, max_iter: int = 100) -> Statistic:
    """The column's importance in Boruta's forests, as a multiple of the best shadow's."""
    verdicts = run_boruta(data, None, alpha, max_iter)
    return Statistic(
        verdicts.importance,
        notes={j: STATUS_NAMES[status] for j, status in enumerate(verdicts.status)},
    )
