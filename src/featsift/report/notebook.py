"""A result as a notebook shows it: a sentence and a short table."""

from featsift.records import Ranking, Scores, Selection
from featsift.report.rows import by_verdict
from featsift.report.templating import template

MOST_ROWS = 20


def notebook_html(result: Selection | Ranking | Scores) -> str:
    """A fragment of HTML with the result's first rows.

    It has no script and no style sheet, and takes its colours from the notebook's theme.

    Parameters
    ----------
    result : Selection, Ranking or Scores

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
    macros = vars(template("notebook.html").module)
    if isinstance(result, Selection):
        return str(macros["selection"](result, by_verdict(result)[:MOST_ROWS]))
    if isinstance(result, Ranking):
        return str(macros["ranking"](result, range(min(MOST_ROWS, len(result.names)))))
    return str(macros["scores"](result, result.table.head(MOST_ROWS)))
