"""Fitting a search's model on some of the columns, and scoring it on held-out rows."""

from __future__ import annotations

import multiprocessing
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.models.estimator import Scorer, Trainer, labels_of, scoring_function, weights_of
from featsift.models.folds import prior
from featsift.models.own.nesting import is_lightgbm
from featsift.models.replay import with_positive
from featsift.records import Trace

# Fits of larger tables spend their time outside the GIL, and copies of them are dear.
MOST_CELLS_TO_SEND = 5_000_000
SECONDS_TO_START, SECONDS_TO_REUSE = 3.0, 0.3
NAN_SCORES = "the metric is NaN on every fold, as when too few rows or classes are held out"


def is_model(estimator: Any) -> bool:
    """Whether this makes a Learner, and is not a scikit-learn estimator."""
    return callable(estimator) and not hasattr(estimator, "get_params")


@dataclass
class Trial:
    """An estimator or a Model, with its rows. Every fit also has the columns that are adjusted for.

    A Model's ``scoring`` takes the held-out Dataset and the Predictions.
    """

    estimator: Any
    train: Dataset
    test: Dataset | None = None
    scoring: Any = None
    standardize: bool = False
    threads: int = 1

    @lazy
    def learner(self) -> Any:
        data = self.train.with_covariates()
        if is_model(self.estimator):
            return self.estimator(data)
        return Trainer(self.estimator, data, standardize=self.standardize, threads=self.threads)

    @lazy
    def held_out(self) -> Any:
        return self.learner.encode((self.test or self.train).with_covariates())

    @lazy
    def scorer(self) -> Scorer:
        assert self.test
        scoring = scoring_function(self.scoring)
        if self.test.known_target:
            scoring = with_positive(scoring, self.test.target)
        return Scorer(scoring, labels_of(self.test), weights_of(self.test))

    def fit(self, columns: np.ndarray) -> Any:
        """The fitted model, or None if it would have no columns."""
        adjusted = self.train.n_columns + np.arange(len(self.train.adjust))
        return self.learner.fit(both) if len(both := np.append(columns, adjusted)) else None

    def score(self, fitted: Any) -> float:
        assert self.test
        if not is_model(self.estimator):
            if fitted is None:
                return self.scorer(self.learner.without_columns(), self.held_out)
            return self.scorer(fitted.estimator, self.held_out[:, fitted.places])
        nothing = fitted is None
        found = prior(self.train, self.test.n_rows) if nothing else fitted.predict(self.held_out)
        if self.scoring:
            return float(self.scoring(self.test, found))
        return self.test.target.score(found.values, self.test.unit_weights).value

    def worth_processes(self, columns: np.ndarray, fits: float) -> bool:
        """Whether this many such fits would repay the use of processes. The answer is the same."""
        source, threaded = (
            self.train.source,
            is_model(self.estimator) or is_lightgbm(self.estimator),
        )
        large = source.n_rows * len(source.kinds) > MOST_CELLS_TO_SEND and not self.train.is_sparse
        if parallel.workers() == 1 or parallel.on_cluster() or threaded or large or fits < 20:
            return False
        try:
            learner, started = self.learner, time.perf_counter()
            learner.fit(columns)
        except Exception:  # the search itself will meet this, and report it
            return False
        running = any("Loky" in child.name for child in multiprocessing.active_children())
        needed = SECONDS_TO_REUSE if running else SECONDS_TO_START
        return (time.perf_counter() - started) * fits > needed


def mean_scores(scores: np.ndarray, cause: str | None = None) -> np.ndarray:
    """The mean of each row of candidates x folds, and −inf for a candidate that failed.

    A fold that could score no candidate is left out. If no candidate remains, that is an error.
    """
    usable = np.isfinite(scores).any(axis=0)
    if usable.any():
        means = np.ascontiguousarray(scores[:, usable]).mean(axis=1)
        if np.isfinite(means).any():
            return np.where(np.isfinite(means), means, -np.inf)
    raise InputError(f"no subset of the columns could be scored: {cause or NAN_SCORES}")


def score_trace(sizes: list[int], scores: Any, scoring: Any, steps: list[str]) -> Trace:
    """Cross-validated scores by the number of columns, in the order in which they were found."""
    metric = scoring if isinstance(scoring, str) else "score"
    x, series = list(map(float, sizes)), {metric: list(map(float, scores))}
    return Trace("search", "columns", f"cross-validated {metric}", x, series, steps=steps)
