"""Keeping BLAS and OpenMP within the cores that a piece of work was given."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

POOL_OWNERS = ("scipy.linalg", "sklearn", "lightgbm", "xgboost")


class _SharedLimit:
    """BLAS has one setting for the process: the first to enter lowers it, the last restores it."""

    def __init__(self) -> None:
        self.lock, self.users, self.undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def hold(self, pools: list[Any], threads: int) -> Iterator[None]:
        with self.lock:
            _lower(pools, threads, self.undo)
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.undo.close()


_blas = _SharedLimit()


@contextmanager
def native_threads(threads: int = 1) -> Iterator[None]:
    """Allow numerical libraries at most this many threads. Each task enters this for itself."""
    pools = _pools(tuple(name in sys.modules for name in POOL_OWNERS))
    with _blas.hold(pools["blas"], threads), ExitStack() as undo:
        _lower(pools["openmp"], threads, undo)
        yield


def _lower(pools: list[Any], threads: int, undo: ExitStack) -> None:
    for pool in pools:
        if (before := pool.get_num_threads() or 1) > threads:
            pool.set_num_threads(threads)
            undo.callback(pool.set_num_threads, before)


@functools.cache
def _pools(imported: tuple[bool, ...]) -> dict[str, list[Any]]:
    """The loaded thread pools. The search is slow, so it is repeated only after such an import."""
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController()
    return {api: found.select(user_api=api).lib_controllers for api in ("blas", "openmp")}
