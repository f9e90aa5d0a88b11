"""Timing featsift beside its peers, in one process and on the same cores."""

import time
import tracemalloc
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import joblib

CORES = joblib.cpu_count()


@dataclass(frozen=True)
class Case:
    """``setup()`` returns our call and a dictionary of the peers' calls. ``target`` is a ratio."""

    name: str
    target: float
    setup: Callable


def seconds(call, budget=1.0):
    """The best time of the call, over as many runs as fit the budget.

    The first run compiles and warms caches, so it counts only if it alone is over ten budgets.
    """
    taken = []
    with warnings.catch_warnings(action="ignore"):
        while len(taken) < 2 or (sum(taken[1:]) < budget and len(taken) < 30):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
            if taken[0] > 10 * budget and not hasattr(call, "compiles"):
                return taken[0]
    return min(taken[1:])


def compiled(call):
    """Mark a call whose first run never counts."""

    def marked():
        call()

    marked.compiles = True
    return marked


def peak_megabytes(call):
    """The most that NumPy, numba and Python held at once during the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def duration(value):
    return f"{value * 1e3:.3g} ms" if value < 1 else f"{value:.3g} s"


def times(ratio):
    return f"{ratio:.3g}x" if ratio < 1000 else f"{ratio:,.0f}x"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def compare(cases, words=()):
    """Print a row for each case whose name has one of the words."""
    heading("Job", "featsift", "Fastest peer", "Ratio", "Target")
    for case in cases:
        if words and not any(word.lower() in case.name.lower() for word in words):
            continue
        ours, peers = case.setup()
        own = seconds(compiled(ours))
        best, peer = min((seconds(call), name) for name, call in peers.items())
        verdict = "" if best / own >= case.target else ", missed"
        row(
            case.name,
            duration(own),
            f"{peer}, {duration(best)}",
            times(best / own),
            f"{case.target:.3g}x{verdict}",
        )
