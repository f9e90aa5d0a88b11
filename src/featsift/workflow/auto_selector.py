"""`select` as a scikit-learn selector."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.search.choice import Choice
from featsift.selectors.base import AdjustableSelector
from featsift.workflow.procedure import carry_out
from featsift.workflow.record import describe_run
from featsift.workflow.request import Request
from featsift.workflow.select import select


@dataclass(eq=False, repr=False)
class AutoSelector(AdjustableSelector):
    """`select` for a Pipeline. It keeps nothing where there is no signal, unless ``k`` is given.

    Parameters
    ----------
    method, k, tolerance, fdr, keep, drop, adjust, families, costs, budget, test, model, scoring, cv
        As in `select`.
    options : dict, optional
        The method's own options.
    groups, time : False, optional
        Do not infer them. Their values, like those of every keyword about rows, go to `fit`.
    max_rows, task, positive, categorical, random_state, n_jobs, progress, memory_limit
        As in `select`.

    Attributes
    ----------
    selection_ : Selection

    Examples
    --------
    >>> import numpy as np
    >>> from featsift import AutoSelector
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> AutoSelector().fit_transform(X, X[:, 2] > 0.5).shape
    (300, 1)
    """

    method: Any = "auto"
    _: KW_ONLY
    k: int | None = None
    tolerance: float | None = None
    fdr: float | None = None
    keep: Any = None
    drop: Any = None
    families: Any = None
    costs: Any = None
    budget: float | None = None
    test: Any = None
    model: Any = "boosting"
    scoring: Any = None
    cv: Any = None
    max_rows: int = 50_000
    options: dict[str, Any] | None = None
    groups: bool | None = None
    time: bool | None = None
    memory_limit: int | str | None = None

    def _choose(self, data: Dataset) -> Choice:
        given = self.get_params(deep=False) | {"options": self.options or {}}
        refused = {role for role in ("groups", "time") if given.pop(role) is False}
        if any(getattr(self, role) is not None for role in {"groups", "time"} - refused):
            raise InputError("AutoSelector takes groups and time as False; give values to fit")
        data = replace(data, refused=data.refused | refused)
        roles: dict[str, Any] = {"repeats" if data.repeated else "sample_weight": data.weights}
        roles |= {"groups": data.groups, "time": data.time} | dict.fromkeys(data.refused, False)
        run = describe_run(data, select, roles | dict(data.roles) | given)
        self.selection_ = carry_out(data, Request.of(given), run)
        return Choice(data.find(self.selection_.kept, "kept"), len(self.selection_.kept))
