"""From what the user named to a plain file on disk."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from featsift.atomic import PathLike
from featsift.errors import InputError, listed
from featsift.files import limits
from featsift.files.job import Job, explained

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
_NO_TABLE = r"(?i)(^|/)(\.|__MACOSX/|readme|licen[cs]e|index$)|(/|\.(md|pdf|docx?|html?|names))$"


def locate(path: PathLike, job: Job) -> Path:
    """The file or folder itself, or a copy of it that is unpacked and can be read twice."""
    file = Path(os.path.expanduser(job.rereadable(path))).absolute()
    with explained("unpack", path, *_FAULTS):
        return file if file.is_dir() else _unpacked(_unpacked(file, job), job)


def start_of(path: Path, size: int) -> bytes:
    """A file's first bytes."""
    with path.open("rb") as file:
        return file.read(size)


def _unpacked(path: Path, job: Job) -> Path:
    start = start_of(path, 4)
    most = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * path.stat().st_size)
    limit = most, "the packed file", "bytes unpacked", "unpack it first"
    if opener := next((_OPENERS[mark] for mark in _OPENERS if start.startswith(mark)), None):
        packed = opener(path)
    elif start == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                return path  # a workbook
            tables = [name for name in archive.namelist() if not re.search(_NO_TABLE, name)]
            if len(tables) != 1:
                raise InputError(
                    f"the zip holds {listed(tables) or 'no table'}; unpack it, and name one table"
                )
            limits.check(archive.getinfo(tables[0]).file_size, *limit)
            packed = archive.open(tables[0])
    else:
        return path
    with packed, (copy := job.file()).open("wb") as out:
        while out.write(packed.read(1 << 22)):
            limits.check(out.tell(), *limit)
    return copy
