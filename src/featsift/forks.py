"""Running polars queries in a forked process, where they would wait for the parent's threads."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from featsift.errors import InputError

Result = TypeVar("Result")

SERVE = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
try:
    outcome = function(*arguments), None
except Exception as error:
    outcome = None, error
pickle.dump(outcome, sys.stdout.buffer)
"""

_inherited_polars = False


def _note_fork() -> None:
    global _inherited_polars
    _inherited_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def refuse_after_fork(what: str) -> None:
    """Raise where a job that cannot be handed to another interpreter would hang."""
    if _inherited_polars:
        raise InputError(
            f"{what} cannot be read in a process that was forked after polars was loaded; "
            "start the workers with multiprocessing's 'spawn' or 'forkserver' method"
        )


def with_polars(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function that runs polars queries: after a fork, in a fresh interpreter.

    multiprocessing cannot start one, since the workers of its pools may have no children.
    """
    if not _inherited_polars:
        return function(*arguments)
    request = pickle.dumps(sys.path) + pickle.dumps((function, arguments))
    command = [sys.executable, "-P", "-c", SERVE]
    served = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True)
    result, error = pickle.loads(served.stdout)
    if error is not None:
        raise error
    return result
