"""Several methods combined by the rank-sum ratio (秩和比)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from featsift.data.dataset import Dataset
from featsift.errors import InputError, listed
from featsift.records.scores import best_first
from featsift.results import Scores
from featsift.scores.engine import compute_all, find_method, measure, objection, require_some

GRADES = np.array(["low", "middle", "high"])
SHUFFLED_COLUMNS = 9


@dataclass(frozen=True)
class Consensus:
    """Each method's scores, and each column's rank-sum ratio; NaN where none scored it."""

    scores: list[Scores]
    rsr: np.ndarray
    agreement: float

    @property
    def order(self) -> np.ndarray:
        return best_first(self.rsr)


def default_methods(data: Dataset) -> list[str]:
    """Linear, monotone, nonlinear and model-based evidence, as far as the table allows."""
    kind = data.target.kind
    if kind == "classification":
        names = ["anova", "auc", "chi2", "mutual_info"]
        names += ["trend", "score_test"] if data.adjust else []
    elif kind == "regression":
        names = ["pearson", "spearman", "distance_correlation", "mutual_info"]
        names += ["anova"] if data.category.any() else []
        names += ["chi2"] if data.weights is not None or data.is_sparse else []
        names += ["score_test"] if data.adjust else []
    else:
        names = ["cox" if kind == "survival" else "trend", "score_test"]
    if data.n_rows * data.n_columns <= data.memory_limit // 8:
        names += ["lasso", "forest_permutation"]
    methods = [find_method(name) for name in names]
    affordable = [m for m in methods if m.sparse or m.scope == "table" or not data.is_sparse]
    return [method.name for method in affordable if not objection(method, data)]


def consensus(
    data: Dataset, methods: Sequence[str] | str | None = None, weights: Any = None
) -> Consensus:
    """Run the methods and combine them. ``weights`` is a list in their order, or a mapping."""
    if methods is None:
        methods = list(weights) if isinstance(weights, Mapping) else default_methods(data)
    names = [methods] if isinstance(methods, str) else list(methods)
    if not names or len(set(names)) < len(names):
        raise InputError(f"methods must name one or more different scores, not {names!r}")
    shares = _shares(names, weights)
    scores = compute_all(data, [(find_method(name), {}) for name in names])
    strengths = np.array([found.strength for found in scores])
    if np.isnan(strengths).all():
        require_some(scores[0])
    return Consensus(scores, rank_sum_ratio(strengths, shares), _agreement(strengths))


def rank_sum_ratio(strengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of rank / p, each method (a row) among the columns that it scored."""
    shares = np.array(
        [mid_ranks(row) / max(np.count_nonzero(~np.isnan(row)), 1) for row in strengths]
    )
    total = weights @ ~np.isnan(shares)
    # Rounding lets equal ratios tie, in whatever order their terms were added.
    return np.round(weights @ np.nan_to_num(shares) / np.where(total > 0, total, np.nan), 13)


def probits(rsr: np.ndarray) -> np.ndarray:
    """5 + Φ⁻¹(rank / p), with the top rank's share taken as 1 - 1/(4p)."""
    p = max(int(np.count_nonzero(~np.isnan(rsr))), 1)
    return 5 + special.ndtri(np.minimum(mid_ranks(rsr) / p, 1 - 1 / (4 * p)))


def grades(rsr: np.ndarray) -> np.ndarray:
    """Low, middle or high. Cutting the fitted line at probits 4 and 6 cuts the probits there."""
    return np.where(np.isnan(rsr), "", GRADES[np.digitize(probits(rsr), [4, 6])])


def scaled_strength(data: Dataset, scores: Scores) -> np.ndarray:
    """A method's strengths, from 0 for no link to 1 for the strongest column."""
    method, zero = find_method(scores.method), 0.0
    if method.relative and len(scores.order):
        zero = _best_of_the_beaten(data, scores)
    if method.inflated and len(scores.order):
        # What some of the columns score against a shuffled target.
        fullest = np.sort(scores.order[np.argsort(-scores.counts[scores.order])[:SHUFFLED_COLUMNS]])
        shuffled = data.target.take(data.rng("no link").permutation(data.n_rows))
        chance = measure(data.take(columns=fullest).with_target(shuffled), scores.method)
        zero = float(np.median(chance.strength[chance.order])) if len(chance.order) else 0.0
    return unit_scale(scores.strength - zero)


def _best_of_the_beaten(data: Dataset, scores: Scores) -> float:
    """The strength of the first column in line after those that beat every shuffled copy."""
    best = scores.order[: max(data.memory_limit // (32 * data.n_rows), 1)]  # copies are dense
    donors = data.resampler.donors(data.rng("no link"))
    both = data.take(columns=best).with_shadows(np.arange(len(best)), [donors])
    real, shadows = np.split(measure(both, scores.method).strength, 2)
    beaten = scores.order[np.count_nonzero(real > np.fmax.reduce(shadows)) :]
    return float(scores.strength[beaten].max(initial=0.0))


def unit_scale(strength: np.ndarray) -> np.ndarray:
    """Each strength as a share of the greatest, and 0 if it is negative."""
    high = strength[np.isfinite(strength)].max(initial=0.0)
    if np.isposinf(strength).any():
        high *= 2
    return np.clip(strength / (high or 1.0), 0, 1)


def mid_ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    ranks = (
        np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1
    ) / 2
    return np.where(np.isnan(values), np.nan, ranks)


def _agreement(strengths: np.ndarray) -> float:
    """The mean Spearman correlation over pairs of methods, on the columns that both scored."""
    found = []
    for i, first in enumerate(strengths):
        for second in strengths[:i]:
            both = ~(np.isnan(first) | np.isnan(second))
            a, b = mid_ranks(first[both]), mid_ranks(second[both])
            if len(a) > 1 and np.ptp(a) and np.ptp(b):
                found.append(np.corrcoef(a, b)[0, 1])
    return float(np.mean(found)) if found else np.nan


def _shares(names: list[str], weights: Any) -> np.ndarray:
    if weights is None:
        return np.ones(len(names))
    if isinstance(weights, Mapping):
        if strangers := [name for name in weights if name not in names]:
            raise InputError(f"weights names {listed(strangers)}, which is not among the methods")
        weights = [weights.get(name, 1.0) for name in names]
    try:
        shares = np.asarray(weights, float)
    except (TypeError, ValueError):
        shares = np.empty(0)
    if (
        shares.shape != (len(names),)
        or not np.isfinite(shares).all()
        or shares.min() < 0
        or not shares.any()
    ):
        raise InputError(
            f"method weights must give each of {listed(names)} a number from 0, not all 0"
        )
    return shares
