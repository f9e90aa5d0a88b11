"""Dropping columns that others stand in for. No p x p matrix is ever held."""

import numpy as np

from featsift import parallel
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.errors import require_between, unknown
from featsift.scores.association import Associations
from featsift.scores.engine import usable_columns
from featsift.scores.marginal import marginal_log_pvalues

DEFAULT_THRESHOLDS = {"pearson": 0.9, "spearman": 0.9, "vif": 10.0}
AT_ONCE = 256

Outcome = tuple[list[int], dict[int, list[int]]]


def drop_redundant(data: Dataset, method: str, threshold: float | None) -> Outcome:
    """The surviving columns, most deserving first, and for each dropped one its stand-ins."""
    if method not in DEFAULT_THRESHOLDS:
        raise unknown("method", method, list(DEFAULT_THRESHOLDS))
    threshold = DEFAULT_THRESHOLDS[method] if threshold is None else threshold
    require_between("threshold", threshold, *((1, np.inf) if method == "vif" else (0, 1)))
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
        spans = np.array_split(np.arange(data.n_columns), -(-data.n_columns // AT_ONCE))
        keys.append(
            np.concatenate([associations.between(span).sum(axis=1) for span in spans]).round(9)
        )
    share = associations.present.mean(axis=1)
    keys.append(-share)
    if data.known_target is not None:
        # The evidence of a column that is mostly blank counts for little, however it falls.
        keys.append(((marginal_log_pvalues(data) - 1) * share).round(9))
    return np.lexsort(keys)


def _fingerprints(block: Block) -> np.ndarray:
    return np.sum(np.square(block.values), axis=1, where=np.isfinite(block.values))


def _by_association(associations: Associations, order: np.ndarray, threshold: float) -> Outcome:
    kept: list[int] = []
    stand_ins = {}
    with parallel.stage("Comparing columns", -(-len(order) // AT_ONCE)) as advance:
        for first in range(0, len(order), AT_ONCE):
            some = order[first : first + AT_ONCE]
            rivals = np.concatenate([kept, some]).astype(np.int64)
            standing = np.arange(len(rivals)) < len(kept)
            for place, closeness in enumerate(associations.between(some, rivals), start=len(kept)):
                nearest = int(np.argmax(closeness * standing))
                if standing[nearest] and closeness[nearest] > min(threshold, 1 - 1e-12):
                    stand_ins[int(rivals[place])] = [int(rivals[nearest])]
                else:
                    standing[place] = True
            kept = rivals[standing].tolist()
            advance()
    return kept, stand_ins


def _by_inflation(associations: Associations, order: np.ndarray, threshold: float) -> Outcome:
    """Admit a number if every variance inflation factor then stays within the threshold.

    The factors are the diagonal of the inverse correlation matrix, which grows a row at a time.
    """
    values, weights = associations.values, associations.weights
    room = min(values.shape)
    basis, inverse = np.empty((room, values.shape[1])), np.zeros((room, room))
    admitted: list[int] = []
    stand_ins = {}
    for j in order[~associations.category[order]].tolist():
        parallel.checkpoint()
        k = len(admitted)
        links = basis[:k] @ (values[j] * weights)
        slopes = inverse[:k, :k] @ links
        unexplained = max(1 - links @ slopes, 1e-300)
        factors = np.append(np.diag(inverse)[:k] + slopes**2 / unexplained, 1 / unexplained)
        if k and (k == room or factors.max() > min(threshold, 1e10)):
            main = np.argsort(-np.abs(slopes), kind="stable")[:10]
            stand_ins[j] = [
                admitted[i] for i in main if abs(slopes[i]) >= 0.1 * abs(slopes[main[0]])
            ]
            continue
        border = np.append(slopes, -1)
        inverse[: k + 1, : k + 1] += np.outer(border, border / unexplained)
        basis[k] = values[j]
        admitted.append(j)
    return [j for j in order.tolist() if j not in stand_ins], stand_ins
