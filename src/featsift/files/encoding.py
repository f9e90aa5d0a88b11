"""From bytes to UTF-8 text."""

import codecs
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from featsift.errors import InputError
from featsift.files import limits
from featsift.files.source import BLOCK, Scratch

_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "gb18030": "GB18030",
    "big5": "Big5",
    "cp932": "cp932",
    "cp1252": "cp1252",
    "cp1251": "cp1251",
}
_SAMPLE_BYTES = 1 << 24


def as_utf8(path: Path, encoding: str | None, scratch: Scratch, notes: list[str]) -> Path:
    """The file itself if it is UTF-8, or else a copy that is."""
    encoding = encoding or _detect(path)
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return path
    name = _ENCODINGS.get(encoding, encoding)
    notes.append(f"{name} text")
    copy = scratch.file(path.suffix)
    try:
        with path.open(encoding=encoding, newline="") as text, copy.open("wb") as out:
            while block := text.read(BLOCK):
                out.write(block.encode())
    except UnicodeError:
        raise InputError(
            f"the file is not {name} text; name its encoding with --encoding"
        ) from None
    return copy


def lines_of(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, with their endings."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number in itertools.count(1):
            if not (line := file.readline(limits.LINE_CHARACTERS + 1)):
                return
            limits.check(len(line), limits.LINE_CHARACTERS, f"line {number}", "characters")
            if "\0" in line:
                raise InputError(
                    f"line {number} holds a NUL byte, so the file is not a table of a known "
                    "format; if it is UTF-16 text, pass --encoding utf-16-le"
                )
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise InputError(f"line {number} is not UTF-8; name the encoding with --encoding")
            yield line


def _detect(path: Path) -> str:
    with path.open("rb") as file:
        sample = _telling_part(file.read(_SAMPLE_BYTES))
    # Every encoding that decodes the sample is rated, however odd the text that it gives.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=99)
    oddness = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    if not oddness:
        raise InputError(
            "the file is neither a table of a known format nor text in a usual encoding; "
            "if it is text, name its encoding with --encoding"
        )
    # Text is hardly ever valid UTF-8 by chance. A tie goes to the commoner encoding.
    return "utf_8" if "utf_8" in oddness else min(_ENCODINGS, key=lambda e: oddness.get(e, 99))


def _telling_part(start: bytes) -> bytes:
    """The cells that are not ASCII. Among thousands of numbers they would count for nothing."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return start[:2]
    if start.isascii():
        return b""
    lines = start.splitlines()[: -1 if len(start) == _SAMPLE_BYTES else None]
    telling = b"\n".join([line for line in lines if not line.isascii()][:2000])
    cells = dict.fromkeys(re.split(rb'[,;\t\n"]', telling))
    text = b"".join(cell + b" " for cell in cells if not cell.isascii())
    return text * 20 if len(text) < 200 else text  # A short sample is hardly rated at all.
