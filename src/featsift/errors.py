"""The one exception that users are meant to see."""

import difflib
import numbers
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Bad input. The message names the column, row or option, and what to do about it."""


class CellError(InputError):
    """A cell spoils one column of a file. The other columns can still be read."""

    def __init__(self, column: str, fault: str, advice: str = "") -> None:
        super().__init__(column, fault, advice)
        self.column, self.fault, self.advice = column, fault, advice

    def __str__(self) -> str:
        return self.fault + self.advice


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(what: str, name: object, choices: Sequence[str]) -> InputError:
    """The error for a name that is not among the choices, with the nearest spelling."""
    folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    hint = f"did you mean {folded[near[0]]!r}?" if near else f"choose from {listed(choices, 30)}"
    return InputError(f"{what} {str(name)!r} not found; {hint}")


def require_count(option: str, value: object, least: int) -> None:
    """Raise unless an option is a whole number, ``least`` or more."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number from {least}, not {value!r}")


def require_between(option: str, value: object, low: float, high: float) -> None:
    """Raise unless an option is a number in a range, ends included."""
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(f"{option} must be a number from {low:g} to {high:g}, not {value!r}")
