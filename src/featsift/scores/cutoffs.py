"""From scores to a number of columns to keep."""

import numpy as np

from featsift.errors import InputError, require_between, require_count
from featsift.records.scores import best_first, log_qvalues
from featsift.results import Scores
from featsift.scores.registry import METHODS


def cut(scores: Scores, rule: str, level: float) -> np.ndarray:
    """The positions that pass, best first. ``rule`` is k, percentile, threshold, fdr or fwer."""
    order = scores.order
    if rule == "k":
        require_count("k", level, 0)
        return order[: int(level)]
    if rule == "percentile":
        require_between("percentile", level, 0, 100)
        return order[: int(np.ceil(len(scores) * level / 100 - 1e-9))]
    if rule == "threshold":
        require_between("threshold", level, -np.inf, np.inf)
        values = np.abs(scores.values) if METHODS[scores.method].signed else scores.values
        values = 0.5 + scores.strength if scores.method == "auc" else values
        return order[values[order] > level]
    require_between(rule, level, 1e-300, 1)
    if scores.log_pvalues is None:
        raise InputError(
            f"{scores.method} has no p-values for {rule}; use k, percentile or threshold"
        )
    return order[np.isin(order, significant(scores.log_pvalues, level, family_wise=rule == "fwer"))]


def significant(log_pvalues: np.ndarray, level: float, family_wise: bool) -> np.ndarray:
    """The positions that pass Bonferroni's or Benjamini and Hochberg's test, most certain first."""
    order = best_first(-log_pvalues)
    adjusted = log_pvalues + np.log(max(len(order), 1)) if family_wise else log_qvalues(log_pvalues)
    return order[adjusted[order] <= np.log(level)]
