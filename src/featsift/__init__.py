"""Feature selection: which columns matter, how sure that is, and what dropping the rest costs."""

import importlib
from typing import TYPE_CHECKING, Any

from featsift._version import __version__
from featsift.errors import InputError

if TYPE_CHECKING:
    from featsift import plot
    from featsift.files import read_table
    from featsift.records import Estimate, Finding
    from featsift.results import Comparison, Ranking, Scores, Selection
    from featsift.selectors.boruta import Boruta
    from featsift.selectors.elimination import RFE, RFECV
    from featsift.selectors.filters import ConsensusSelector, ScoreSelector
    from featsift.selectors.redundancy import MRMR, RedundancyFilter
    from featsift.selectors.stability import StabilitySelector
    from featsift.selectors.subsets import ExhaustiveSelector, SequentialFeatureSelector
    from featsift.workflow.auto_selector import AutoSelector
    from featsift.workflow.compare import compare
    from featsift.workflow.drift import drift
    from featsift.workflow.importance import permutation_importance
    from featsift.workflow.rank import rank
    from featsift.workflow.score import score, score_func
    from featsift.workflow.select import select

# Each name is imported when it is first used, which keeps `import featsift` instant.
_HOMES = {
    "files": ["read_table"],
    "records": ["Estimate", "Finding"],
    "results": ["Comparison", "Ranking", "Scores", "Selection"],
    "selectors.boruta": ["Boruta"],
    "selectors.elimination": ["RFE", "RFECV"],
    "selectors.filters": ["ConsensusSelector", "ScoreSelector"],
    "selectors.redundancy": ["MRMR", "RedundancyFilter"],
    "selectors.stability": ["StabilitySelector"],
    "selectors.subsets": ["ExhaustiveSelector", "SequentialFeatureSelector"],
    "workflow.auto_selector": ["AutoSelector"],
    "workflow.compare": ["compare"],
    "workflow.drift": ["drift"],
    "workflow.importance": ["permutation_importance"],
    "workflow.rank": ["rank"],
    "workflow.score": ["score", "score_func"],
    "workflow.select": ["select"],
}

__all__ = [
    "MRMR",
    "RFE",
    "RFECV",
    "AutoSelector",
    "Boruta",
    "Comparison",
    "ConsensusSelector",
    "Estimate",
    "ExhaustiveSelector",
    "Finding",
    "InputError",
    "Ranking",
    "RedundancyFilter",
    "ScoreSelector",
    "Scores",
    "Selection",
    "SequentialFeatureSelector",
    "StabilitySelector",
    "__version__",
    "compare",
    "drift",
    "permutation_importance",
    "plot",
    "rank",
    "read_table",
    "score",
    "score_func",
    "select",
]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("featsift.plot")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"featsift.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'featsift' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
