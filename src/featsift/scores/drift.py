"""The population stability index: how far a column has moved from a summary of its past."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.models.steps import Steps, has_levels, learn_steps
from featsift.records.baseline import Baseline

LEAST_SHARE = 1e-4
"""What an empty step counts as, since its logarithm would be infinite."""
NOTABLE = 0.1
CHANCE = 1e-3
HOLDS = {Kind.NUMBER: "numbers", Kind.BOOLEAN: "yes or no", Kind.DATE: "dates"}


@dataclass(frozen=True)
class Drift:
    """One column's index, with the shares of its rows in each step, then and now.

    ``problem`` says that it has drifted, changed kind or gone empty, and is otherwise None.
    """

    name: str
    index: float
    steps: list[str]
    old: list[float]
    new: list[float]
    problem: str | None

    @property
    def sentence(self) -> str | None:
        return self.problem and f"{self.name!r} {self.problem}"


def make_baselines(data: Dataset) -> list[Baseline]:
    """A summary of each column. Weights are left out, as those of a later table will be."""
    if not data.n_columns:
        return []
    plain = data if data.repeated else replace(data, weights=None)
    return [each for part in plain.scan(_summarise) for each in part]


def measure_drift(baselines: Sequence[Baseline], data: Dataset) -> list[Drift]:
    """The drift of each summarised column that the Dataset has, in the order of the summaries."""
    positions = data.positions
    shared = {each.name: each for each in baselines if each.name in positions}
    if not shared:
        return []
    parts = data.take(columns=[positions[name] for name in shared]).scan(_measure, shared)
    return [each for part in parts for each in part]


def _summarise(block: Block) -> list[Baseline]:
    found = []
    # A level that is seen once is a row's own, and is not saved.
    for j, steps in enumerate(learn_steps(block, least=2)[0]):
        if not has_levels(steps.kind):
            steps = replace(steps, edges=_fenced(steps.edges, block.values[j]))
        places = (
            steps.place(block, j) if has_levels(steps.kind) else steps.place_numbers(block.as_is[j])
        )
        counts = np.bincount(places, block.data.weights, len(steps)).tolist()
        found.append(
            Baseline(block.data.names[j], steps.kind.label, counts, steps.edges, steps.levels)
        )
    return found


def _fenced(edges: list[float], values: np.ndarray) -> list[float]:
    """Close an outer step that holds a single value, so that a value beyond it is seen as new."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if edges:
        lone_low = low < edges[0] and not ((values > low) & (values <= edges[0])).any()
        lone_high = not ((values < high) & (values > edges[-1])).any()
        below, above = [low - (edges[0] - low)] * lone_low, [high + (high - edges[-1])] * lone_high
    else:  # a constant, which may come back in single precision
        slack = abs(low) * 1e-6 or np.finfo(float).tiny
        below, above = [low - slack], [low + slack]
    return [float(edge) for edge in (*below, *edges, *above) if np.isfinite(edge)]


def _measure(block: Block, baselines: dict[str, Baseline]) -> list[Drift]:
    return [_compare(baselines[name], block, j) for j, name in enumerate(block.data.names)]


def _compare(baseline: Baseline, block: Block, column: int) -> Drift:
    steps = Steps(Kind[baseline.kind.upper()], baseline.edges, baseline.levels)
    places, change = _place(steps, block, column)
    # One more step holds the values of another kind.
    old = np.append(baseline.counts, 0.0)
    new = np.bincount(places, minlength=len(old)).astype(float)
    then, now = old / old.sum(), new / new.sum()
    floored = np.maximum([then, now], LEAST_SHARE)
    terms = (floored[1] - floored[0]) * np.log(floored[1] / floored[0])
    index, labels = float(terms.sum()), [*steps.labels, "(another kind)"]

    problem = change
    if not change and index >= NOTABLE and _beyond_chance(old, new):
        if now[-2] == 1:
            problem = f"has gone empty: it was {1 - then[-2]:.0%} full"
        else:
            most = int(terms.argmax())
            problem = (
                f"has drifted (stability index {index:.2f}): {_describe(steps, most)} went from "
                f"{then[most]:.0%} of the rows to {now[most]:.0%}"
            )
    used = np.flatnonzero(old + new)
    shown = [labels[step] for step in used]
    return Drift(baseline.name, index, shown, then[used].tolist(), now[used].tolist(), problem)


def _place(steps: Steps, block: Block, column: int) -> tuple[np.ndarray, str | None]:
    """Each row's step, and what to say if the column no longer holds what it did."""
    kind, values = Kind(block.data.kinds[column]), block.as_is[column]
    was = HOLDS.get(steps.kind, "text")
    if has_levels(kind) or (kind == Kind.BOOLEAN and has_levels(steps.kind)):
        labels = block.data.levels(column)
        if has_levels(steps.kind):
            words = steps.levels and np.isnan(_as_numbers(steps.levels, Kind.NUMBER)).all()
            recoded = words and labels and not np.isnan(_as_numbers(labels, Kind.NUMBER)).any()
            change = "has changed kind: it held text, and now holds numbers" if recoded else None
            return steps.place_codes(values, labels), change
        numbers = _as_numbers(labels, steps.kind)
        by_code = np.where(np.isnan(numbers), len(steps), steps.place_numbers(numbers))
        places = np.append(by_code, len(steps) - 1)[np.fmin(values, len(labels)).astype(np.intp)]
        if not len(stray := np.flatnonzero(places == len(steps))):
            return places, None
        word = labels[int(values[stray[0]])]
        return places, f"has changed kind: it held {was}, and now holds text such as {word!r}"
    if kind == steps.kind or {kind, steps.kind} == {Kind.NUMBER, Kind.BOOLEAN}:
        return steps.place_numbers(values), None
    present = ~np.isnan(values) | (kind == Kind.OTHER)
    change = f"has changed kind: it held {was}, and now holds {HOLDS.get(kind, 'objects')}"
    return len(steps) - 1 + present, change if present.any() else None


def _as_numbers(labels: list[str], kind: Kind) -> np.ndarray:
    """Text read as the numbers that the column held, and NaN where it is none."""
    import polars as pl

    from featsift.files.spellings import truth_of

    if kind == Kind.DATE:
        return np.full(len(labels), np.nan)
    if kind == Kind.BOOLEAN and (truth := truth_of(labels)):
        return np.array([truth.get(label) for label in labels], float)
    return pl.Series(labels, dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()


def _beyond_chance(old: np.ndarray, new: np.ndarray) -> bool:
    """The likelihood-ratio test that both come from one population, as a few rows easily may."""
    from scipy.special import chdtrc, xlogy

    table = np.array([old, new])[:, old + new > 0]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return bool(chdtrc(table.shape[1] - 1, 2 * xlogy(table, table / expected).sum()) < CHANCE)


def _describe(steps: Steps, step: int) -> str:
    if step == len(steps) - 1:
        return "missing values"
    if steps.kind == Kind.BOOLEAN:
        return repr(steps.labels[step])
    if not has_levels(steps.kind):
        label = steps.labels[step]
        return f"values {'from ' * (0 < step < len(steps.edges))}{label}"
    return repr(steps.levels[step]) if step < len(steps.levels) else "new or rare levels"
