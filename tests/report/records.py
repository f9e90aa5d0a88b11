"""Results built by hand, so that these tests depend on no method."""

import math
from dataclasses import replace

import numpy as np

from featsift.records import (
    Association,
    Column,
    Curve,
    Entry,
    Estimate,
    Evidence,
    Finding,
    Profile,
    Run,
    Trace,
)
from featsift.results import Comparison, Ranking, Selection

NAN = math.nan
AWKWARD = ["<img src=x>", "$a_{$", "[/bold]", "=1+1", "</script>", "负债率", "_x", '" id="y']
PLAIN = ["area", "district", "built", "rooms", "sold on", "garden", "floor", "street"]
LONG = "distance_to_the_nearest_railway_station_in_metres_as_the_crow_flies"


def run(names, classes=(), **changes):
    task = "classification" if classes else "regression"
    plain = Run("price", task, 1200, len(names), 0, list(classes), "homes.csv")
    notes = ["read as UTF-8, with commas", "left out 3 rows that have no target"]
    return replace(plain, notes=notes, split="5 folds", versions={"featsift": "0.1"}, **changes)


def summaries(steps, classes):
    if classes:
        return np.random.default_rng(steps).dirichlet([3] * len(classes), steps).tolist()
    return [[9e4 + 2e4 * i, 1.2e5 + 2.5e4 * i, 1.5e5 + 3.2e4 * i] for i in range(steps)]


def profiles(names, classes=()):
    """A number with missing values, a category whose levels are the names, and a date."""

    def profile(name, kind, labels, positions):
        counts = [40 * (i + 1) ** 3 for i in range(len(labels))]
        return Profile(name, kind, labels, counts, summaries(len(labels), classes), positions)

    return [
        profile(names[0], "number", [*"abcde", "missing"], [40, 55, 70, 95, 160, NAN]),
        profile(names[1], "category", names[:8], None),
        profile(names[2], "date", [*"abcd"], [1.60e9, 1.62e9, 1.65e9, 1.7e9]),
    ]


def trace(kind, names):
    rng, x = np.random.default_rng(0), list(range(1, 11))
    status = dict.fromkeys(names[:3], "confirmed") | {names[3]: "tentative"}
    status |= dict.fromkeys(names[4:], "rejected")
    if kind == "boruta":
        series = {name: rng.normal(9 / (i + 1), 0.3, 10).tolist() for i, name in enumerate(names)}
        series[names[-1]][5:] = [NAN] * 5
        return Trace(
            kind, "round", "importance", x, series, status, rng.normal(2, 0.2, 10).tolist()
        )
    if kind == "stability":
        series = {name: [min(1, j / (3 + i**2)) for j in x] for i, name in enumerate(names)}
        return Trace(kind, "columns let in", "frequency", x, series, status, [0.75] * 10)
    x = list(range(1, len(names) + 1))
    scores = {"score": [0.9 - 0.4 / size for size in x]}
    return Trace(kind, "columns", "R²", x, scores, steps=[f"+ {name}" for name in names])


def evidence(names, classes=(), kind="boruta"):
    places = np.arange(len(names[:20]))
    matrix = 1 / (1 + abs(places[:, None] - places))
    association = Association(names[:20], matrix.tolist())
    return Evidence(profiles(names, classes), association, trace(kind, names[:40]))


def ranking(names=PLAIN, methods=("spearman", "lasso", "lightgbm_gain"), **changes):
    falling = np.linspace(1, 0, len(names))
    scaled = {method: (falling ** (i + 1)).tolist() for i, method in enumerate(methods)}
    scaled[methods[0]][1] = NAN
    grades = ["high" if value > 0.8 else "middle" if value > 0.2 else "low" for value in falling]
    notes = ["", "a category has no order", *[""] * (len(names) - 2)]
    return replace(
        Ranking(names, scaled, (0.1 + 0.9 * falling).tolist(), grades, notes, 0.81, run(names)),
        **changes,
    )


def selection(names=PLAIN, classes=(), kind="boruta", **changes):
    """The first three names are kept, and the input has the columns in the opposite order."""
    columns = [
        Column(name, "number", "kept", "kept in most folds", frequency)
        for name, frequency in zip(names, [1.0, 0.6, 0.8], strict=False)
    ]
    columns += [
        Column(names[3], "number", "redundant", f"adds nothing to {names[0]}", 0.2, names[:2]),
        Column(names[4], "category", "excluded", "an identifier", NAN),
    ]
    reason = "did no better than a shuffled copy of itself"
    columns += [Column(name, "number", "uninformative", reason) for name in names[5:]]
    scores = [0.61, 0.80, 0.88, 0.885, 0.89]
    low, high = [s - 0.03 for s in scores], [s + 0.03 for s in scores]
    whole = Selection(
        kept=names[:3],
        estimate=Estimate("r2", 0.871, [0.842, 0.9], 0.89, -0.004),
        findings=[Finding("leak", names[:1], f"{names[0]} all but determines the target")],
        columns=columns[::-1],
        run=run(names, classes),
        curve=Curve([1, 2, 3, 5, len(names) - 1], scores, low, high),
        stability=0.83,
        ranking=ranking(names[:30]),
        evidence=evidence(names, classes, kind),
    )
    return replace(whole, **changes)


def bare(names=PLAIN, **changes):
    """A selection with none of the optional parts."""
    nothing = {"curve": None, "stability": None, "ranking": None, "evidence": Evidence()}
    return selection(names, **nothing | changes)


def weighed(names=PLAIN, **changes):
    """A selection with worth, a family, a cut column, prices, a test table and no finding."""
    plain = selection(names)
    first, second, third, *rest = plain.columns[::-1]

    def worth(column, value, margin, **more):
        ends = {"worth_low": value - margin, "worth_high": value + margin}
        return replace(column, worth=value, **ends, **more)

    columns = [
        worth(first, 0.21, 0.03, direction="up", cost=0.05, drift=0.02, stand_ins=[names[3]]),
        worth(second, 0.01, 0.02, family="survey", cost=0.4, drift=0.01, frequency=0.6),
        worth(third, 0.01, 0.02, family="survey", cost=0.4, drift=0.14, frequency=0.6),
        *rest[:-1],
        worth(rest[-1], 0.015, 0.01, verdict="cut", direction="down", cost=2.0),
    ]
    test = Estimate("r2", 0.86, [0.83, 0.89], 0.88, 0.0)
    whole = replace(
        plain,
        columns=columns,
        findings=[],
        estimate=replace(plain.estimate, loss=0.019, loss_interval=[0.004, 0.034], test=test),
        curve=replace(plain.curve, costs=[0.05, 0.45, 2.45, 2.5, 4.0]),
        cost=0.45,
        run=replace(plain.run, options={"budget": 0.5}),
    )
    return replace(whole, **changes)


def of_task(task, names=PLAIN):
    """A selection for a count, times to an event or several targets."""
    plain, times = selection(names, findings=[]), [2.0, 4.0, 8.0, 16.0]
    metric, summary = {
        "count": ("d2", lambda i: [0.1 * (i + 1)]),
        "survival": ("c_index", lambda i: [math.exp(-0.02 * (i + 1) * t) for t in times]),
        "several": ("mean_score", lambda i: [5000.0 + 100 * i, 0.5 - 0.02 * i]),
    }[task]
    drawn = [
        replace(profile, summary=[summary(i) for i in range(len(profile.labels))])
        for profile in plain.evidence.profiles
    ]
    by_target = {"yield": 0.9, "protein": 0.842} if task == "several" else {}
    return replace(
        plain,
        run=replace(plain.run, task=task, targets=list(by_target)),
        estimate=replace(plain.estimate, metric=metric, by_target=by_target),
        evidence=replace(plain.evidence, profiles=drawn, times=times if task == "survival" else []),
    )


def comparison(names=PLAIN, leads=(0.04, 0.005, -0.05), **changes):
    """The first list is the first two names. Each lead has a margin of 0.01."""
    entries = [Entry(names[0], names[:2], 0.8, [0.77, 0.83], 0.0, 0.0, 0.0)]
    for i, lead in enumerate(leads, 1):
        score = 0.8 + lead
        interval = [score - 0.03, score + 0.03]
        entries.append(
            Entry(names[i], names[1 : i + 2], score, interval, lead, lead - 0.01, lead + 0.01)
        )
    return replace(Comparison("r2", entries, run(names)), **changes)


def numbered(count):
    return [f"x{i}" for i in range(count)]
