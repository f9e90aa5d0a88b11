"""The one parallel layer: threads over kernels that release the GIL, or joblib's back end.

A public call opens a `session`; everything below it calls `run`. Tasks carry their own seeds and
results come back in order, so the number of workers never changes an answer.
"""

import contextvars
import functools
import multiprocessing
import numbers
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from featsift.errors import InputError
from featsift.progress import Display, wanted

Result = TypeVar("Result")
ATTEMPTS = 3
# Once polars is loaded, Ctrl-C no longer ends a wait, so waits wake this often.
WAKE_SECONDS = 0.1
# With more tasks than this for each thread, none is idle, so a task does not share out its work.
CROWD = 16


@dataclass
class _Session:
    limit: int
    display: Display | None = None
    remote: bool = False
    pool: ThreadPoolExecutor | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    in_task: bool = False
    crowded: bool = False


_session: contextvars.ContextVar[_Session | None] = contextvars.ContextVar("session", default=None)
_FIRST_PROCESS = os.getpid()
_in_stage = contextvars.ContextVar("in_stage", default=False)
# By its size, the last call's pool. Starting threads costs as much as a one-pass score's tenth.
_spare_pool: dict[int, ThreadPoolExecutor] = {}
if hasattr(os, "register_at_fork"):  # a child has none of the pools' threads
    os.register_at_fork(after_in_child=lambda: _session.set(None))
    os.register_at_fork(after_in_child=_spare_pool.clear)


@contextmanager
def session(n_jobs: int | None = None, progress: bool | None = None) -> Iterator[None]:
    """Set the workers and the progress display for a public call. An outer session prevails."""
    if _session.get() is not None:
        yield
        return
    nested, remote = _joblib_state()
    limit = _resolve(n_jobs, nested)
    display = Display() if wanted(progress) and (progress or not nested) else None
    pool = _spare_pool.pop(limit, None) or ThreadPoolExecutor(limit, "featsift")
    token = _session.set(_Session(limit, display, remote, pool))
    try:
        yield
        _spare_pool.clear()  # a pool that is let go ends its threads
        _spare_pool[limit] = pool
    finally:
        _session.reset(token)


def workers() -> int:
    """How many threads the current call may use."""
    current = _session.get()
    return current.limit if current else 1


def on_cluster() -> bool:
    """Whether `run` would send its tasks to other processes."""
    current = _session.get()
    return bool(current and current.remote)


def cluster_cores() -> int:
    """How many tasks the cluster runs at once."""
    import joblib

    return max(1, int(joblib.effective_n_jobs(-1)))


def showing_progress() -> bool:
    current = _session.get()
    return bool(current and current.display)


def checkpoint() -> None:
    """Stop here if the call was interrupted. Long loops inside a task call this."""
    current = _session.get()
    if current and current.cancelled.is_set():
        raise KeyboardInterrupt


@contextmanager
def stage(label: str | None, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Name a step for the progress display; yields the function that counts one unit done."""
    current = _session.get()
    if not (label and current and current.display) or _in_stage.get():
        yield checkpoint
        return
    token = _in_stage.set(True)
    try:
        with current.display.stage(label, total):
            yield current.display.advance
    finally:
        _in_stage.reset(token)


def run(
    function: Callable[..., Result],
    tasks: Iterable[Any],
    *shared: Any,
    label: str | None = None,
    processes: bool = False,
    local: bool = False,
) -> list[Result]:
    """Return ``[function(task, *shared) for task in tasks]``, computed in parallel.

    ``function`` and its arguments must pickle and it must not write to them, since a cluster
    receives copies (of ``shared``, one for each call). ``local`` lifts both rules by staying on
    this process's threads. ``processes`` is for long tasks that hold the GIL.
    """
    tasks = list(tasks)
    current = _session.get() or _Session(1)
    with stage(label, len(tasks)) as advance:
        spawn = processes and current.limit > 1 and not current.in_task
        if len(tasks) > 1 and not local and (current.remote or spawn):
            return _on_joblib(function, tasks, shared, current, advance)
        if min(len(tasks), current.limit) > 1 and not current.crowded:
            return _on_threads(function, tasks, shared, current, advance)
        return _in_turn(function, tasks, shared, advance)


def _in_turn(
    function: Callable[..., Result],
    tasks: list[Any],
    shared: tuple[Any, ...],
    advance: Callable[[], None],
) -> list[Result]:
    results = []
    for task in tasks:
        checkpoint()
        results.append(function(task, *shared))
        advance()
    return results


def _on_threads(
    function: Callable[..., Result],
    tasks: list[Any],
    shared: tuple[Any, ...],
    current: _Session,
    advance: Callable[[], None],
) -> list[Result]:
    """A few jobs share a queue of the tasks, since a future for each task costs some 30 µs.

    A task that calls `run` works on that queue itself, so it never waits for a full pool.
    """
    assert current.pool is not None
    results: list[Any] = [None] * len(tasks)
    failures: dict[int, BaseException] = {}
    queue = iter(list(enumerate(tasks)))
    inner = replace(current, remote=False, in_task=True, crowded=len(tasks) > CROWD * current.limit)

    def work() -> None:
        _session.set(inner)
        for index, task in queue:
            if failures:
                break
            try:
                checkpoint()
                results[index] = function(task, *shared)
                advance()
            except BaseException as error:
                failures[index] = error

    # A cancelled job stays in a busy pool's queue, where it must not keep the tasks' data alive.
    jobs, held = [], weakref.proxy(work)
    try:
        with suppress(RuntimeError):  # once the main thread has ended, no pool takes jobs
            for _ in range(min(len(tasks), current.limit) - current.in_task):
                jobs.append(current.pool.submit(contextvars.copy_context().run, held))
        if current.in_task or not jobs:
            contextvars.copy_context().run(work)
            jobs = [job for job in jobs if not job.cancel()]
        while wait(jobs, WAKE_SECONDS).not_done:
            pass
    except KeyboardInterrupt:
        # The workers hold the old flag; a caller that catches the interrupt may go on working.
        current.cancelled.set()
        current.cancelled = threading.Event()
        raise
    if failures:
        raise failures[min(failures)]
    return results


def _on_joblib(
    function: Callable[..., Result],
    tasks: list[Any],
    shared: tuple[Any, ...],
    current: _Session,
    advance: Callable[[], None],
) -> list[Result]:
    import joblib

    results: list[Result] = []
    options = {"n_jobs": -1, "batch_size": 1} if current.remote else {"n_jobs": current.limit}
    for attempt in range(1, ATTEMPTS + 1):
        calls = (joblib.delayed(_alone)(function, task, *shared) for task in tasks[len(results) :])
        try:
            for result in joblib.Parallel(return_as="generator", **options)(calls):
                results.append(result)
                advance()
            break
        except CancelledError:  # a worker died with the only copy of some data, so it is sent again
            if attempt == ATTEMPTS:
                raise
    return results


def _alone(function: Callable[..., Result], task: Any, *shared: Any) -> Result:
    """Run a task in another process, on the one core that it was given."""
    token = _session.set(_Session(1))
    try:
        return function(task, *shared)
    finally:
        _session.reset(token)


def _joblib_state() -> tuple[bool, bool]:
    """Whether this is another library's worker, and whether a cluster back end is active."""
    nested = os.getpid() != _FIRST_PROCESS or multiprocessing.parent_process() is not None
    if "joblib" not in sys.modules:
        return nested, False
    from joblib.parallel import BACKENDS, get_active_backend

    backend, _ = get_active_backend()
    nested = nested or bool(backend.nesting_level)
    built_in = (
        BACKENDS.get(name) for name in ("loky", "threading", "sequential", "multiprocessing")
    )
    return nested, not nested and type(backend) not in built_in


def _resolve(n_jobs: int | None, nested: bool) -> int:
    if n_jobs is None:
        return 1 if nested else _cpu_count()
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs (--jobs) must be a whole number other than 0, not {n_jobs!r}")
    return int(n_jobs) if n_jobs > 0 else max(1, _cpu_count() + 1 + int(n_jobs))


@functools.cache
def _cpu_count() -> int:
    import joblib

    return int(joblib.cpu_count())
