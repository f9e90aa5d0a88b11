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
    groups, even = defaultdict(list), {level: _evened(level) for level in counts}
    for level in sorted(counts, key=lambda level: (-counts[level], not level.istitle(), level)):
        groups[even[level].casefold()].append(level)
    usual = {level: first for first, *others in groups.values() for level in others}
    spaced = {level: first for level, first in usual.items() if even[level] == even[first]}
    # One pair such as aB and Ab shows that case has a meaning in this column.
    recased = usual.items() - spaced.items()
    slips = (_is_retyped(even[a], even[b], counts[a] * 10 <= counts[b]) for a, b in recased)
    return usual if all(slips) else spaced


def _evened(level: str) -> str:
    """The level with single spaces, composed accents, no full-width letters and no full stop."""
    narrow = re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), level)
    return " ".join(unicodedata.normalize("NFC", narrow).split()).removesuffix(".")


def _is_retyped(level: str, usual: str, rare: bool) -> bool:
    """Whether a level is an ordinary casing of a word, or a rare slip in a short label."""
    if not _WORD.search(level) and level.lower() not in TRUTH:
        # The genotypes AA, Aa and aa are three levels however rare one of them is.
        return rare and level.swapcase() == usual
    return rare or level in (usual.lower(), usual.upper(), usual.title(), usual.capitalize())
