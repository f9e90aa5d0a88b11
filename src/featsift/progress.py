"""A progress bar on standard error or in a notebook, for work that turns out to be long."""

import atexit
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1


def wanted(progress: bool | None) -> bool:
    """Resolve the ``progress`` keyword: by default it is on in a terminal or a notebook."""
    if progress is not None:
        return progress
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class Display:
    """Shows the outermost running stage, once the call has lasted long enough to need it."""

    def __init__(self) -> None:
        self._lock, self._closing = threading.Lock(), ExitStack()
        self._next_draw = time.monotonic() + QUIET_SECONDS
        self._label, self._done = "", 0
        self._total: int | None = None
        self._draw: Callable[[int], None] | None = None

    @contextmanager
    def stage(self, label: str, total: int | None) -> Iterator[None]:
        self._label, self._done, self._total = label, 0, total
        try:
            self.advance(0)
            yield
        finally:
            with self._lock:
                self._label, self._draw = "", None
                self._closing.close()

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self._done += steps
            if self._label and time.monotonic() >= self._next_draw:
                self._next_draw = time.monotonic() + REDRAW_SECONDS
                self._draw = self._draw or self._closing.enter_context(self._bar())
                self._draw(self._done)

    @contextmanager
    def _bar(self) -> Iterator[Callable[[int], None]]:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, force_terminal=True, force_interactive=True),
            transient=True,
            redirect_stdout=False,
        )
        task = bar.add_task(self._label, total=self._total, completed=self._done)
        with (_in_notebook if bar.console.is_jupyter else _in_terminal)(bar) as refresh:

            def draw(done: int) -> None:
                bar.update(task, completed=done)
                refresh()

            yield draw


@contextmanager
def _in_terminal(bar: Any) -> Iterator[Callable[[], None]]:
    atexit.register(bar.stop)  # the command ends at Ctrl-C without unwinding, cursor hidden
    try:
        with bar:
            yield bar.refresh
    finally:
        atexit.unregister(bar.stop)


@contextmanager
def _in_notebook(bar: Any) -> Iterator[Callable[[], None]]:
    """rich's own live display needs ipywidgets there, and shows nothing without."""
    from IPython.display import HTML, display

    shown = display(HTML(""), display_id=True)
    try:
        yield lambda: shown.update(bar.make_tasks_table(bar.tasks))
    finally:
        shown.update(HTML(""))


def remark(text: str) -> None:
    """Print a line that stays, above the progress bar."""
    print(text, file=sys.stderr, flush=True)
