"""From bytes to UTF-8 text."""

import codecs
import itertools
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import chardetng_py

from featsift.errors import InputError
from featsift.files import limits
from featsift.files.job import Job
from featsift.files.unpacking import start_of

_ON_WINDOWS = {"Big5": "cp950", "Shift_JIS": "cp932", "EUC-KR": "cp949", "windows-874": "cp874"}
# What Turkish, Mac, DOS, UTF-8 and Chinese text turn into when they are read as Windows-1252.
_NOT_WESTERN = r"[þðý‚Ž]|[a-z][‰„”][a-zà-ÿ]|Ã[¡-¿]|(?<![A-Za-zÀ-ÿ])[·À-ÿ][¡-ÿ]+(?![A-Za-zÀ-ÿ])"
_ADVICE = "if it is text, name its --encoding, such as gb18030, cp1252 or utf-16-le"


def as_utf8(path: Path, job: Job) -> Path:
    """The file itself if it is UTF-8, or else a copy that is."""
    encoding = job.options.encoding or _guess(start_of(path, 1 << 24))
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return path
    job.note(f"{encoding} text")
    try:
        with (
            path.open(encoding=encoding, newline="") as text,
            (copy := job.file()).open("wb") as out,
        ):
            shutil.copyfileobj(text, codecs.getwriter("utf-8")(out))
    except UnicodeError:
        raise InputError(f"the file is not {encoding} text; {_ADVICE}") from None
    return copy


def lines_of(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, with their endings."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number in itertools.count(1):
            if not (line := file.readline(limits.LINE_CHARACTERS + 1)):
                return
            limits.check(len(line), limits.LINE_CHARACTERS, f"line {number}", "characters")
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                raise InputError(f"line {number} holds a NUL byte or is not UTF-8; {_ADVICE}")
            yield line


def _guess(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    try:
        codecs.utf_8_decode(start)
        return "UTF-8"
    except UnicodeDecodeError as error:
        start = start[: error.start] + b"".join(start[error.start :].splitlines(True)[:2000])
    # A letter or two show no language, nor do signs, and the commonest origin is then Western.
    high = set(start) - set(range(128)) - set("£€°µ½²".encode("cp1252"))
    guess = chardetng_py.detect(start, tld=b"uk" if len(high) <= 2 else None)
    guess = _ON_WINDOWS.get(guess, guess) if high else "windows-1252"
    text = start.decode(guess, "ignore")
    thin = guess != "gb18030" and sum(not sign.isascii() for sign in set(text)) < 4
    if re.search(_NOT_WESTERN, text) if guess == "windows-1252" else thin:
        raise InputError(f"the file may be {guess}, but that is in doubt; {_ADVICE}")
    return guess
