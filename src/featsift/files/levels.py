"""Levels of a text column that differ only in how they were typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from featsift.files.spellings import TRUTH

_MOST_LEVELS = 1000
_WORD = re.compile(r"\b[^\W\d_]{3,}\b")


def respellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each level that was typed in another way to its commonest spelling."""
    if len(counts) > _MOST_LEVELS or (len(counts) > 20 and max(counts.values()) == 1):
        return {}  # identifiers or free text
    groups = defaultdict(list)
    for level in sorted(counts, key=lambda level: (-counts[level], not level.istitle(), level)):
        groups[_evened(level).casefold()].append(level)
    pairs = [(level, usual) for usual, *others in groups.values() for level in others]
    # One pair such as aB and Ab shows that case has a meaning in this column.
    case_is_typing = all(_is_retyped(level, usual, counts) for level, usual in pairs)
    return {
        level: usual for level, usual in pairs if case_is_typing or _evened(level) == _evened(usual)
    }


def _evened(level: str) -> str:
    """The level with single spaces, composed accents, no full-width letters and no full stop."""
    narrow = re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), level)
    return " ".join(unicodedata.normalize("NFC", narrow).split()).removesuffix(".")


def _is_retyped(level: str, usual: str, counts: Mapping[str, int]) -> bool:
    """Whether a level is an ordinary casing of a word, or a rare slip in a short label."""
    rare = counts[level] * 10 <= counts[usual]
    level, usual = _evened(level), _evened(usual)
    if level == usual:
        return True
    if not _WORD.search(level) and level.lower() not in TRUTH:
        # The genotypes AA, Aa and aa are three levels however rare one of them is.
        return rare and level.swapcase() == usual
    return rare or level in (usual.lower(), usual.upper(), usual.title(), usual.capitalize())
