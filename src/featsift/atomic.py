"""Files that are written whole or not at all."""

import atexit
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from featsift.errors import InputError

PathLike = str | os.PathLike[str]


def refuse_overwrite(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if ``path`` is one of the inputs, under whatever name or link."""
    for source in inputs:
        if os.path.exists(path) and os.path.exists(source) and os.path.samefile(path, source):
            raise InputError(f"{os.fspath(path)!r} is an input of this run; choose another --out")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces ``path`` if the block succeeds."""
    final = Path(path).resolve()
    scratch = final.with_name(f".{secrets.token_hex(4)}.{final.name}")

    @atexit.register  # Ctrl-C ends the process without unwinding a worker thread.
    def discard() -> None:
        with suppress(OSError):
            scratch.unlink()

    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)!r}: {error.strerror or error}") from error
    finally:
        discard()
        atexit.unregister(discard)
