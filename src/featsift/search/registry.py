"""The registry of the searches that `select` takes as its ``method``."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from featsift.search.choice import Choice

Function = TypeVar("Function", bound=Callable[..., Choice])


@dataclass(frozen=True)
class Search:
    """``function(ground, goal, **options)`` returns a Choice of units, by their numbers."""

    function: Callable[..., Choice]
    options: tuple[str, ...] = ()
    fixed: dict[str, Any] = field(default_factory=dict)


SEARCHES: dict[str, Search] = {}


def search(name: str, options: Iterable[str] = (), **fixed: Any) -> Callable[[Function], Function]:
    """Register a function under a name, with the options that it takes and any that are set."""

    def register(function: Function) -> Function:
        SEARCHES[name] = Search(function, tuple(options), fixed)
        return function

    return register
