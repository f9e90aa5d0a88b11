"""Dropping columns that others stand in for. No p x p matrix is ever held."""

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.errors import require_between, unknown
from featsift.models.linear.relations import inflating
from featsift.scores.association import Associations
from featsift.scores.engine import usable_columns
from featsift.scores.marginal import marginal_log_pvalues

DEFAULT_THRESHOLDS = {"pearson": 0.9, "spearman": 0.9, "vif": 10.0}

Outcome = tuple[list[int], dict[int, list[int]]]


def drop_redundant(data: Dataset, method: str, threshold: float | None) -> Outcome:
    """The surviving columns, most deserving first, and for each dropped one its stand-ins."""
    if method not in DEFAULT_THRESHOLDS:
        raise unknown("method", method, list(DEFAULT_THRESHOLDS))
    threshold = DEFAULT_THRESHOLDS[method] if threshold is None else threshold
    require_between("threshold", threshold, *((1, np.inf) if method == "vif" else (0, 1)))
    data = data.with_ticks()
    if not len(usable := usable_columns(data)):
        return [], {}
    data = data.take(columns=usable)
    associations = Associations(data, ranked=method == "spearman")
    sift = _by_inflation if method == "vif" else _by_association
    kept, stand_ins = sift(associations, _precedence(data, associations), threshold)
    return usable[kept].tolist(), {
        int(usable[j]): usable[by].tolist() for j, by in stand_ins.items()
    }


def _precedence(data: Dataset, associations: Associations) -> np.ndarray:
    """By relevance, then fullness, then being unlike the rest, and last by the values."""
    keys = [np.concatenate(data.scan(_fingerprints))]
    if data.known_target is None:
        keys.append(associations.likeness().round(9))
    share = associations.present.mean(axis=1)
    keys.append(-share)
    if data.known_target is not None:
        # The evidence of a column that is mostly blank counts for little, however it falls.
        keys.append(
            ((marginal_log_pvalues(data.changed(groups=None, time=None)) - 1) * share).round(9)
        )
    return np.lexsort(keys)


def _fingerprints(block: Block) -> np.ndarray:
    """The logarithm of each column's length, which no unit makes overflow or vanish."""
    values = np.nan_to_num(block.values)
    size = np.abs(values).max(axis=1, keepdims=True) + np.finfo(float).tiny
    return np.log(size[:, 0]) + np.log(np.square(values / size).sum(axis=1) + 1e-300) / 2


def _by_association(associations: Associations, order: np.ndarray, threshold: float) -> Outcome:
    kept, stand_ins = associations.absorb(order, threshold)
    return kept, {j: [by] for j, by in stand_ins.items()}


def _by_inflation(associations: Associations, order: np.ndarray, threshold: float) -> Outcome:
    numbers = order[~associations.category[order]]
    stand_ins = inflating(associations.values.T, associations.weights, numbers, threshold)
    return [j for j in order.tolist() if j not in stand_ins], stand_ins
