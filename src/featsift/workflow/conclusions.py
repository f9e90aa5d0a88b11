"""The findings that only the result can show."""

import numpy as np

from featsift.checks.leaks import leak
from featsift.errors import listed
from featsift.records import Column, Estimate, Finding
from featsift.workflow.choosing import Outcome
from featsift.workflow.request import Request

UNSTABLE = 0.4
PERFECT = {"r2": 0.99, "roc_auc": 0.9995}
# The most that such a list leaves of the covariates' own shortfall, or the credit is theirs.
LEFT = 0.02
# Shares of the gain over no columns.
LARGE_LOSS, DOMINANT = 0.1, 0.7


def conclude(
    target: str,
    kept: list[Column],
    outcome: Outcome,
    stability: float | None,
    request: Request,
    earlier: list[Finding],
) -> list[Finding]:
    """What the list calls for, given the findings about its table."""
    estimate, lost = outcome.estimate, _large_loss(outcome.estimate, request.limit)
    if not outcome.signal:
        guessed = request.k is not None
        return lost if signal_withheld(estimate, request) else [_no_signal(target, guessed)]
    found, names = [], [column.name for column in kept]
    leaks = [name for finding in earlier if finding.kind == "leak" for name in finding.columns]
    perfect = max(PERFECT.get(estimate.metric, np.inf), 1 - LEFT * (1 - estimate.no_features))
    if not leaks and 0 < len(kept) <= 3 and estimate.selected >= perfect:
        found.append(
            leak(names, f"From {listed(names)}, {target!r} is predicted all but perfectly")
        )
        leaks = names
    found += lost
    # The one column of a short list does not dominate if those left out know as much.
    gain = max(estimate.selected, estimate.all_features) - estimate.no_features
    if kept and names[0] not in leaks and (kept[0].worth or 0) > DOMINANT * gain > 0:
        found.append(_dominant(kept))
    # The index is also low for a steady list of nearly all the columns, so many must be shaky.
    shaky = [column.name for column in kept if column.frequency <= 0.5]
    if 3 * len(shaky) >= len(kept) > 0 and stability is not None and stability < UNSTABLE:
        message = (
            f"The list changes from fold to fold (stability {stability:.2f}), so other columns "
            f"may serve as well as {listed(shaky)}. For a steadier list use method='stability' "
            "(--method)."
        )
        found.append(Finding("unstable", shaky, message))
    return found


def signal_withheld(estimate: Estimate, request: Request) -> bool:
    """Whether all columns clearly beat the list, where the test of signal saw only some of them."""
    partly_tested = request.budget is not None or request.fdr is not None
    return partly_tested and bool(_large_loss(estimate, request.limit))


def _no_signal(target: str, guessed: bool) -> Finding:
    advice = "the k columns are a guess" if guessed else "k (--k) gives a list regardless"
    message = (
        f"On held-out rows no list predicts {target!r} clearly better than no columns do. "
        f"More rows or another model (--model) may help; {advice}."
    )
    return Finding("no_signal", [], message)


def _large_loss(estimate: Estimate, limit: str) -> list[Finding]:
    assert estimate.loss is not None and estimate.loss_interval is not None
    gain = estimate.all_features - estimate.no_features
    if estimate.loss_interval[0] <= 0 or not estimate.loss > LARGE_LOSS * gain > 0:
        return []
    cause = f"{limit[0].upper()}{limit[1:]} left" if limit else "The search left"
    message = (
        f"The list gives up {estimate.written(estimate.loss)} of {estimate.label}, "
        f"{min(estimate.loss / gain, 1):.0%} of what all columns gain over none. "
        f"{cause} useful columns out."
    )
    return [Finding("large_loss", [], message)]


def _dominant(kept: list[Column]) -> Finding:
    first = kept[0]
    names = [c.name for c in kept if c is first or (first.family and c.family == first.family)]
    message = (
        f"{first.family or first.name!r} carries most of what the list knows. Is it known at the "
        "time that you predict? If not, use drop (--drop)."
    )
    return Finding("dominant", names, message)
