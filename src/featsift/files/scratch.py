"""Temporary files."""

import os
import secrets
import shutil
import sys
import tempfile
import weakref
from pathlib import Path

from featsift.atomic import PathLike


class Scratch:
    """A temporary folder, made on first use. It goes on `close`, with this object, or at exit."""

    def __init__(self, parent: str | None = None) -> None:
        self.folder = Path(parent or tempfile.gettempdir(), f"featsift-{secrets.token_hex(8)}")
        self.close = weakref.finalize(self, _remove, self.folder, os.getpid())

    def file(self, name: str = "") -> Path:
        """The path for a new temporary file."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return self.folder / (name or secrets.token_hex(4))

    def rereadable(self, path: PathLike) -> PathLike:
        """A file or folder itself, or a copy of what comes through a pipe."""
        file, piped = Path(os.path.expanduser(path)), os.fspath(path) == "-"
        if not piped and (file.is_file() or file.is_dir()):
            return path
        stream = sys.stdin.buffer if piped else file.open("rb")
        with stream, (copy := self.file("piped input")).open("wb") as out:
            shutil.copyfileobj(stream, out)
        return copy


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked worker leaves it to its parent.
        shutil.rmtree(folder, ignore_errors=True)
