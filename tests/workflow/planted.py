"""Seeded tables whose truth is known, and ways to read a Selection."""

import numpy as np
import pandas as pd


def noise(n=600, names="abcdef", seed=0):
    """Independent normal columns, and the generator that drew them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names)), rng


def planted(n=600, seed=0, levels="uvw"):
    """y depends on the numbers a and b, and on the level u of the category g."""
    X, rng = noise(n, seed=seed)
    X["g"] = rng.choice(list(levels), n)
    return X.assign(y=2 * X.a + X.b + 1.5 * (X.g == "u") + 0.5 * rng.normal(size=n))


def as_kind(table, kind, seed=0):
    """The table with a target of this kind made from y, and the arguments that describe it."""
    rng, y = np.random.default_rng(seed), table.y
    spans, ends = rng.integers(1, 4, len(y)), rng.exponential(np.exp(y / 2))
    columns, arguments = {
        "number": ({}, {}),
        "two classes": ({"y": np.where(y > 1, "yes", "no")}, {}),
        "three classes": ({"y": np.digitize(y, [-1, 1])}, {}),
        "count": ({"y": rng.poisson(spans * np.exp(y / 3)), "e": spans}, {"exposure": "e"}),
        "survival": (
            {"y": np.minimum(ends, spans), "e": np.where(ends < spans, "left", "stayed")},
            {"event": "e", "positive": "left"},
        ),
        "several": ({"z": y + rng.normal(size=len(y)) > 0}, {"y": ["y", "z"]}),
    }[kind]
    return table.assign(**columns), {"y": "y"} | arguments


KINDS = ["number", "two classes", "three classes", "count", "survival", "several"]


def column(result, name):
    return next(each for each in result.columns if each.name == name)


def verdicts(result):
    return {each.name: each.verdict for each in result.columns}


def severities(result):
    return {each.kind: each.severity for each in result.findings}
