"""How people spell a missing value, true and false."""

from collections.abc import Collection

import polars as pl

# Missing in any column. Case counts, since Na is sodium and Nan is a name.
MISSING = (
    *("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "?", r"\N"),
    *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"),
)
# Missing among numbers or dates, in any case, but a level among words.
DASHES = ("-", "--", "---", "–", "—", ".", "..", "...", "/")
PLACEHOLDERS = (
    *DASHES,
    *("none", "nil", "missing", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "(null)"),
    *("(blank)", "#nv", "无", "空", "缺失"),
)

_PAIRS = (
    *(("yes", "no"), ("true", "false"), ("是", "否"), ("да", "нет"), ("ja", "nein")),
    *(("wahr", "falsch"), ("oui", "non"), ("vrai", "faux"), ("sí", "no"), ("verdadero", "falso")),
)
TRUTH = {word: word == pair[0] for pair in _PAIRS for word in pair}
_SHORT = ({"y": True, "n": False}, {"t": True, "f": False})


def cleaned(text: pl.Expr, missing: Collection[str]) -> pl.Expr:
    """Cells without their padding, and null where they say that the value is missing."""
    text = text.str.strip_chars()
    return pl.when(~text.is_in([*MISSING, *missing])).then(text)


def is_placeholder(cell: pl.Expr) -> pl.Expr:
    """Whether a cell stands for a missing number or date."""
    return cell.str.to_lowercase().is_in(PLACEHOLDERS)


def truth_of(levels: Collection[str]) -> dict[str, bool]:
    """What each level means, gaps apart, or nothing unless all of them are true or false."""
    # Beside Yes and No, None is an answer.
    gaps = (*DASHES, "None") if "True" in levels or "False" in levels else DASHES
    words = {level: level.lower().removesuffix(".") for level in levels if level not in gaps}
    used = set(words.values())
    for short in _SHORT:
        truth = TRUTH | short | {"1": True, "0": False}
        # A lone F is more likely a sex or a grade.
        if used <= truth.keys() and (used & TRUTH.keys() or used >= short.keys()):
            return {level: truth[word] for level, word in words.items()}
    return {}
