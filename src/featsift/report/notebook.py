"""A result as a notebook shows it: the judgement and short tables."""

from featsift.records import Scores
from featsift.report.cautions import Result
from featsift.report.digest import digests
from featsift.report.judgement import Judgement, judge, scores_headline
from featsift.report.templating import template

MOST_ROWS = 20


def notebook_html(result: Result | Scores) -> str:
    """A fragment of HTML with the result's judgement and its first rows.

    It has no script and no style sheet, and takes its colours from the notebook's theme.

    Parameters
    ----------
    result : Selection, Ranking, Comparison or Scores

    Returns
    -------
    str

    Examples
    --------
    >>> from featsift.records import Ranking, Run
    >>> run = Run("price", "regression", n_rows=90, n_columns=1, seed=0)
    >>> ranking = Ranking(["a<b"], {"lasso": [1.0]}, [1.0], ["high"], [""], 1.0, run)
    >>> "a&lt;b" in notebook_html(ranking)
    True
    """
    if isinstance(result, Scores):
        judgement, assumed = Judgement(scores_headline(result), {}), []
    else:
        judgement, assumed = judge(result), result.run.assumed
    tables = digests(result, MOST_ROWS)
    return template("notebook.html").render(judgement=judgement, assumed=assumed, digests=tables)
