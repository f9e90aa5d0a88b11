"""Which rows are independent of each other, where the caller has not said."""

from dataclasses import replace
from typing import Any

import numpy as np

from featsift.checks.keys import Key, find_keys, groups_of
from featsift.checks.screen import Screened
from featsift.checks.series import Series, find_series
from featsift.data.dataset import Dataset
from featsift.data.resampling import is_count
from featsift.errors import listed
from featsift.records import Finding

AS_GIVEN = "The folds of cv (--cv) are used as given, and flatter the score if they"


def infer_units(table: Dataset, screened: Screened, cv: Any = None) -> tuple[Dataset, Screened]:
    """The table with the groups and the time that it shows, and the screening with the findings.

    Columns keep their positions. A key that becomes the groups is no longer usable. If ``cv``
    holds the caller's own folds, the findings are made and nothing else changes.
    """
    if not len(screened.usable):
        return table, screened
    copies = table.take(columns=screened.usable).copies
    applies = is_count(cv)
    keys, findings, inferred = [], [], table
    if table.groups is None and "groups" not in table.refused:
        eligible = np.ones(table.n_columns, bool)
        eligible[screened.forced] = False
        keys = find_keys(table, eligible, copies)
    key = keys[0] if keys and keys[0].label else None
    if key:
        inferred = table.changed(groups=groups_of(table.matrix([key.column])[:, 0]))
    series = None
    if table.time is None and "time" not in table.refused:
        series = find_series(inferred, screened.usable, copies)
    if series:
        findings.append(_time_order(table, series, applies))
    if series and series.certain:
        inferred = inferred.changed(time=series.time)
    elif keys and not key and table.time is None:
        # Measurements that change together mark people, unless they mark periods.
        key = keys[0]
        inferred = table.changed(groups=groups_of(table.matrix([key.column])[:, 0]))
    if key:
        findings.insert(0, _repeated_key(inferred, key, applies))
    if key and key.label and applies:
        screened = _without(screened, key.column, table.names[key.column])
    return inferred if applies else table, replace(screened, findings=findings + screened.findings)


def _without(screened: Screened, column: int, name: str) -> Screened:
    return replace(
        screened,
        usable=screened.usable[screened.usable != column],
        reasons=screened.reasons | {column: "a repeated key, used as groups"},
        findings=[finding for finding in screened.findings if finding.columns != [name]],
    )


def _repeated_key(table: Dataset, key: Key, applies: bool) -> Finding:
    name = table.names[key.column]
    sign = "it is named like a key"
    if key.fixed:
        sign = f"{listed(key.fixed)} {'is' if len(key.fixed) == 1 else 'are'} constant within it"
    done = f"{AS_GIVEN} part such rows."
    if applies:
        done = (
            f"Rows that share a value stay in one fold, so the score is for new values of {name!r}"
            f"{', which is no candidate' if key.label else ''}. To take rows as independent, pass "
            "groups=False (--no-groups)."
        )
    return Finding("repeated_key", [name], f"Values of {name!r} recur, and {sign}. {done}")


def _time_order(table: Dataset, series: Series, applies: bool) -> Finding:
    date = None if series.date is None else table.names[series.date]
    alike = listed([table.target.name, *series.slow])
    seen = f"{f'Rows close in {date!r}' if date else 'Neighbouring rows'} are alike in {alike}"
    if not series.certain:
        done = f"It is used as a column. To score forecasts, give {date!r} as time (--time)."
    elif applies:
        done = (
            "Shuffled folds would let the model see the future, so each fold is a stretch of rows "
            "scored by the rows before it. To shuffle them, pass time=False (--no-time)."
        )
    else:
        done = f"{AS_GIVEN} mix early and late rows."
    return Finding("time_order", [date or table.target.name], f"{seen}. {done}")
