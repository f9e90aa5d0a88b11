"""Measurements and dates that a table in memory holds as text."""

import datetime
import re

import numpy as np

from featsift.data.columns import Column, seconds_of
from featsift.data.kinds import Kind
from featsift.errors import InputError

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
CODE = re.compile(r"0\d|\d{16,}$")
ROWS_TRIED, MOST_NUMBERED_LEVELS = 200, 20


def parse_text(column: Column, name: str) -> Column:
    """A text column's values if they are plainly measurements or ISO dates, or else itself."""
    if not (column.is_text and column.labels):
        return column
    codes = column.values if column.missing is None else np.where(column.missing, -1, column.values)
    parsed = iso_dates(column.labels) or _measurements(column.labels, codes, name)
    return column if parsed is None else parsed.spread(codes)


def iso_dates(labels: list[str]) -> Column | None:
    """The moments that these words spell, if all of them do. An empty one is missing."""
    if not ISO_DATE.match(labels[0] or labels[-1]):
        return None
    try:
        moments = [label and datetime.datetime.fromisoformat(label) for label in labels]
    except ValueError:
        return None
    return Column(Kind.DATE, np.array([seconds_of(each) if each else np.nan for each in moments]))


def numbers_of(words: list[str], name: str) -> np.ndarray:
    """The numbers that the words of a column spell, where it is known to hold numbers."""
    try:
        return np.array([word.strip() or "nan" for word in words], float)
    except ValueError as error:
        raise InputError(f"column {name!r} now holds text: {error}") from error


def _measurements(labels: list[str], codes: np.ndarray, name: str) -> Column | None:
    filled = codes[codes >= 0]
    start = [labels[code] for code in filled[:ROWS_TRIED].tolist() if labels[code].strip()]
    if start and sum(_number(label) is not None for label in start) <= 0.5 * len(start):
        return None
    words = [label.strip() for label in labels]
    parsed = [_number(word) if word else np.nan for word in words]
    values = np.array(parsed, float)
    stray = np.array([number is None for number in parsed])
    written = np.count_nonzero(np.array(list(map(bool, words)))[filled])
    if (
        np.count_nonzero(stray[filled]) > 0.1 * written
        or len(np.unique(values)) <= MOST_NUMBERED_LEVELS
        or any(map(CODE.match, words))
    ):
        return None
    if stray.any():
        row = np.flatnonzero(stray[codes] & (codes >= 0))[0]
        raise InputError(
            f"column {name!r}, row {row + 1}: {words[codes[row]]!r} is not a number, "
            "though most of the column is; make it a missing value, or name the column in "
            "categorical (--categorical)"
        )
    return Column(Kind.NUMBER, values)


def _number(word: str) -> float | None:
    try:
        return None if "_" in word else float(word)
    except ValueError:
        return None
