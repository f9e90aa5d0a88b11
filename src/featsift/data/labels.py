"""How an option names columns: by label, or else by position in the caller's table."""

import datetime
import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from featsift.errors import InputError, unknown

DEEPEST_LABEL = 20


def text_of_label(label: object) -> str:
    """The name that a column's label gives it. NumPy's numbers in a tuple read as plain ones."""
    if isinstance(label, tuple):
        return str(tuple(part.item() if isinstance(part, np.generic) else part for part in label))
    return str(label)


def is_label(value: object, names: Collection[str] = ()) -> bool:
    """Whether an argument stands for one column, as opposed to several or to values."""
    if isinstance(value, tuple):
        return len(value) <= DEEPEST_LABEL and text_of_label(value) in names
    return isinstance(value, str | numbers.Real | datetime.date) and not isinstance(value, bool)


def names_columns(value: Any, names: Sequence[str], n_rows: int) -> bool:
    """Whether an argument names one column or several, as opposed to holding a value a row."""
    if is_label(value, names):
        return True
    if not isinstance(value, list | tuple) or not 0 < len(value) <= len(names):
        return False
    columns, words = set(names), all(isinstance(each, str) for each in value)
    known = [is_label(each, names) and text_of_label(each) in columns for each in value]
    if len(value) == n_rows:  # these may well be classes
        return words and all(known) and len(set(value)) == len(value)
    return all(known) or (words and any(known))


def name_list(labels: Any, names: Collection[str] = ()) -> list[Any]:
    """None, one label or several, as a list."""
    if labels is None:
        return []
    if isinstance(labels, Iterator):  # several steps read it, and the first would use it up
        raise InputError(
            f"name columns in a list, not a {type(labels).__name__}; wrap it in list()"
        )
    return (
        list(labels) if isinstance(labels, Iterable) and not is_label(labels, names) else [labels]
    )


def locate(known: Mapping[str, int], labels: Any, what: str) -> list[int]:
    """The positions of one column or several, each once. ``known`` gives those of all names."""
    found = []
    for label in name_list(labels, known):
        if (name := text_of_label(label)) in known:
            found.append(known[name])
        elif isinstance(label, bool | np.bool_):
            raise InputError(f"{what} {label} is no name or position; a mask cannot name columns")
        elif isinstance(label, numbers.Integral) and 0 <= int(label) < len(known):
            found.append(int(label))
        else:
            raise unknown(what, label, list(known))
    return list(dict.fromkeys(found))
