"""Stability selection: how often each column is among the first few chosen on half of the rows."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_count, unknown
from featsift.models.linear.gram import Gram, Rows
from featsift.models.linear.lasso_path import LassoPath
from featsift.models.linear.problem import Problem
from featsift.models.linear.sample import Sample
from featsift.models.own.nesting import fresh
from featsift.models.threads import native_threads
from featsift.records import Trace
from featsift.search.choice import Choice
from featsift.search.options import require_number
from featsift.search.trial import Trial
from featsift.search.units import Units
from featsift.search.weighers import Weigher

SAMPLINGS = ("pairs", "subsample", "bootstrap")
PENALTIES = 0.88 ** np.arange(1, 108)  # as shares of the largest, down to a millionth
MOST_SERIES = 30
# With more columns, a path reads too little of the Gram matrix to repay forming it.
MOST_TO_FORM = 200


@dataclass(eq=False, repr=False)
class Stability:
    """The options of `StabilitySelector`."""

    estimator: Any = None
    _: KW_ONLY
    param_grid: Any = None
    threshold: float = 0.9
    expected_false: float = 1.0
    max_features: int | None = None
    n_resamples: int = 100
    sampling: str = "pairs"
    weakness: float = 1.0
    families: Any = None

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

    def choose(self, data: Dataset) -> Choice:
        return self.search(data).choice(data.names)

    def search(self, data: Dataset) -> Frequencies:
        """Run the fits, and count."""
        self._check(data)
        data = data.with_ticks()
        units = Units(data, families=self.families)
        live, p = np.flatnonzero(units.live), int(units.alive.sum())
        part, q = data.take(columns=live), self.quota(p, data.n_rows)
        options = Stability(
            **{field.name: getattr(self, field.name) for field in fields(Stability)}
        )
        fits = (_Lassos if self.estimator is None else _Refits)(options, part, units.unit[live], q)
        draws = range(-(-self.n_resamples // 2) if self.sampling == "pairs" else self.n_resamples)
        with native_threads(1):
            found = parallel.run(_draw, draws, fits, label="Resampling", processes=fits.processes)
        counts, entries = np.zeros((q, units.count)), [one for some in found for one in some]
        for entered in entries:
            counts[np.arange(len(entered)), entered] += 1
        paths = counts.cumsum(axis=0)[:, units.unit] * units.live / len(entries)
        bound = np.nan if self.sampling == "bootstrap" else self.bound(q, p)
        return Frequencies(paths, self.threshold, bound)

    def _check(self, data: Dataset) -> None:
        if self.sampling not in SAMPLINGS:
            raise unknown("sampling", self.sampling, SAMPLINGS)
        require_number("threshold", self.threshold, above=0.5, most=1)
        require_number("expected_false", self.expected_false, above=0)
        require_number("weakness", self.weakness, above=0, most=1)
        require_count("n_resamples", self.n_resamples, least=2)
        if self.max_features is not None:
            require_count("max_features", self.max_features, least=1)
        if self.param_grid and self.estimator is None:
            raise InputError("param_grid needs an estimator; the built-in lasso finds its own path")
        if data.resampler.n_units < 4:
            raise InputError("stability selection needs at least 4 rows (n_samples), or 4 groups")


@dataclass(frozen=True)
class Frequencies:
    """``paths[k, j]`` is the share of the fits with column j's unit among their first k + 1."""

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


class _Lassos:
    """Gives the first ``q`` units to enter the path. Within one step, the larger comes first."""

    processes = False

    def __init__(self, options: Stability, data: Dataset, unit: np.ndarray, q: int) -> None:
        self.options, self.data, self.q = options, data, q
        self.problem = problem = Problem(data, held=True)
        self.unit = np.append(unit, np.full(len(data.adjust), -1))[problem.owner]
        formed = problem.tall = problem.tall and data.n_columns <= MOST_TO_FORM
        # A path is solved to three digits, so single precision is enough for a table of numbers.
        # Adjusted columns bear no penalty, and so need every digit if they are nearly collinear.
        self.dense = not (formed or data.is_sparse or problem.encoding.levels or data.adjust)
        precision = np.float32 if self.dense else float
        problem.parts = [
            np.ascontiguousarray(part, precision) if isinstance(part, np.ndarray) else part.tocsr()
            for part in problem.parts
        ]
        self.whole = problem.sums(np.arange(data.n_rows))[0] if formed else None

    def __call__(self, samples: list[np.ndarray], handicaps: np.ndarray) -> list[np.ndarray]:
        problem, handicaps = self.problem, handicaps.take(self.problem.owner, axis=1)
        if self.whole is None:
            return [self._entries(gram) for gram in map(self._gram, samples, handicaps)]
        first = problem.sums(samples[0])[0]
        return [
            self._entries(Gram.from_sums(sums, problem.width).standardized(handicap))
            for sums, handicap in zip((first, self.whole - first), handicaps, strict=False)
        ]

    def _gram(self, rows: np.ndarray, handicap: np.ndarray) -> Rows | Sample:
        problem = self.problem
        if self.dense:
            return Sample.of(problem.parts[0], rows, *problem.aims(rows), handicap)
        return Rows.of(*problem.piece(rows)).standardized(handicap)

    def _entries(self, gram: Gram | Sample) -> np.ndarray:
        path, entered = LassoPath(gram, self.q, self.unit < 0), {-1: None}
        penalties = path.top * PENALTIES[: len(PENALTIES) * (path.top > 1e-9)]
        while len(penalties) and len(entered) <= self.q:
            places, solutions = path.advance(penalties)
            sizes = np.square(solutions).sum(axis=1)
            used = np.flatnonzero(sizes.any(axis=0))
            first = (sizes[:, used] > 0).argmax(axis=0)
            arrivals = self.unit[places[used[np.lexsort((-sizes[first, used], first))]]]
            entered |= dict.fromkeys(arrivals.tolist())
            # Several places of one unit may have filled the path with fewer than q units.
            penalties, path.most, path.full = penalties[len(solutions) :], path.most + self.q, False
        return np.array(list(entered)[1 : self.q + 1], np.int64)


class _Refits:
    """Gives the first ``q`` units: those that the sparsest fits use, then the most important."""

    def __init__(self, options: Stability, data: Dataset, unit: np.ndarray, q: int) -> None:
        from sklearn.model_selection import ParameterGrid

        self.options, self.data, self.unit, self.q = options, data, unit, q
        self.grid = [
            fresh(options.estimator).set_params(**changes) if changes else options.estimator
            for changes in ParameterGrid(options.param_grid or {})
        ]
        trial = Trial(options.estimator, data.take(np.arange(0, data.n_rows, 2)), standardize=True)
        fits = options.n_resamples * len(self.grid)
        self.processes = trial.worth_processes(np.arange(data.n_columns), fits)

    def __call__(self, samples: list[np.ndarray], handicaps: np.ndarray) -> list[np.ndarray]:
        return [self._entries(*pair) for pair in zip(samples, handicaps, strict=True)]

    def _entries(self, rows: np.ndarray, handicap: np.ndarray) -> np.ndarray:
        sample, count = self.data.take(rows), self.unit.max() + 1
        sparsest, shares = np.full(count, np.inf), np.zeros(count)
        if sample.target.n_classes and not np.ptp(sample.target.response):
            return np.empty(0, np.int64)
        for estimator in self.grid:
            trial = Trial(estimator, sample, standardize=True)
            if self.options.weakness < 1:
                matrix, design = trial.learner.matrix, trial.learner.design
                coded = np.isin(design.owner, list(design.levels)) & (not design.one_hot)
                factors = np.where(coded, 1, handicap[design.owner])
                if sample.is_sparse:
                    matrix.data *= np.repeat(factors, np.diff(matrix.indptr))
                else:
                    matrix *= factors
            weighed = Weigher(trial, "auto").weigh(np.arange(sample.n_columns))
            importances = np.bincount(self.unit, np.maximum(weighed, 0))
            if (used := importances > 0).any():
                sparsest[used] = np.minimum(sparsest[used], used.sum())
                shares += importances / importances.sum()
        ties = self.data.rng("ties", int(rows.sum())).random(count)
        return np.lexsort((ties, -shares, sparsest))[: min(self.q, np.count_nonzero(shares))]


def _draw(number: int, fits: _Lassos | _Refits) -> list[np.ndarray]:
    """The entries for one sample of the rows, or one pair. The randomised lasso handicaps a random
    half of the columns in each."""
    data, options, rng = fits.data, fits.options, fits.data.rng("stability", number)
    draw = data.resampler.bootstrap if options.sampling == "bootstrap" else data.resampler.subsample
    samples = list(data.resampler.halves(rng)) if options.sampling == "pairs" else [draw(rng, 0.5)]
    weak = rng.random((len(samples), data.n_columns + len(data.adjust))) < 0.5
    weak[:, data.n_columns :] = False
    return fits(samples, np.where(weak, options.weakness, 1.0))
