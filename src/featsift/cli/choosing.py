"""The commands that weigh a table's columns against a target."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from featsift.cli import mappings, options
from featsift.cli.options import Data, Flag, Names, Repeated
from featsift.cli.outputs import Output
from featsift.data.cluster import connected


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

    output = Output(out, json, ("selection.json", "columns.csv", "report.html"))
    output.check(data, reading.join, families, costs, test)
    given = options.keywords(outcome, candidates, roles, scoring, running)
    given |= {"method": method, "k": k, "tolerance": tolerance, "fdr": fdr, "budget": budget}
    given |= {"families": mappings.families(families), "costs": mappings.costs(costs), "test": test}
    output.deliver(_call(select, data, reading, **given))


def rank(
    data: Data,
    /,
    *,
    methods: Names = None,
    method_weights: Names = None,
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

    output = Output(out, json, ("ranking.csv", "report.html"))
    output.check(data, reading.join)
    given = options.keywords(outcome, candidates, roles, running)
    output.deliver(_call(rank, data, reading, methods=methods, weights=method_weights, **given))


def compare(
    data: Data,
    /,
    *,
    named: Annotated[Repeated, Parameter(name="--list")] = None,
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

    output = Output(out, json, ("comparison.csv", "report.html"))
    output.check(data, reading.join, lists)
    given = options.keywords(outcome, roles, scoring, running)
    output.deliver(_call(compare, data, reading, lists=mappings.lists(lists, named or []), **given))


def _call(
    function: Callable[..., Any], data: str, reading: options.Reading, y: Repeated, **given: Any
) -> Any:
    """The library's call, on the cluster if there is one."""
    with connected(given.pop("scheduler")):
        return function(data, y[0] if y and len(y) == 1 else y, reading=reading.options(), **given)
