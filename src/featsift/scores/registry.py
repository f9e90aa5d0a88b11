"""The registry of scores. It drives validation, `featsift methods`, the docs and the tests."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from featsift.errors import InputError, unknown

Function = TypeVar("Function", bound=Callable[..., Any])

EVERY_KIND = ("any",)
"""The ``kinds`` of a score that sees the target only through what every Task has."""
SORTED: dict[str, Any] = {"family": "filter", "scope": "ranks", "cost": "n log n"}
"""What a filter declares that sorts each column once."""
MODELLED: dict[str, Any] = {"scope": "table", "kinds": EVERY_KIND, "weights": True, "seeded": True}
"""What a score declares that fits models to the table by the Task's loss."""


@dataclass
class Statistic:
    """What a score's function returns, one entry for each column that it was given.

    ``strength`` defaults to the values' size for a signed method, and else to the values.
    ``notes`` and ``details`` are keyed by position. A function that reads the columns without
    sorting them also says how many rows each has, and which are constant.
    """

    values: np.ndarray
    log_pvalues: np.ndarray | None = None
    strength: np.ndarray | None = None
    errors: np.ndarray | None = None
    notes: dict[int, str] = field(default_factory=dict)
    counts: np.ndarray | None = None
    constant: np.ndarray | None = None
    details: dict[int, dict[str, Any]] = field(default_factory=dict)


def joined(parts: Sequence[Any]) -> dict[str, Any]:
    """The fields of records for consecutive blocks, end to end."""
    if len(parts) == 1:
        return dict(vars(parts[0]))
    fields: dict[str, Any] = {}
    starts = np.cumsum([0, *(len(next(iter(vars(part).values()))) for part in parts)]).tolist()
    for name, value in vars(parts[0]).items():
        pieces = [getattr(part, name) for part in parts]
        if isinstance(value, np.ndarray):
            fields[name] = np.concatenate(pieces)
        elif isinstance(value, dict):
            placed = zip(starts, pieces, strict=False)
            fields[name] = {start + j: piece[j] for start, piece in placed for j in piece}
    return fields


@dataclass(frozen=True)
class Method:
    """A score, and what it can take.

    ``scope`` says what the function's first argument is: a Dataset for "moments" and a Block for
    "ranks", where each column's score depends on no other, and for "table" a Dataset of the
    columns that can be scored. Options are the function's keyword-only arguments.

    ``kinds`` are the kinds of target that it takes, and empty if it needs none. ``ordered`` says
    that classes must be two, or numbers. ``adjust`` says that it allows for `Dataset.adjust`, and
    ``dependent_rows`` that its p-values allow for weights, groups, time and copied rows. Otherwise
    ``check`` is the `validity.Check` that makes them do so.
    ``categories`` says whether it takes categories of three levels or more, ``sparse`` that it
    costs in proportion to the stored values, ``seeded`` that it draws random numbers,
    ``distinct_rows`` that it must see copied rows only once, and ``bins`` that it uses the bins.
    ``learns_blanks`` says that it learns from missing values without the bins, ``inflated``
    that a column with no link scores well above 0, and ``relative`` that it only ranks the columns
    against each other.
    """

    name: str
    function: Callable[..., Statistic]
    family: Literal["filter", "embedded", "wrapper"]
    scope: Literal["moments", "ranks", "table"]
    cost: str
    reference: str
    kinds: tuple[str, ...] = ("classification", "regression")
    ordered: bool = False
    adjust: bool = False
    dependent_rows: bool = False
    check: Callable[[Any, np.ndarray], np.ndarray] | None = None
    categories: bool = True
    weights: bool = False
    signed: bool = False
    sparse: bool = False
    seeded: bool = False
    distinct_rows: bool = False
    bins: bool = False
    learns_blanks: bool = False
    inflated: bool = False
    relative: bool = False
    fewest_rows: int = 3

    def takes(self, kind: str) -> bool:
        return self.kinds == EVERY_KIND or kind in self.kinds

    @property
    def blanks(self) -> bool:
        """Whether it learns from a value's being missing, as trees do."""
        return self.learns_blanks or self.bins

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return inspect.cleandoc(self.function.__doc__ or "").partition("\n")[0].replace("``", "`")

    @property
    def options(self) -> dict[str, Any]:
        """Each option's default."""
        return dict(self.function.__kwdefaults__ or {})

    def check_options(self, options: dict[str, Any]) -> None:
        for option in options:
            if not self.options:
                raise InputError(f"{self.name} takes no options, but was given {option!r}")
            if option not in self.options:
                raise unknown(f"{self.name}'s option", option, list(self.options))


METHODS: dict[str, Method] = {}


def method(**record: Any) -> Callable[[Function], Function]:
    """Register a function as the score of its own name. The keywords are `Method`'s fields."""

    def register(function: Function) -> Function:
        METHODS[function.__name__] = Method(function.__name__, function, **record)
        return function

    return register
