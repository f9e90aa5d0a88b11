"""Censored times, by Cox's partial likelihood with Breslow's rule for ties."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from featsift.errors import InputError
from featsift.kernels.compile import kernel
from featsift.kernels.derivatives import Derivatives, exp
from featsift.kernels.prefix import earlier_below
from featsift.lazy import lazy
from featsift.tasks.base import Response, Scored, Task, as_written
from featsift.tasks.classification import Classification, named_class
from featsift.tasks.regression import Regression

TIMES_SHOWN = 30
EVENT_WORDS = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


@Derivatives
def _partial_likelihood(
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    """Residuals are martingale residuals. The curvature holds the baseline hazard fixed."""
    n, last = len(weights), 0
    for i in range(n):
        curvature[0, i] = weights[i] * exp(raw[0, i])
        residual[0, i] = weights[i] * facts[0, i]
        last = max(last, int(facts[1, i]))
    at_risk, hazard = np.zeros(last + 2), np.zeros(last + 1)
    for i in range(n):
        step = np.uint32(facts[1, i])
        at_risk[step] += curvature[0, i]
        hazard[step] += residual[0, i]
    for k in range(last, 0, -1):
        at_risk[k] += at_risk[k + 1]
    for k in range(1, last + 1):
        hazard[k] = hazard[k - 1] + (hazard[k] / at_risk[k] if hazard[k] else 0.0)
    for i in range(n):
        curvature[0, i] *= hazard[np.uint32(facts[1, i])]
        residual[0, i] -= curvature[0, i]


@kernel
def _rising_pairs(ranks: np.ndarray, events: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each item, the weight of its pairs in which the first is an event with a lower rank."""
    n, top = len(ranks), 0
    mirrored, backward, dying = np.empty(n, np.int64), np.empty(n), np.empty(n)
    for i in range(n):
        top = max(top, ranks[i])
    for i in range(n):
        mirrored[n - 1 - i], backward[n - 1 - i] = top - ranks[i], weights[i]
        dying[i] = weights[i] * events[i]
    pairs, later = earlier_below(ranks, dying, top + 1), earlier_below(mirrored, backward, top + 1)
    for i in range(n):
        pairs[i] += events[i] * later[n - 1 - i]
    return pairs


@dataclass(frozen=True)
class Survival(Task):
    """Raw scores and predictions are log relative hazards: the higher, the sooner the event.

    ``values`` are the times of the events, or where ``events`` is false of the last sighting.
    """

    events: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    event_name: str = "event"

    kind: ClassVar[str] = "survival"
    metric: ClassVar[str] = "c_index"
    marginal: ClassVar[str] = "cox"
    compared: ClassVar[tuple[str, ...]] = ("cox", "score_test")
    by_row: ClassVar[tuple[str, ...]] = ("values", "events")

    @classmethod
    def of(cls, target: Response, event: Response | None, positive: Any) -> Self:
        if event is None:
            raise InputError("task 'survival' needs event (--event), the column of who had it")
        times, events = target.amounts("a time"), _events(event, positive)
        task = cls(target.name, times, inferred=False, events=events, event_name=event.name)
        if not task.events.any():
            raise InputError(f"event {event.name!r} has no events: every time is censored")
        first = times[events].min()
        if not ((times > first) | ((times == first) & ~events)).any():
            raise InputError(f"no time in {target.name!r} outlasts an event, so none can be ranked")
        return task

    @property
    def strata(self) -> np.ndarray:
        return self.events.astype(np.int8)

    @property
    def labels(self) -> np.ndarray:
        labels = np.empty(len(self.values), [("event", bool), ("time", float)])
        labels["event"], labels["time"] = self.events, self.values
        return labels

    @property
    def aspects(self) -> list[tuple[np.ndarray | None, Task]]:
        event = Classification.whether(self.event_name, self.events)
        return [(None, Regression(self.name, self.values)), (None, event)]

    def indicators(self) -> np.ndarray:
        return self.null_gradients(np.ones(len(self.values)))[0]

    @lazy
    def event_times(self) -> np.ndarray:
        return np.unique(self.values[self.events])

    @lazy
    def steps(self) -> np.ndarray:
        """For each row, the number of `event_times` at which it was at risk."""
        return (np.bincount(self.levels, self.events) > 0).cumsum()[self.levels]

    def risk_sets(self, weights: np.ndarray, risks: Any = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """At step 0 and each event time, the weight of the events and the risk of those left."""
        size = len(self.event_times) + 1
        leaving = np.bincount(self.steps, weights * risks, size)
        return np.bincount(self.steps, weights * self.events, size), leaving[::-1].cumsum()[::-1]

    @property
    def derivatives(self) -> Derivatives:
        return _partial_likelihood

    @lazy
    def facts(self) -> np.ndarray:
        return np.array([self.events, self.steps], float)

    def baseline(self, weights: np.ndarray) -> np.ndarray:
        return np.zeros(1)

    def predictions(self, raw: np.ndarray) -> np.ndarray:
        return raw

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        """Poisson deviance under Breslow's hazard, which shares out the partial likelihood."""
        risks = np.exp(np.maximum(predictions[:, 0] - predictions.max(initial=-np.inf), -80))
        events, at_risk = self.risk_sets(np.ones(len(risks)), risks)
        hazard = events / at_risk
        own = np.where(self.events, hazard[self.steps] * risks, 1)
        return np.maximum(hazard.cumsum()[self.steps] * risks - self.events - np.log(own), 0)

    def score(self, predictions: np.ndarray, weights: np.ndarray) -> Scored:
        """Harrell's C: how often an event has a higher risk than a row that outlasts it."""
        n = len(weights)
        # A row censored at the time of an event outlasts it. Events at one time are not compared.
        turn = 2 * self.steps + ~self.events
        events, at_risk = self.risk_sets(weights)
        before = events.cumsum()[self.steps] - self.events * events[self.steps]
        pairs = before + self.events * (at_risk - events)[self.steps]
        total = weights @ pairs / 2
        if not total > 1e-12 * weights.sum() ** 2:
            return Scored(np.nan, np.zeros(n))
        rank = np.unique(predictions[:, 0], return_inverse=True)[1]
        lead = np.zeros(n)
        for sign, ranks in ((1, rank.max() - rank), (-1, rank)):
            order = np.argsort(turn * n - ranks)  # within a turn ranks fall, so no pair rises
            lead[order] += sign * _rising_pairs(ranks[order], self.facts[0][order], weights[order])
        right = (pairs + lead) / 2
        value = float(weights @ right / 2 / total)
        return Scored(value, weights * (right - value * pairs) / total)

    @lazy
    def times(self) -> list[float]:
        """Even steps up to the last event, or to the time at which a twentieth are left."""
        end = min(self.event_times.max(), np.quantile(self.values, 0.95)) or self.values.max()
        return np.linspace(0, end, TIMES_SHOWN + 1).tolist()

    def summary(self, rows: np.ndarray, weights: np.ndarray) -> list[float]:
        """Kaplan and Meier's curve, and NaN after the last row was lost from sight."""
        part = self.take(rows)
        events, at_risk = part.risk_sets(weights[rows])
        curve = np.cumprod(1 - events / at_risk)
        curve = curve[np.searchsorted(part.event_times, self.times, "right")].round(4)
        return np.where((self.times > part.values.max()) & (curve > 0), np.nan, curve).tolist()


def _events(event: Response, positive: Any) -> np.ndarray:
    """Which rows had the event. Labels such as 1 and 2 could mean either, so one must be named."""
    distinct, codes = np.unique(event.values, return_inverse=True)
    labels = distinct if event.labels is None else event.labels[distinct.astype(int)]
    names = [as_written(label) for label in labels.tolist()]
    if len(names) > 2:
        raise InputError(
            f"event (--event) {event.name!r} must have two values, for the event and for censored, "
            f"but has {len(names):,}, such as {', '.join(names[:3])}"
        )
    if positive is not None:
        words = [event.typed[int(value)] for value in distinct] if event.typed else names
        return codes == named_class(positive, labels, words)
    if not all(name.lower() in EVENT_WORDS for name in names):
        raise InputError(
            f"event (--event) {event.name!r} holds {' and '.join(map(repr, names))}; name the "
            "value that marks the event with positive= (--positive), or use 1 and 0"
        )
    return np.array([EVENT_WORDS[name.lower()] for name in names])[codes]
