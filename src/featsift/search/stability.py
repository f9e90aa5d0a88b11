"""Stability selection: how often each column is among the first few chosen on half of the rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import generator
from featsift.errors import InputError, require_count, unknown
from featsift.models.design import Design
from featsift.models.estimator import Trainer
from featsift.models.linear.lasso_path import LassoPath, LogisticLassoPath
from featsift.models.linear.standardized import Standardized
from featsift.models.linear.tuning import standard_targets
from featsift.models.threads import native_threads
from featsift.records import Trace
from featsift.search.choice import Choice
from featsift.search.options import require_number
from featsift.search.pace import worth_processes
from featsift.search.units import live_columns

SAMPLINGS = ("pairs", "subsample", "bootstrap")
PENALTY_RATIO = 0.88
MOST_SERIES = 30


@dataclass(frozen=True)
class Settings:
    """`StabilitySelector`'s parameters."""

    estimator: Any = None
    param_grid: Any = None
    threshold: float = 0.9
    expected_false: float = 1.0
    max_features: int | None = None
    n_resamples: int = 100
    sampling: str = "pairs"
    weakness: float = 1.0

    def bound(self, q: int, p: int) -> float:
        """The most false picks to expect when each fit chooses ``q`` of ``p`` columns.

        That is C·q²/p, with Shah and Samworth's (2013) unimodal C where it holds, and otherwise
        Meinshausen and Bühlmann's (2010).
        """
        level, grain = self.threshold, 1 / (self.n_resamples + self.n_resamples % 2)
        factor = 1 / (2 * level - 1)
        if self.sampling == "pairs" and 3 * q**2 <= p**2:
            if level > 0.75:
                factor = min(factor, 4 * (1 - level + grain) / (1 + 2 * grain))
            elif level > 0.5 + max(grain / 2, min((q / p) ** 2, grain + 0.75 * (q / p) ** 2)):
                factor = min(factor, 1 / (2 * (2 * level - 1 - grain)))
        return min(factor * q**2 / p, p)

    def quota(self, p: int, n: int) -> int:
        """How many columns each fit may choose. Past a third of its rows it only interpolates."""
        if self.max_features is not None:
            return min(self.max_features, p)
        q = 0
        while q < min(p, max(n // 6, 10)) and self.bound(q + 1, p) <= self.expected_false:
            q += 1
        if not q:
            raise InputError(
                f"expected_false={self.expected_false} cannot be met with {p:,} columns, where the "
                f"least bound is {self.bound(1, p):.3g}; raise it or threshold"
            )
        return q


@dataclass(frozen=True)
class Stability:
    """``paths[k, j]`` is the share of the fits with column j among their first k + 1."""

    paths: np.ndarray
    threshold: float
    bound: float

    @property
    def strength(self) -> np.ndarray:
        """The frequencies, with ties broken by how early the columns entered."""
        return self.paths[-1] + 1e-9 * self.paths.mean(axis=0)

    def choice(self, names: list[str]) -> Choice:
        order = np.argsort(-self.strength, kind="stable")[: np.count_nonzero(self.paths[-1])]
        stable = self.paths[-1] >= self.threshold
        shown, steps = order[:MOST_SERIES], len(self.paths)
        trace = Trace(
            "stability",
            "columns admitted to each fit",
            "share of fits",
            np.arange(1.0, steps + 1).tolist(),
            {names[j]: self.paths[:, j].tolist() for j in shown},
            {names[j]: "confirmed" if stable[j] else "rejected" for j in shown},
            [self.threshold] * steps,
        )
        return Choice(order, int(stable.sum()), trace=trace)


def select_stable(data: Dataset, settings: Settings) -> Stability:
    """Run the fits, and count."""
    _check(settings, data)
    live = np.flatnonzero(live_columns(data))
    q, samples = settings.quota(len(live), data.n_rows), _samples(data, settings)
    part, processes = data.take(columns=live), False
    function: Callable[..., np.ndarray]
    shared: tuple[Any, ...]
    if settings.estimator is None:
        function, shared = _lasso_entries, (*_lasso_inputs(part), data.weights, data.seed)
    else:
        from sklearn.model_selection import ParameterGrid

        grid = list(ParameterGrid(settings.param_grid or {}))
        function, shared = _estimator_entries, (part, grid)
        fits = len(samples) * len(grid)
        processes = worth_processes(
            settings.estimator, part.take(samples[0]), fits, standardize=True
        )
    with native_threads(1):
        tasks = enumerate(samples)
        entries = parallel.run(
            function, tasks, settings, q, *shared, label="Resampling", processes=processes
        )
    counts = np.zeros((q, data.n_columns))
    for entered in entries:
        counts[np.arange(len(entered)), live[entered]] += 1
    bound = np.nan if settings.sampling == "bootstrap" else settings.bound(q, len(live))
    return Stability(counts.cumsum(axis=0) / len(samples), settings.threshold, bound)


def _check(settings: Settings, data: Dataset) -> None:
    if settings.sampling not in SAMPLINGS:
        raise unknown("sampling", settings.sampling, SAMPLINGS)
    require_number("threshold", settings.threshold, above=0.5, most=1)
    require_number("expected_false", settings.expected_false, above=0)
    require_number("weakness", settings.weakness, above=0, most=1)
    require_count("n_resamples", settings.n_resamples, least=2)
    if settings.max_features is not None:
        require_count("max_features", settings.max_features, least=1)
    if settings.param_grid and settings.estimator is None:
        raise InputError("param_grid needs an estimator; the built-in lasso finds its own path")
    if data.resampler.n_units < 4:
        raise InputError("stability selection needs at least 4 rows (n_samples), or 4 groups")


def _samples(data: Dataset, settings: Settings) -> list[np.ndarray]:
    resampler, rng, count = data.resampler, data.rng("stability"), settings.n_resamples
    if settings.sampling == "pairs":
        return [half for _ in range(-(-count // 2)) for half in resampler.halves(rng)]
    draw = resampler.bootstrap if settings.sampling == "bootstrap" else resampler.subsample
    return [draw(rng, 0.5) for _ in range(count)]


def _handicaps(settings: Settings, seed: int, number: int, owner: np.ndarray) -> np.ndarray:
    """The randomised lasso's factor for each place: 1 or the weakness, by column."""
    weak = generator(seed, "weakness", number).random(owner[-1] + 1) < 0.5
    return np.where(weak, settings.weakness, 1.0)[owner]


def _lasso_inputs(data: Dataset) -> tuple[Any, np.ndarray, np.ndarray, type[LassoPath]]:
    design, matrix = Design.learn(data, standardize=True)
    by_rows = matrix.tocsr() if data.is_sparse else np.ascontiguousarray(matrix)
    if data.target.n_classes == 2:
        return by_rows, design.owner, data.target.indicators(), LogisticLassoPath
    return by_rows, design.owner, standard_targets(data), LassoPath


def _lasso_entries(
    task: tuple[int, np.ndarray],
    settings: Settings,
    q: int,
    matrix: Any,
    owner: np.ndarray,
    targets: np.ndarray,
    kind: type[LassoPath],
    weights: np.ndarray | None,
    seed: int,
) -> np.ndarray:
    """The first ``q`` columns to enter the path. Within one step, the larger comes first."""
    number, rows = task
    X = Standardized.of(matrix, weights, rows)
    if settings.weakness < 1:
        X = X.weakened(_handicaps(settings, seed, number, owner))
    path, entered = kind(X, targets[rows], q), np.empty(0, np.int64)
    steps = np.log(path.depth) / np.log(PENALTY_RATIO) if path.top > 1e-9 else 0
    penalties = path.top * PENALTY_RATIO ** np.arange(1, steps)
    while len(penalties) and len(entered) < q:
        places, solutions = path.advance(penalties)
        sizes = np.linalg.norm(solutions, axis=1)
        used = np.flatnonzero(sizes.any(axis=0))
        first = (sizes[:, used] > 0).argmax(axis=0)
        arrivals = np.append(entered, owner[places[used[np.lexsort((-sizes[first, used], first))]]])
        entered = arrivals[np.sort(np.unique(arrivals, return_index=True)[1])]
        # Several levels of one category may have filled the path with fewer than q columns.
        penalties, path.most, path.full = penalties[len(solutions) :], path.most + q, False
    return entered[:q]


def _estimator_entries(
    task: tuple[int, np.ndarray], settings: Settings, q: int, data: Dataset, grid: list[dict]
) -> np.ndarray:
    """The first ``q`` columns: those that the sparsest fits use, and then the most important."""
    from sklearn.base import clone

    number, rows = task
    sparsest, shares = np.full(data.n_columns, np.inf), np.zeros(data.n_columns)
    sample = data.take(rows)
    if sample.target.n_classes and not np.ptp(sample.target.response):
        return np.empty(0, np.int64)
    for parameters in grid:
        trainer = Trainer(
            clone(settings.estimator).set_params(**parameters), sample, standardize=True
        )
        if settings.weakness < 1:
            handicaps = _handicaps(settings, data.seed, number, trainer.design.owner)
            trainer.matrix = trainer.matrix * handicaps
        importances = trainer.fit().importances()
        if np.isnan(importances).any():
            raise InputError(f"{type(settings.estimator).__name__}'s importances are NaN")
        if (used := importances > 0).any():
            sparsest[used] = np.minimum(sparsest[used], used.sum())
            shares += importances / importances.sum()
    ties = data.rng("ties", number).random(data.n_columns)
    return np.lexsort((ties, -shares, sparsest))[: min(q, np.count_nonzero(shares))]
