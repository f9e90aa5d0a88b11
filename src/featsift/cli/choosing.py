"""The commands that weigh a table's columns against a target."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from featsift.cli import mappings, options, outputs
from featsift.cli.options import Data, Flag, Names, split


def select(
    data: Data,
    /,
    *,
    out: Path | None = None,
    json: Flag = False,
    method: str = "auto",
    k: Annotated[int | None, Parameter(name=["--k", "-k"])] = None,
    tolerance: float | None = None,
    fdr: float | None = None,
    families: str | None = None,
    costs: str | None = None,
    budget: float | None = None,
    test: str | None = None,
    outcome: options.Outcome = options.OUTCOME,
    candidates: options.Candidates = options.CANDIDATES,
    roles: options.Roles = options.ROLES,
    scoring: options.Scoring = options.SCORING,
    reading: options.Reading = options.READING,
    running: options.Running = options.RUNNING,
) -> None:
    """Choose the columns that matter, with a held-out score.

    Parameters
    ----------
    data
        CSV, Excel, Parquet, Arrow, JSON Lines, ARFF, libsvm, SPSS, Stata or SAS.
        Give - for standard input.
    out
        A folder for selection.json, columns.csv and report.html.
    json
        Print selection.json's content, and nothing else.
    method
        A score, consensus, boruta, rfe, rfecv, forward, backward, stability, mrmr, jmi or cmim.
    k
        How many columns to keep. By default the fewest that score about as well as any list.
    tolerance
        The score that a shorter list may give up. By default 1% of the gain over no columns.
    fdr
        Keep the columns that a score's test finds at this false discovery rate.
    families
        Columns that are kept or dropped whole.
        A table headed family,column, or JSON such as {"race": "race_*"}, in a file or typed out.
    costs
        What each family or column costs: a table headed name,cost, or a JSON object.
    budget
        The most that the list may cost.
    test
        A second table with the target, which is scored once, after the choice.
    """
    from featsift.workflow.select import select

    outputs.check(out, outputs.SELECTION_FILES, data, reading.join, families, costs, test)
    given: dict[str, Any] = {"k": k, "tolerance": tolerance, "fdr": fdr, "budget": budget}
    given |= {"families": mappings.families(families), "costs": mappings.costs(costs), "test": test}
    groups = outcome, candidates, roles, scoring
    result = _call(select, data, reading, running, *groups, method=method, **given)
    outputs.deliver(result, json, out, outputs.SELECTION_FILES)


def rank(
    data: Data,
    /,
    *,
    methods: Names | None = None,
    method_weights: Names | None = None,
    out: Path | None = None,
    json: Flag = False,
    outcome: options.Outcome = options.OUTCOME,
    candidates: options.Candidates = options.CANDIDATES,
    roles: options.Roles = options.ROLES,
    reading: options.Reading = options.READING,
    running: options.Running = options.RUNNING,
) -> None:
    """Rank the columns by several methods, side by side.

    Parameters
    ----------
    data
        The table, as for select.
    methods
        Scores, as a,b. By default linear, monotone, nonlinear and model-based ones.
    method_weights
        How much each method counts, as 2,1.
    out
        A folder for ranking.csv and report.html.
    json
        Print the ranking as JSON, and nothing else.
    """
    from featsift.workflow.rank import rank

    outputs.check(out, outputs.RANKING_FILES, data, reading.join)
    given = {
        "methods": methods and split(methods),
        "weights": method_weights and split(method_weights),
    }
    result = _call(rank, data, reading, running, outcome, candidates, roles, **given)
    outputs.deliver(result, json, out, outputs.RANKING_FILES)


def compare(
    data: Data,
    /,
    *,
    named: Annotated[Names | None, Parameter(name="--list")] = None,
    lists: str | None = None,
    out: Path | None = None,
    json: Flag = False,
    outcome: options.Outcome = options.OUTCOME,
    roles: options.Roles = options.ROLES,
    scoring: options.Scoring = options.SCORING,
    reading: options.Reading = options.READING,
    running: options.Running = options.RUNNING,
) -> None:
    """Score lists of columns on the same folds, each against the first.

    Parameters
    ----------
    data
        The table, as for select.
    named
        A list, as NAME=a,b or NAME=selection.json. Give the flag once for each.
    lists
        All the lists at once: a table headed list,column, or a JSON object, in a file or typed out.
    out
        A folder for comparison.csv and report.html.
    json
        Print the comparison as JSON, and nothing else.
    """
    from featsift.workflow.compare import compare

    outputs.check(out, outputs.COMPARISON_FILES, data, reading.join, lists)
    given = mappings.lists(lists, named or [])
    result = _call(compare, data, reading, running, outcome, roles, scoring, lists=given)
    outputs.deliver(result, json, out, outputs.COMPARISON_FILES)


def _call(
    function: Callable[..., Any],
    data: str,
    reading: options.Reading,
    running: options.Running,
    *groups: Any,
    **given: Any,
) -> Any:
    """The library's call with the keywords that were given, on the cluster if there is one."""
    from featsift.data.cluster import connected

    for group in (running, *groups):
        given |= group.keywords()
    y = given.pop("y")
    keywords = {name: value for name, value in given.items() if value is not None}
    with connected(running.scheduler):
        return function(data, y, reading=reading.options(), **keywords)
