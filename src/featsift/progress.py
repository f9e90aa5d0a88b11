"""A one-line progress display on standard error, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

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
        self._lock = threading.Lock()
        self._next_draw = time.monotonic() + QUIET_SECONDS
        self._width = 0
        self.label = ""
        self.done = 0
        self.total: int | None = None

    @contextmanager
    def stage(self, label: str, total: int | None) -> Iterator[None]:
        self.label, self.done, self.total = label, 0, total
        try:
            self.advance(0)
            yield
        finally:
            self.label = ""
            self._draw("")

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self.done += steps
            if self.label and time.monotonic() >= self._next_draw:
                self._next_draw = time.monotonic() + REDRAW_SECONDS
                self._draw(f"{self.label} {self.done}" + (f"/{self.total}" if self.total else ""))

    def _draw(self, text: str) -> None:
        if text or self._width:
            print(f"\r{text:<{self._width}}\r{text}", end="", file=sys.stderr, flush=True)
        self._width = len(text)


def remark(text: str) -> None:
    """Print a line that stays, above the progress display."""
    print(f"\r{text}" if sys.stderr.isatty() else text, file=sys.stderr, flush=True)
