"""From the folds' predictions to a size, and to an estimate that the choice cannot flatter."""

from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.results import Curve, Estimate
from featsift.scores.consensus import mid_ranks
from featsift.scores.metrics import Metric
from featsift.workflow.trials import OWN_SIZE, Candidate, Trial

DEFAULT_TOLERANCE = 0.01
JACKKNIFE_PARTS = 20
# Folds share training rows, so on noise this z spreads wider than a normal one.
CLEAR_Z = 2.8
T_95 = 2.09


@dataclass(frozen=True)
class Outcome:
    """The winning candidate, whether there is any signal, and the list that each fold ended with."""

    winner: Candidate
    signal: bool
    estimate: Estimate
    curve: Curve
    lists: list[np.ndarray]


def settle(
    data: Dataset,
    trials: list[Trial],
    metric: Metric,
    k: int | None,
    tolerance: float | None,
    forced: np.ndarray,
) -> Outcome:
    """Choose among the candidates, and score each fold at the one that the other folds chose."""
    baselines = np.array(
        [[metric(data, t.rows, p) for p in (t.nothing, t.everything)] for t in trials]
    )
    scorable = np.flatnonzero(~np.isnan(baselines).any(axis=1))
    if len(scorable) < 2:
        raise InputError(
            f"{metric.name} is undefined on all but {len(scorable)} of {len(trials)} folds: too few rows, "
            "or too few of a class, are held out. Use more rows, fewer folds (--cv) or another scoring"
        )
    trials, (nothing, everything) = [trials[f] for f in scorable], baselines[scorable].T
    candidates = sorted(trials[0].predictions, key=lambda candidate: candidate[::-1])
    scores = np.array(
        [[metric(data, t.rows, t.predictions[c]) for c in candidates] for t in trials]
    )
    sizes = np.array([size for _, size in candidates])
    if k is not None:
        allowed = sizes == min(k, sizes.max())
    else:
        allowed = sizes == OWN_SIZE if OWN_SIZE in sizes else np.ones(len(sizes), bool)

    def choose(folds: np.ndarray) -> int:
        means = np.where(allowed, _merits(scores[folds], sizes), -np.inf)
        gain = max(means.max() - nothing[folds].mean(), 0)
        slack = DEFAULT_TOLERANCE * gain if tolerance is None else tolerance
        smallest = sizes[means >= means.max() - slack].min()
        return int(np.argmax(np.where(sizes == smallest, means, -np.inf)))

    folds = np.arange(len(trials))
    picks = [choose(np.delete(folds, f)) for f in folds]
    honest = [t.predictions[candidates[pick]] for t, pick in zip(trials, picks, strict=True)]
    selected = float(scores[folds, picks].mean())
    parts = data.resampler.deal(min(JACKKNIFE_PARTS, data.resampler.n_units), data.rng("jackknife"))
    signal = selected > nothing.mean() and _foresight(data, trials, honest) > CLEAR_Z
    winner = candidates[choose(folds)]
    lists = [t.subsets[winner] for t in trials]
    if not signal and k is None:  # what is reported is then the score of the forced columns alone
        lists, alone = [forced] * len(trials), (0, len(forced))
        honest = [t.predictions[alone] if len(forced) else t.nothing for t in trials]
    by_fold = np.array([metric(data, t.rows, p) for t, p in zip(trials, honest, strict=True)])
    estimate = Estimate(
        metric.name,
        float(by_fold.mean()),
        _interval(data, trials, honest, metric, parts, by_fold),
        float(everything.mean()),
        float(nothing.mean()),
    )
    # A size's score is that of its best rival, as the other folds see it.
    shown = np.unique(sizes[sizes > 0])
    by_size = np.empty((len(trials), len(shown)))
    for f in folds:
        others = _merits(np.delete(scores, f, axis=0), sizes)
        by_size[f] = [
            scores[f, np.argmax(np.where(sizes == size, others, -np.inf))] for size in shown
        ]
    mean, error = by_size.mean(axis=0), T_95 * by_size.std(axis=0, ddof=1) / np.sqrt(len(trials))
    curve = Curve(shown.tolist(), mean.tolist(), (mean - error).tolist(), (mean + error).tolist())
    return Outcome(winner, bool(signal), estimate, curve, lists)


def _merits(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each candidate's mean score. To displace the first of its size, it must win by a standard error."""
    lead = scores - scores[:, np.searchsorted(sizes, sizes)]
    doubt = lead.std(axis=0) / np.sqrt(max(len(scores) - 1, 1))
    return np.nan_to_num(scores.mean(axis=0) - doubt, nan=-1e300)


def _interval(
    data: Dataset,
    trials: list[Trial],
    predictions: list[np.ndarray],
    metric: Metric,
    parts: np.ndarray,
    by_fold: np.ndarray,
) -> list[float]:
    """The wider of the jackknife's interval over independent parts of the rows, and the folds' own."""
    count = int(parts.max()) + 1
    without = np.empty((count, len(trials)))
    for f, (trial, predicted) in enumerate(zip(trials, predictions, strict=True)):
        for part in range(count):
            rest = parts[trial.rows] != part
            without[part, f] = metric(data, trial.rows[rest], predicted[rest])
    jackknife = np.sqrt(
        (count - 1) * np.where(np.isnan(without), by_fold, without).mean(axis=1).var()
    )
    error = T_95 * max(jackknife, by_fold.std(ddof=1) / np.sqrt(len(trials)))
    low, high = by_fold.mean() - error, by_fold.mean() + error
    if metric.name.startswith("neg_"):
        return [float(low), float(min(high, 0))]
    bounded = metric.name in (
        "r2",
        "roc_auc",
        "accuracy",
        "balanced_accuracy",
        "f1",
        "average_precision",
    )
    return [float(low), float(min(high, 1) if bounded else high)]


def _foresight(data: Dataset, trials: list[Trial], predictions: list[np.ndarray]) -> float:
    """The z-score of the held-out predictions' agreement with the target, whatever the metric.

    It is the sum of products of the two, each centred within its fold, over that sum's spread when
    whole units of rows are the independent draws.
    """
    target, products = data.target, np.zeros(data.n_rows)
    truth = target.indicators() if target.n_classes else _ranks(target.values[:, np.newaxis])
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    spread = 0.0
    for trial, predicted in zip(trials, predictions, strict=True):
        w, guess = weights[trial.rows], predicted if target.n_classes else _ranks(predicted)
        y = truth[trial.rows] - np.average(truth[trial.rows], axis=0, weights=w)
        guess = guess - np.average(guess, axis=0, weights=w)
        products[trial.rows] += w * (y * guess).sum(axis=1)
        spread += np.sum(
            ((w[:, np.newaxis] * y).T @ (w[:, np.newaxis] * y)) * (guess.T @ guess)
        ) / len(w)
    # Repeated folds score a row several times, and those scores are not independent.
    spread *= sum(len(trial.rows) for trial in trials) / len(
        np.unique(np.concatenate([t.rows for t in trials]))
    )
    if data.resampler.n_units < data.n_rows:
        by_unit = np.bincount(data.resampler.units, products)
        by_unit = by_unit[by_unit != 0]
        spread = max(spread, len(by_unit) * by_unit.var(ddof=1)) if len(by_unit) > 1 else spread
    return float(products.sum() / np.sqrt(spread)) if spread > 1e-20 else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    return mid_ranks(values[:, 0])[:, np.newaxis] / len(values)


def stability(lists: list[np.ndarray], width: int) -> float | None:
    """Nogueira's index: 1 for identical lists and about 0 for random ones; None if undefined."""
    frequency = frequencies(lists, width)
    share = frequency.mean()
    if not 0 < share < 1:
        return None
    unevenness = len(lists) / (len(lists) - 1) * np.mean(frequency * (1 - frequency))
    return float(1 - unevenness / (share * (1 - share)))


def frequencies(lists: list[np.ndarray], width: int) -> np.ndarray:
    """The share of the lists that hold each column."""
    return np.bincount(np.concatenate(lists).astype(np.int64), minlength=width) / len(lists)
