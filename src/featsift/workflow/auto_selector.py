"""`select` as a scikit-learn selector."""

from typing import Any

from featsift.data.dataset import Dataset
from featsift.search.choice import Choice
from featsift.selectors.base import Selector
from featsift.workflow.procedure import Request, carry_out
from featsift.workflow.record import describe_run, given_options
from featsift.workflow.select import select


class AutoSelector(Selector):
    """`select` for a Pipeline. It keeps nothing where there is no signal, unless ``k`` is given.

    Parameters
    ----------
    method, k, tolerance, keep, drop, model, scoring, cv, max_rows
        As in `select`.
    options : dict, optional
        The method's own options.
    task, categorical, random_state, n_jobs, progress, memory_limit
        As in `select`. Give ``groups``, ``time`` and ``sample_weight`` to `fit`.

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

    def __init__(
        self,
        method: Any = "auto",
        *,
        k: int | None = None,
        tolerance: float | None = None,
        keep: Any = None,
        drop: Any = None,
        model: Any = "lightgbm",
        scoring: Any = None,
        cv: Any = None,
        max_rows: int = 50_000,
        options: dict[str, Any] | None = None,
        task: str | None = None,
        categorical: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.tolerance = tolerance
        self.keep = keep
        self.drop = drop
        self.model = model
        self.scoring = scoring
        self.cv = cv
        self.max_rows = max_rows
        self.options = options
        self.task = task
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.memory_limit = memory_limit

    def _choose(self, data: Dataset) -> Choice:
        given = self.get_params(deep=False) | {"options": self.options or {}}
        roles = {"groups": data.groups, "time": data.time, "sample_weight": data.weights}
        run = describe_run(
            data, None, given_options(select, roles | dict(data.roles) | given), None
        )
        request = Request(**{name: given[name] for name in Request.__dataclass_fields__})
        self.selection_ = carry_out(data, request, run)
        return Choice(data.find(self.selection_.kept, "kept"), len(self.selection_.kept))
