"""Users' text on any terminal, as text."""

import codecs
import re
import sys
import unicodedata
from typing import Any

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that none can steer the terminal."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    """Print a line on standard error."""
    print(printable(text), file=sys.stderr)


def suit_console() -> None:
    """Let any text print, whatever the console's encoding."""
    codecs.register_error("featsift", _respell)
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="featsift")


def _respell(error: Any) -> tuple[str, int]:
    """A letter that the console lacks, in its plain form if it has one (R² as R2), or its code."""
    plain = unicodedata.normalize("NFKC", error.object[error.start]).replace("–", "-")
    return plain.encode("ascii", "backslashreplace").decode(), error.start + 1
