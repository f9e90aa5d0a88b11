"""What the caller asks of `select`, checked before any model is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.units import Units
from featsift.errors import InputError, listed, require_between, require_count
from featsift.search.ground import Goal
from featsift.search.shortlist import room_for
from featsift.workflow.setting import Setting
from featsift.workflow.trials import ladder


@dataclass(frozen=True)
class Request:
    """The arguments of `select` that are not about reading the table."""

    method: Any
    k: int | None
    tolerance: float | None
    fdr: float | None
    keep: Any
    drop: Any
    families: Any
    costs: Any
    budget: float | None
    test: Any
    model: Any
    scoring: Any
    cv: Any
    max_rows: int
    options: dict[str, Any]

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Request":
        return cls(**{name: arguments[name] for name in cls.__dataclass_fields__})

    def __post_init__(self) -> None:
        if self.k is not None:
            require_count("k", self.k, 1)
        for name in ("tolerance", "budget"):
            if getattr(self, name) is not None:
                require_between(name, getattr(self, name), 0, np.inf)
        if self.budget is not None and self.costs is None:
            raise InputError("budget (--budget) needs costs (--costs)")
        if self.fdr is not None and (self.k is not None or self.tolerance is not None):
            raise InputError("fdr settles the size of the list, so leave k and tolerance out")

    @property
    def limit(self) -> str:
        """What may leave useful columns out, if anything but the default tolerance."""
        causes = {
            f"k={self.k} or the budget": self.k is not None and self.budget is not None,
            f"k={self.k}": self.k is not None,
            "the budget": self.budget is not None,
            "the tolerance": self.tolerance is not None,
            "the method": not isinstance(self.method, str) or self.method != "auto",
        }
        return next((cause for cause, applies in causes.items() if applies), "")

    @property
    def thrifty(self) -> bool:
        """Whether the list is to be made cheaper once it is found."""
        return self.costs is not None and self.method == "auto" and self.k is None

    @property
    def twins_alike(self) -> bool:
        """Whether either of two equal columns will do: not if they may differ in family or cost."""
        return self.families is None and self.costs is None

    def goal(self, setting: Setting) -> Goal:
        """The units to choose among, and the sizes to try. It refuses limits that no list meets."""
        usable, forced = setting.screened.usable, setting.screened.forced
        units = Units.of(setting.table, usable, forced, self.families, self.costs)
        if self.k is not None and self.k < len(units.forced):
            raise InputError(f"k is {self.k}, but keep names {len(units.forced)} columns")
        width = min(len(units), room_for(setting.data, units, self.k))
        goal = Goal(units, ladder(width, len(units.forced), self.k), self.k, self.budget)
        if not goal.affords(units.forced):
            raise InputError(
                f"keep names {listed(units.names[unit] for unit in units.forced)}, which cost "
                f"{units.cost(units.forced):g}, over the budget of {self.budget:g}"
            )
        if units.costs is not None and not goal.affords([units.costs.argmin()]):
            cheapest = units.costs.min()
            raise InputError(
                f"the budget of {self.budget:g} buys nothing: the cheapest costs {cheapest:g}"
            )
        return goal
