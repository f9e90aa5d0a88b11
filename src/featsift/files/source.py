"""From what the user named to a plain file on disk of a known format."""

import gzip
import os
import re
import secrets
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import fastexcel
import polars as pl

from featsift.atomic import PathLike
from featsift.errors import InputError
from featsift.files import limits

BLOCK = 1 << 22
_SIGNATURES = {
    b"PAR1": "parquet",
    b"ARROW1": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"\x1f\x8b": "gzip",
}
_LIBRARY_ERRORS = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
)


class Scratch:
    """A temporary folder, removed after a ``with`` block, with this object, or at exit."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.gettempdir(), f"featsift-{secrets.token_hex(8)}")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def file(self, suffix: str = "") -> Path:
        """The path for a new file in the folder."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._folder / f"{secrets.token_hex(4)}{suffix}"

    def clear(self, keep: Path | None = None) -> None:
        """Remove the folder, or all that it holds beside ``keep``."""
        if keep is None:
            shutil.rmtree(self._folder, ignore_errors=True)
        for path in set(self._folder.glob("*")) - {keep}:
            path.unlink()

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()


@contextmanager
def explained(action: str, path: PathLike) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"cannot {action} a {type(path).__name__}; give the path of a file")
    try:
        yield
    except _LIBRARY_ERRORS as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot {action} {os.fspath(path)!r}: {reason}") from error


def locate(path: PathLike, scratch: Scratch) -> Path:
    """The file or folder itself, or a copy of it that is unpacked and can be read twice."""
    file = Path(os.path.expanduser(path))
    if os.fspath(path) == "-" or not (file.is_file() or file.is_dir()):
        copy = scratch.file()
        with (
            nullcontext(sys.stdin.buffer) if os.fspath(path) == "-" else file.open("rb") as stream,
            copy.open("wb") as out,
        ):
            shutil.copyfileobj(stream, out, BLOCK)
        file = copy
    return _gunzip(file, scratch) if format_of(file) == "gzip" else file


def format_of(path: Path) -> str:
    """The format by the first bytes, since suffixes mislead: many an .xls file is text."""
    if path.is_dir():
        return "parquet"
    with path.open("rb") as file:
        start = file.read(8)
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), "text")


def parquet_files(path: Path) -> list[str]:
    """A Parquet file, or those of a folder in the order of their part numbers."""
    if path.is_file():
        return [str(path)]
    files = [
        str(file)
        for file in path.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq")
        and file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{str(path)!r} is a folder with no Parquet files; name a file")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(12), file))


def is_partitioned(path: Path) -> bool:
    """Whether a Parquet folder keeps columns in the names of its folders, as in year=2026/."""
    return path.is_dir() and any(part.is_dir() for part in path.glob("*=*"))


def _gunzip(path: Path, scratch: Scratch) -> Path:
    most = max(limits.GZIP_BYTES, limits.GZIP_RATIO * path.stat().st_size)
    copy = scratch.file(Path(path.stem).suffix)
    with gzip.open(path) as packed, copy.open("wb") as out:
        while block := packed.read(BLOCK):
            out.write(block)
            limits.check(out.tell(), most, "the gzip file", "bytes unpacked", "unpack it first")
    return copy
