"""The one exception that users are meant to see."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Bad input. The message names the column, row or option, and what to do about it."""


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
