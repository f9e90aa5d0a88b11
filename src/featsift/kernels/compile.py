"""How every kernel is compiled: serial, without the GIL, and cached on disk where possible."""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

# Sums may be regrouped, which lets them vectorise. NaN and infinity keep their meaning.
REGROUP = {"reassoc", "contract", "nsz"}
# A kernel must round alike in every process. So what it calls is inlined, or the process that
# compiles it would run the callee's own code, and later ones a copy whose sums were regrouped
# anew. And fastmath is stated, or a function would inherit it from whichever caller came first.
COMMON = {"forceinline": True, "fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}
FOLDER = Path(__file__).parent
KERNEL_IMPORT = re.compile(r"^from featsift\.kernels(?:\.(\w+))? import (\([^)]*|.*)", re.MULTILINE)

on_first_compilation: list[Callable[[], bool]] = []
"""Functions to call when compiling starts. One that returns True is not called again."""


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Decorate a kernel, bare or with numba's options, such as ``fastmath=REGROUP``."""
    if function is None:
        return functools.partial(kernel, **options)
    options = {**COMMON, "nogil": True, **options}
    # numba checks only a kernel's own file for changes, so the cache is also named for the
    # files whose helpers it may call.
    function.__qualname__ += f"_{_source_digest(Path(function.__code__.co_filename))}"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder can be written
        return numba.njit(**options)(function)


def helper(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Decorate a function that only kernels call. It compiles sooner without a Python entry."""
    if function is None:
        return functools.partial(helper, **options)
    return numba.njit(**{**COMMON, "no_cpython_wrapper": True, **options})(function)


@functools.cache
def _source_digest(path: Path) -> str:
    """A digest of a file, and of the kernels' files that it imports, directly or not."""
    source = path.read_text(encoding="utf-8")
    found = KERNEL_IMPORT.findall(source)
    names = {name for module, listed in found for name in re.findall(r"\w+", module or listed)}
    files = [file for name in sorted(names) if (file := FOLDER / f"{name}.py").exists()]
    return hashlib.sha1("".join([source, *map(_source_digest, files)]).encode()).hexdigest()[:8]


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        # This hears all of the process's numba code, some of which belongs to no module.
        function = getattr(started.data["dispatcher"], "py_func", None)
        if str(getattr(function, "__module__", None)).startswith(__package__):
            on_first_compilation[:] = [call for call in on_first_compilation if not call()]

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
