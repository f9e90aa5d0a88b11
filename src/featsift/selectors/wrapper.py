"""The parameters that every selector with a model inside takes."""

from dataclasses import dataclass
from typing import Any

from featsift.selectors.base import Selector


@dataclass(eq=False, repr=False, kw_only=True)
class Wrapper(Selector):
    """A search's own options come from its class in `featsift.search`."""

    task: str | None = None
    positive: Any = None
    adjust: Any = None
    categorical: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    progress: bool | None = None
