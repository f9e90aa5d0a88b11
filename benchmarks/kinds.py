"""Counts, censored times and several targets: against a peer, and against a plain number."""

import numpy as np
from statsmodels.duration.hazard_regression import PHReg

import featsift as fs
from benchmarks.harness import Case, compare


def cox():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 20_000))
    time, event = rng.exponential(np.exp(-X[:, 0])), rng.random(500) < 0.7

    # The loop takes minutes and each column costs the same, so a hundredth of it is timed.
    def loop():
        for column in X.T[:200]:
            model = PHReg(time, column[:, np.newaxis], event, ties="breslow")
            model.score(np.zeros(1)) ** 2 / -model.hessian(np.zeros(1))

    return lambda: fs.score(X, time, "cox", event=event), {"statsmodels, 200 columns": loop}


def selection(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 50))
    signals = [X[:, k : k + 5] @ np.linspace(0.6, 0.2, 5) for k in range(3)]
    numbers = [signal + rng.normal(size=3000) for signal in signals]
    years, death = rng.uniform(0.2, 2, 3000), rng.exponential(np.exp(-signals[0]))
    y, options = {
        "count": (rng.poisson(years * np.exp(signals[0])), {"exposure": years}),
        "survival": (np.minimum(death, years), {"event": death <= years}),
        "several": (np.column_stack(numbers), {}),
    }[kind]
    singly = numbers if kind == "several" else numbers[:1]
    peer = {"select on a number, for each target": lambda: [fs.select(X, one) for one in singly]}
    return lambda: fs.select(X, y, **options), peer


CASES = [
    Case("cox (500 x 20,000), against a hundredth of the loop", 50 / 100, cox),
    Case("select, counts with exposure (3,000 x 50)", 0.5, lambda: selection("count")),
    Case("select, censored times (3,000 x 50)", 0.5, lambda: selection("survival")),
    Case("select, three targets (3,000 x 50)", 0.5, lambda: selection("several")),
]


def main(words):
    compare(CASES, words)
