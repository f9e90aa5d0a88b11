"""From the folds to a decision: which columns, if any."""

from dataclasses import dataclass, replace

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.models.metrics import Metric, order_metric
from featsift.workflow.estimate import Contest, Outcome
from featsift.workflow.signal import BEYOND_DOUBT, CLEAR, signal_strength
from featsift.workflow.trials import Plan, Trial, run_trial

# A cautious model ignores noise columns, so only a real tolerance keeps them out.
CAUTIOUS_TOLERANCE = 0.02


@dataclass(frozen=True)
class Decision:
    """The kept columns, best first; the search on all rows; and what the user should be told."""

    kept: np.ndarray
    signal: bool
    outcome: Outcome
    final: Trial
    notes: list[str]


def decide(
    data: Dataset,
    folds: list[Fold],
    plan: Plan,
    metric: Metric,
    tolerance: float | None,
    log_pvalues: np.ndarray | None,
) -> Decision:
    """Search every fold and all rows, and settle the size.

    Predictions can follow the target and still lose to no columns: a weak signal is overfitted, an
    outlier swamps the metric, or the metric is blind to a rare class. That earns a second look.
    """
    final, contest = _compete(data, folds, plan, metric)
    outcome, notes = contest.settle(contest.board, plan.k, tolerance), []
    strength = signal_strength(data, contest.trials, log_pvalues)
    signal = strength > CLEAR and outcome.gains
    if strength > CLEAR and not signal:
        final, contest = _compete(data, folds, replace(plan, cautious=True), metric)
        outcome = contest.settle(
            contest.scored_by(order_metric(data.target)), plan.k, CAUTIOUS_TOLERANCE
        )
        signal = outcome.gains or (strength > BEYOND_DOUBT and log_pvalues is not None)
        notes = ["the usual fit lost to no columns, so a cautious one was used"]
        if signal and not outcome.gains:
            notes.append(
                f"the kept columns order the target well, yet {outcome.estimate.label} shows no "
                "gain: look for outliers, skew or a rare class, or change --scoring"
            )
    if not signal and plan.k is None:
        outcome = contest.concede(plan.forced)
    kept = plan.forced if outcome.winner is None else final.subsets[outcome.winner]
    return Decision(kept, signal, outcome, final, notes)


def _compete(data: Dataset, folds: list[Fold], plan: Plan, metric: Metric) -> tuple[Trial, Contest]:
    final, *trials = parallel.run(run_trial, [None, *folds], data, plan, label="Searching folds")
    return final, Contest(data, trials, metric)
