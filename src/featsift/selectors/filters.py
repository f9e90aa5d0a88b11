"""Selectors that cut a list of scores."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from featsift.data.dataset import Dataset
from featsift.errors import InputError, require_count
from featsift.scores.consensus import consensus, grades
from featsift.scores.cutoffs import cut
from featsift.scores.engine import compute, measure, require_some
from featsift.scores.exchange import too_few_units
from featsift.search import catalogue  # noqa: F401
from featsift.search.choice import Choice
from featsift.selectors.base import AdjustableSelector, by_input_column

DEFAULT_K = 10


@dataclass(eq=False, repr=False)
class ScoreSelector(AdjustableSelector):
    """Keep the columns whose score passes a cut-off. An unscored column never does.

    Parameters
    ----------
    method : str, default "mutual_info"
        Any name that ``featsift methods`` lists.
    k : int or "all", optional
        Keep the strongest ``k``. With no cut-off given, 10.
    percentile : float, optional
        Keep this percentage of the columns, rounded up.
    threshold : float, optional
        Keep scores above it. A signed score counts by its size.
    fdr, fwer : float, optional
        Keep what passes Benjamini and Hochberg's test, or Bonferroni's, at this level.
    options : dict, optional
        The method's own options.
    adjust : str or list of str, optional
        Columns to hold fixed, for the methods that can. They are neither scored nor kept.
    task, positive, categorical, random_state, n_jobs, progress, memory_limit
        As in `select`.

    Attributes
    ----------
    scores_, pvalues_ : ndarray
        As in scikit-learn. ``pvalues_`` is None for a method without a test, or if a cut-off that
        needs none is used with too few groups for one.
    qvalues_ : ndarray or None
    notes_ : ndarray of str

    Examples
    --------
    >>> from featsift import ScoreSelector
    >>> X = [[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 1, 1], [0, 1, 0], [0, 1, 1]]
    >>> ScoreSelector("variance", threshold=0.16).fit(X).get_support().tolist()
    [False, True, True]
    """

    method: str = "mutual_info"
    _: KW_ONLY
    k: int | str | None = None
    percentile: float | None = None
    threshold: float | None = None
    fdr: float | None = None
    fwer: float | None = None
    options: dict[str, Any] | None = None
    memory_limit: int | str | None = None

    def _choose(self, data: Dataset) -> Choice:
        rules = {
            rule: getattr(self, rule) for rule in ("k", "percentile", "threshold", "fdr", "fwer")
        }
        given = {rule: level for rule, level in rules.items() if level is not None}
        if len(given) > 1:
            raise InputError(f"give one cut-off, not {' and '.join(given)}")
        rule, level = given.popitem() if given else ("k", DEFAULT_K)
        tested = rule in ("fdr", "fwer") or not too_few_units(data)
        scores = (compute if tested else measure)(data, self.method, **(self.options or {}))
        require_some(scores)
        self.scores_ = by_input_column(data, scores.values)
        self.notes_ = by_input_column(data, scores.notes, "")
        self.pvalues_ = None if scores.pvalues is None else by_input_column(data, scores.pvalues)
        self.qvalues_ = None if scores.qvalues is None else by_input_column(data, scores.qvalues)
        passing = cut(scores, rule, len(scores) if (rule, level) == ("k", "all") else level)
        return Choice(scores.order, len(passing), {len(passing): passing})

    def _needs_target(self) -> bool:
        return self.method != "variance"


@dataclass(eq=False, repr=False)
class ConsensusSelector(AdjustableSelector):
    """Keep the columns that several methods together rank highest, by the rank-sum ratio.

    Parameters
    ----------
    methods, weights
        As in `rank`.
    k : int, default 10
    adjust : str or list of str, optional
        Columns to hold fixed, for the methods that can. They are neither scored nor kept.
    task, positive, categorical, random_state, n_jobs, progress, memory_limit
        As in `select`.

    Attributes
    ----------
    rsr_ : ndarray
    grades_ : ndarray of str
    agreement_ : float
        The mean Spearman correlation between the methods.

    Examples
    --------
    >>> from featsift import ConsensusSelector
    >>> X, y = [[5, 1], [3, 2], [6, 4], [2, 3], [4, 5]], [1.5, 2.5, 3.5, 4.5, 5.5]
    >>> ConsensusSelector(["pearson", "kendall"], k=1).fit(X, y).rsr_.tolist()
    [0.5, 1.0]
    """

    methods: Sequence[str] | None = None
    _: KW_ONLY
    weights: Any = None
    k: int = DEFAULT_K
    memory_limit: int | str | None = None

    def _choose(self, data: Dataset) -> Choice:
        require_count("k", self.k, 0)
        found = consensus(data, self.methods, self.weights)
        self.rsr_, self.agreement_ = by_input_column(data, found.rsr), found.agreement
        self.grades_ = by_input_column(data, grades(found.rsr), "")
        return Choice(found.order, min(self.k, len(found.order)))
