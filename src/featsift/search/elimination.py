"""Recursive feature elimination (Guyon et al., 2002): weigh, drop the weakest, repeat."""

from __future__ import annotations

import itertools
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError, require_count
from featsift.models.estimator import scoring_function
from featsift.models.own.fitted import Getter
from featsift.models.threads import native_threads
from featsift.search.choice import Choice
from featsift.search.least_squares import GramFold, LeastSquares
from featsift.search.options import count_or_share
from featsift.search.trial import Trial, is_model, mean_scores, score_trace
from featsift.search.units import Units
from featsift.search.weighers import LeastSquaresWeigher, NewtonWeigher, Weigher

# A logistic regression's own fits settle the last columns to leave.
COLD_FINISH = 5


@dataclass(frozen=True)
class Elimination:
    """Every unit, best first, and any held-out score at each of the falling ``sizes``."""

    units: Units
    order: np.ndarray
    sizes: list[int]
    scores: list[float] = field(default_factory=list)
    cause: str | None = None

    def ranking(self, size: int) -> np.ndarray:
        """By column: 1 in the best ``size`` units, 2 in those that left just before, and so on."""
        cuts = [size, *(larger for larger in reversed(self.sizes) if larger > size)]
        return 1 + np.searchsorted(cuts, np.argsort(self.order), side="right")[self.units.unit]

    def choice(self, size: int) -> Choice:
        order = self.order.tolist()
        return Choice(self.units.columns(order), len(self.units.columns(order[:size])))


@dataclass(eq=False, repr=False)
class Recursive:
    """The options of `RFE` and `RFECV`. No ``estimator`` means the Task's own linear model."""

    estimator: Any
    _: KW_ONLY
    step: float = 1
    importance_getter: Getter = "auto"
    standardize: bool = True
    scoring: Any = None
    keep: Any = None
    families: Any = None

    def ladder(self, units: Units, fewest: int) -> list[int]:
        """The sizes from all the units down to the ``fewest``."""
        scoring_function(self.scoring)
        units.require_room(fewest)
        if is_model(self.estimator) and self.importance_getter != "auto":
            raise InputError("importance_getter needs a scikit-learn estimator as the model")
        end = min(fewest, int(units.alive.sum()))
        return [*range(units.count, end, -count_or_share("step", self.step, units.count)), end]

    def eliminate(self, data: Dataset, units: Units, sizes: list[int]) -> Elimination:
        """Eliminate on all the rows."""
        data = self._levelled(data)
        trial = Trial(
            self.estimator, data, None, self.scoring, self.standardize, parallel.workers()
        )
        readable = self.importance_getter in ("auto", "coef_")
        weigher = Weigher(trial, self.importance_getter)
        if grams := self._grams(data, []):
            weigher = LeastSquaresWeigher(trial, grams[0])
        elif self.estimator is None or (readable and NewtonWeigher.suits(self.estimator, data)):
            weigher = NewtonWeigher(trial)
        with native_threads(parallel.workers() if type(weigher) is Weigher else 1):
            return _follow(weigher, units, sizes)

    def _levelled(self, data: Dataset) -> Dataset:
        """Several targets count equally if each is standardised."""
        if not (self.standardize and data.known_target and data.target.parts):
            return data
        from sklearn.preprocessing import scale

        targets = tuple(
            task
            if task.n_classes
            else replace(task, values=scale(task.values / np.abs(task.values).max()))
            for _, task in data.target.parts
        )
        return data.with_target(replace(data.target, targets=targets))  # type: ignore[call-arg]

    def _grams(self, data: Dataset, folds: list[Fold]) -> list[GramFold]:
        model = LeastSquares.of(self.estimator, data, self.scoring)
        if not model or self.importance_getter not in ("auto", "coef_"):
            return []
        with native_threads(1):
            return model.folds(data, folds, self.standardize)


@dataclass(eq=False, repr=False, kw_only=True)
class CrossValidated(Recursive):
    """Eliminate within each fold, and keep as many as scored best on held-out rows."""

    min_features_to_select: int = 1
    cv: Any = None

    def choose(self, data: Dataset) -> Choice:
        return self.search(data)[0]

    def search(self, data: Dataset) -> tuple[Choice, Elimination, list[Elimination]]:
        """The choice, the elimination on all rows with the folds' mean scores, and each fold's."""
        require_count("min_features_to_select", self.min_features_to_select, least=1)
        data, units = self._levelled(data), Units(data, self.keep, self.families)
        sizes = self.ladder(units, max(self.min_features_to_select, len(units.forced)))
        folds = data.resampler.folds(self.cv)
        trial = Trial(self.estimator, data, None, self.scoring, self.standardize)
        grams = self._grams(data, folds)
        processes = not grams and replace(trial, train=data.take(folds[0][0])).worth_processes(
            np.arange(data.n_columns), len(sizes) * len(folds) / 2
        )
        tasks = itertools.zip_longest([None, *folds], grams)
        shared = trial, self.importance_getter, units, sizes
        whole, *parts = parallel.run(
            _follow_fold,
            tasks,
            *shared,
            label="Eliminating",
            processes=processes,
            local=bool(grams),
        )
        cause = next((part.cause for part in parts if part.cause), None)
        means = mean_scores(np.array([part.scores for part in parts]).T, cause)[::-1]
        scores = np.where(np.isfinite(means), means, np.nan)
        trace = score_trace(sizes[::-1], scores, self.scoring, [])
        choice = replace(whole.choice(sizes[::-1][means.argmax()]), trace=trace)
        return choice, replace(whole, scores=scores[::-1].tolist()), parts


def _follow_fold(
    task: tuple[Fold | None, GramFold | None], trial: Trial, getter: Getter, *ladder: Any
) -> Elimination:
    (fold, gram), data = task, trial.train
    if fold is not None:
        trial = replace(trial, train=data.take(fold[0]), test=data.take(fold[1]))
    with native_threads(1):
        return _follow(
            LeastSquaresWeigher(trial, gram) if gram else Weigher(trial, getter), *ladder
        )


def _follow(weigher: Weigher, units: Units, sizes: list[int]) -> Elimination:
    trial, standing, columns = weigher.trial, np.arange(units.count), np.arange(len(units.unit))
    gone: list[int] = []
    scores: list[float] = []
    causes: list[str] = []
    # Constant units are the first to go, and forced ones never do.
    bias = np.where(units.alive, 0, -np.inf)
    bias[units.forced] = np.inf
    standing_in = isinstance(weigher, NewtonWeigher) and trial.estimator is not None
    cold = sizes[-1] + COLD_FINISH if standing_in else 0

    def score() -> None:
        try:
            scores.append(weigher.score(columns))
        except ValueError as error:  # a metric may be undefined on one fold
            scores.append(np.nan)
            causes.append(f"{type(error).__name__}: {error}")

    def ranked(importances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the standing units from the weakest, and their importances."""
        if len(columns) > len(standing):
            squares = np.bincount(units.unit[columns], importances * np.abs(importances))[standing]
            importances = np.sign(squares) * np.sqrt(np.abs(squares))
        importances = np.where(bias[standing], bias[standing], importances)
        order = np.argsort(importances)  # several times as quick as the stable sort that ties need
        tied = (importances[order[1:]] == importances[order[:-1]]).any()
        return np.argsort(importances, kind="stable") if tied else order, importances

    with parallel.stage("Eliminating", max(1, len(sizes) - 1)) as advance:
        for size in sizes[1:] or sizes:
            leaving = len(standing) - size
            if trial.test and leaving:
                score()
            if found := size >= cold and weigher.estimate(columns):
                order, importances = ranked(found[0])
                last_out, first_in = importances[order[[leaving - 1, leaving]]].tolist()
            if not found or (leaving and last_out > -np.inf and not first_in - last_out > found[1]):
                order, importances = ranked(weighed := weigher.weigh(columns))
                # On noise, shuffling or select's own model may rightly credit no column.
                expected = weigher.getter == "permutation" or is_model(trial.estimator)
                if not (gone or trial.test or expected or weighed.any()):
                    raise InputError(
                        f"{type(trial.estimator).__name__} used none of the columns, so it cannot "
                        "rank them; weaken its penalty, or lower its leaf size for so few rows"
                    )
            gone.extend(standing[order[:leaving]].tolist())
            stay = np.sort(order[leaving:])
            standing, importances = standing[stay], importances[stay]
            whole = units.count == len(units.unit)
            columns = standing if whole else np.flatnonzero(np.isin(units.unit, standing))
            advance()
    if trial.test:
        score()
    order = np.array([*standing[np.argsort(-importances, kind="stable")], *gone[::-1]], np.int64)
    return Elimination(units, order, sizes, scores, causes[0] if causes else None)
